// What Review says about a batch beside the open image.
import { Button, Failure, Notice } from "../components/controls.js";
import { Card, Tick } from "../components/thumbnail.js";
import { countVisible, gradeWrong, isVisible } from "../lib/doubt.js";
import { count } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

const about = (number) => (number < 9.95 ? number.toFixed(1) : Math.round(number).toLocaleString("en"));

export function Verdict({ objects, error, wrong }) {
  if (wrong === Infinity)
    return html`<span class="badge doubtful">${error ? "failed" : objects.length ? "hidden" : "none"}</span>`;
  const title = `About ${about(wrong)} of its ${count(countVisible(objects), "point")} are likely to be off`;
  return html`<span class="badge ${gradeWrong(wrong)}" title=${title}>${about(wrong)} off</span>`;
}

export function ResultCard({ result, image, checked, ...rest }) {
  const { set } = useWorkspace();
  const { objects } = result;
  const points = checked
    ? image.objects.flat()
    : objects.flatMap(({ landmarks }) => landmarks.filter(isVisible).map(({ x, y }) => [x, y]));
  const boxes = objects.filter(({ landmarks }) => !checked && landmarks.length === 1).map(({ box }) => box);
  return html`
    <${Card} set=${set} image=${image} points=${points} boxes=${boxes} ...${rest}>
      ${checked ? html`<${Tick} />` : html`<${Verdict} ...${result} />`}
    <//>`;
}

/** How much is left to find in the `unchecked` results, so that a person knows when to stop. */
export function Outlook({ unchecked }) {
  // Nobody can check a file that cannot be read.
  const readable = unchecked.filter(({ error }) => !error);
  const failed = unchecked.length - readable.length;
  return html`
    ${(readable.length > 0 || !failed) && html`<${Remainder} unchecked=${readable} />`}
    ${failed > 0 && html`<p class="muted small">${count(failed, "file")} could not be read${!readable.length && ", and every other image is checked"}.</p>`}`;
}

function Remainder({ unchecked }) {
  if (!unchecked.length) return html`<${Notice} kind="success">Every image is checked.<//>`;
  const doubtful = unchecked.filter(({ wrong }) => gradeWrong(wrong) !== "sure").length;
  if (doubtful)
    return html`<p class="muted small">${doubtful.toLocaleString("en")} of ${count(unchecked.length, "unchecked image")} should be looked at.</p>`;
  const wrong = unchecked.reduce((sum, result) => sum + result.wrong, 0);
  const points = unchecked.reduce((sum, { objects }) => sum + countVisible(objects), 0);
  return html`
    <${Notice} kind="success">
      <b>The rest is probably fine.</b> Of ${count(points, "point")} in ${count(unchecked.length, "unchecked image")},
      about ${about(wrong)} are likely to be off.
    <//>`;
}

/** Images that came into the set, or were replaced, after the batch. */
export function Unseen({ job, results: { unseen } }) {
  const { set, jobs } = useWorkspace();
  const run = useAction(async () => {
    const model = `${job.model}@${job.version}`;
    const next = await jobs.submit({ kind: "detect", model, extends: job.id, videos: [] });
    return { view: "review", set, job: next.id };
  }, goTo);
  if (!unseen) return null;
  return html`
    <${Notice} kind="warning">
      <p>This batch has not seen ${count(unseen, "image")}, added or replaced since.</p>
      <div><${Button} kind="small" disabled=${run.busy} onClick=${run.run}>Run ${unseen === 1 ? "that one" : `those ${unseen.toLocaleString("en")}`}<//></div>
    <//>
    <${Failure} error=${run.error} />`;
}
