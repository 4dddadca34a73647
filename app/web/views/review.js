// Review: run a model over the whole set, then go through its results, least confident first.
import { othersAnswer, useDisagreements, whyItDisagrees } from "../cameras/disagreements.js";
import { Button, Notice, Pending, Select, Switch } from "../components/controls.js";
import { Downloads } from "../components/downloads.js";
import { Findings } from "../components/findings.js";
import { Detections } from "../components/overlays.js";
import { Retrain } from "../components/retrain.js";
import { usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { useCurvesOf } from "../editor/curves.js";
import { Editor } from "../editor/editor.js";
import { asSuggestion } from "../editor/suggestions.js";
import { suspectIn } from "../editor/suspicion.js";
import { MissingImage, placeAmong, Stage, Workbench } from "../editor/workbench.js";
import { path } from "../lib/api.js";
import { useKeys } from "../lib/browser.js";
import { worstFirst } from "../lib/doubt.js";
import { moment } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { usePaged } from "../lib/loading.js";
import { html, useMemo, useRef, useState } from "../lib/preact.js";
import { amendRoute, goTo, link } from "../lib/route.js";
import { isChecked, useWorkspace } from "../lib/workspace.js";
import { NewBatch } from "./batch.js";
import { Outlook, ResultCard, Unseen, Verdict } from "./review-parts.js";

/** A result that cannot become a label: a context's box, or landmarks that the set does not have. */
function Inspector({ place, image, result, skeleton, footer, children }) {
  const picture = usePicture(useWorkspace().set, image);
  const [selected, select] = useState(null);
  useKeys({ enter: place.next });
  const draw = (toScreen, frame) =>
    html`<${Detections} toScreen=${toScreen} frame=${frame} objects=${result.objects} skeleton=${skeleton} selected=${selected} />`;
  return html`
    <${Stage} place=${place} name=${image.name} needs=${[picture]}>
      <${Viewer} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name} draw=${draw} />
    <//>
    <aside class="panel">
      ${children}
      <section class="fill"><${Findings} objects=${result.objects} selected=${selected} onSelect=${select} /></section>
      ${footer}
    </aside>`;
}

function Results({ job, curves, batches, results, disagreements }) {
  const { dataset, set, images, route, usableModels } = useWorkspace();
  const [corrected, setCorrected] = useState(true);
  const [allPoints, setAllPoints] = useState(false);
  const model = usableModels.find(({ name }) => name === job.model);
  const names = dataset.landmarks.length ? dataset.landmarks : results.landmarks;
  const editable = model?.kind !== "context" && results.landmarks.some((name) => names.includes(name));

  const byName = useMemo(
    () => new Map(images.value.items.map((image) => [image.name, image])),
    [images.value],
  );
  // Photos in which other cameras contradict the model come before those of which it is merely unsure.
  const offBy = ({ image }) => disagreements.find((each) => each.image === image)?.error ?? 0;
  const ranked = useMemo(() => worstFirst(results.items).toSorted((a, b) => offBy(b) - offBy(a)), [results]);
  const present = ranked.filter(({ image }) => byName.has(image));
  const checked = ({ image }) => editable && isChecked(byName.get(image));
  // Fixed on opening, so that an image does not leave the list while it is being corrected.
  const [done] = useState(() => new Set(present.filter(checked).map(({ image }) => image)));
  const waiting = present.filter(({ image }) => !done.has(image) || image === route.image);
  const canSkip = done.size > 0 && done.size < present.length;
  const listed = canSkip && !route.all ? waiting : present;
  if (!listed.length) return html`<${NewBatch} />`;
  if (route.image && !byName.has(route.image))
    return html`<${MissingImage} key=${route.image} name=${route.image} />`;

  const place = placeAmong(listed, route.image);
  const result = listed[place.index];
  const atOdds = disagreements.find(({ image }) => image === result.image);
  const card = (each, rest) =>
    html`<${ResultCard} result=${each} image=${byName.get(each.image)} checked=${checked(each)} ...${rest} />`;
  const query = { current: true, corrected: editable && corrected, all_points: allPoints || null };
  const footer = html`
    <section class="row wrap even">
      ${editable && html`<${Retrain} job=${job} />`}
      <${Downloads} label="Download" route=${path`jobs/${job.id}/results`} query=${query} ofResults
        stem="${set}-results">
        ${editable && html`<${Switch} label="With my labels and corrections" checked=${corrected} onChange=${setCorrected} />`}
        <${Switch} label="With hidden points" checked=${allPoints} onChange=${setAllPoints} />
      <//>
    </section>`;
  return html`
    <${Workbench} place=${place} label="Results, least confident first" card=${card}>
      <${editable ? Editor : Inspector} key=${result.image} place=${place} image=${byName.get(result.image)} result=${result}
        names=${names} curves=${curves} skeleton=${model?.skeleton} suggest=${() => (atOdds ? othersAnswer(atOdds, names) : asSuggestion(result.objects, names))} judging suspect=${route.image === result.image ? suspectIn(route) : null} footer=${footer}>
        <section class="stack tight">
          <div class="row">
            <h2 class="grow">Least confident first</h2>
            ${!checked(result) && html`<${Verdict} ...${result} />`}
            ${editable && html`<${Button} kind="quiet small" icon="shapes" label="Shapes of these results" href=${link({ view: "shapes", set, job: job.id })} />`}
          </div>
          <div class="row compact">
            <${Select} class="grow" aria-label="Batch" value=${job.id} onChange=${(id) => goTo({ view: "review", set, job: id })}
              options=${batches.map((each) => [each.id, `${each.model}, version ${each.version} · ${moment(each.created_at)}`])} />
            <${Button} icon="plus" label="New batch" href=${link({ view: "review", set, new: 1 })} />
          </div>
          ${
            canSkip &&
            html`<${Switch} label="Skip the ${done.size.toLocaleString("en")} marked before" checked=${!route.all}
            onChange=${(skip) => amendRoute({ all: skip ? null : 1, image: null })} />`
          }
          ${job.result?.unlike_training?.map((warning) => html`<${Notice} kind="warning">${warning}<//>`)}
          <${Unseen} job=${job} results=${results} />
          ${!results.unseen && html`<${Outlook} unchecked=${present.filter((each) => !checked(each))} />`}
          ${atOdds && html`<${Notice} kind="warning">${whyItDisagrees(atOdds)}<//>`}
          ${result.error && html`<${Notice} kind="error">${result.error}<//>`}
          ${editable && !result.error && !result.objects.length && html`<${Notice} kind="warning">The model found nothing here.<//>`}
        </section>
      <//>
    <//>`;
}

export function ReviewView() {
  const { api, dataset, images, jobs, route, usableModels } = useWorkspace();
  const batches = jobs.value?.filter(({ kind, videos }) => kind === "detect" && !videos?.length) ?? [];
  const finished = batches.filter(({ status }) => status === "succeeded");
  const job = route.new
    ? null
    : (batches.find(({ id }) => id === route.job) ?? batches.find(isActive) ?? finished[0]);
  const ready = finished.includes(job);
  // Results come under the set's present names. Its first names are the model's own, so they change nothing.
  const firstNames = useRef(null);
  if (dataset.landmarks.length) firstNames.current ??= dataset.landmarks_etag;
  const renamed =
    firstNames.current && firstNames.current !== dataset.landmarks_etag ? dataset.landmarks_etag : null;
  const results = usePaged(
    api,
    ready && path`jobs/${job.id}/results`,
    { format: "json", current: true },
    { identity: renamed },
  );
  const disagreements = useDisagreements(ready && job, renamed);
  const curves = useCurvesOf(usableModels.find(({ name }) => name === job?.model));

  if (!jobs.value) return html`<${Pending} of=${jobs} />`;
  if (!ready) return html`<${NewBatch} last=${job} />`;
  const loading = [images, results].find(({ value }) => !value?.complete);
  if (loading) return html`<${Pending} of=${loading} />`;
  if (disagreements.loading) return html`<${Pending} of=${disagreements} />`;
  return html`<${Results} disagreements=${disagreements.value ?? []} key=${job.id} job=${job} curves=${curves} batches=${finished} results=${results.value} />`;
}
