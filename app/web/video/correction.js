// One frame in the editor, with the tracked points to start from. What is saved is a label of the data set.
import { othersAnswer, whyItDisagrees } from "../cameras/disagreements.js";
import { Button, Notice, Pending } from "../components/controls.js";
import { Editor } from "../editor/editor.js";
import { asSuggestion } from "../editor/suggestions.js";
import { path } from "../lib/api.js";
import { useLoaded } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

export function Correction({ job, video, frame, name }) {
  const { api, dataset, set } = useWorkspace();
  const query = { video: video.digest, current: true, offset: frame, limit: 1 };
  const loaded = useLoaded(
    (signal) =>
      Promise.all([
        api.json(path`datasets/${set}/labels`, { query: { image: name }, signal }),
        api.json(path`jobs/${job.id}/tracks`, { query, signal }),
        api.json(path`jobs/${job.id}/disagreements`, { signal }),
      ]),
    [name],
  );
  if (!loaded.value) return html`<${Pending} of=${loaded} />`;

  const [image, { items, landmarks }, disagreements] = loaded.value;
  const atOdds = disagreements.find((each) => each.digest === video.digest && each.frame === frame);
  const names = dataset.landmarks.length ? dataset.landmarks : landmarks;
  const back = () => amendRoute({ image: null });
  return html`
    <${Editor} place=${{ items: [image], index: 0, next: back }} image=${image} names=${names} judging
      suggest=${() => (atOdds ? othersAnswer(atOdds, names) : asSuggestion(items[0].objects, names))}>
      <section class="row">
        <h2 class="grow">Frame ${frame}</h2>
        <${Button} kind="small" icon="video" onClick=${back}>Back to the video<//>
      </section>
      ${atOdds && html`<section><${Notice}>${whyItDisagrees(atOdds)}<//></section>`}
    <//>`;
}
