// The model that suggests points while marking.
import { Button, Failure, Field, Notice, Select } from "../components/controls.js";
import { JobStatus } from "../components/job.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { freshName, isDraft, modelsOf, namesInSet, referenceOf } from "../lib/models.js";
import { html, useEffect } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { asSuggestion } from "./suggestions.js";

const FEWEST_FOR_A_DRAFT = 3;
const GROWTH = 1.5; // of the marked images, at which the draft is trained again
const SPARE_OBJECTS = 2; // beyond the marked ones, since the surest object may be an unmarked one

export const HelperPicker = ({ label, models, helper }) => html`
  <${Field} label=${label}>
    <${Select} value=${helper?.name ?? ""} onChange=${(name) => amendRoute({ helper: name })}
      options=${[["", "No model"], ...models.map(({ name, version }) => [name, `${name}, version ${version}`])]} />
  <//>`;

/** The `helper`, the `models` to choose it from, and the editor's `suggest` for `image`. */
export function useHelper(image) {
  const { api, dataset, set, usableModels, route } = useWorkspace();
  const names = dataset.landmarks;
  const all = usableModels.filter(({ kind, problem }) => kind === "landmarks" && !problem);
  const own = modelsOf(dataset, all);
  // Another set's model may share nothing but names such as lm01, so it is offered and not assumed.
  const others = all.filter(
    (model) => !own.includes(model) && model.landmarks.some((name) => names.includes(name)),
  );
  const models = [...own, ...others];
  const helper = route.helper === undefined ? own[0] : models.find(({ name }) => name === route.helper);

  async function suggest(picture, { marked = 0, signal }) {
    const detect = (query) =>
      api.json(path`models/${referenceOf(helper)}/detect`, { method: "POST", body: picture, query, signal });
    const guess = (max_objects) => detect({ min_confidence: 0, max_objects });
    const find = () =>
      marked
        ? guess(marked + SPARE_OBJECTS)
        : detect().then((reply) => (reply.objects.length ? reply : guess(1)));
    const [{ objects, image: sent }, inSet] = await Promise.all([
      find(),
      namesInSet(api, set, helper, signal),
    ]);
    const renamed = objects.map((object) => ({
      ...object,
      landmarks: object.landmarks.map((landmark) => ({ ...landmark, name: inSet.get(landmark.name) })),
    }));
    return asSuggestion(renamed, names, [image.width / sent.width, image.height / sent.height]);
  }
  return { helper, models, suggest: helper && suggest };
}

/** The request that trains the set's draft: in seconds, on gradients, and under a name of its own. */
export function draftRequest(dataset, models) {
  const model = modelsOf(dataset, models).find(isDraft)?.name ?? freshName(dataset.name, models, "-quick");
  return { kind: "landmarks", model, options: { features: "gradient" } };
}

/** Chooses the helper. A set without a model is offered a draft, which then keeps up with the marking. */
export function HelperSection({ image, helper, models: choices }) {
  const { dataset, models, jobs, marked, saver } = useWorkspace();
  const request = draftRequest(dataset, models.value);
  const job = jobs.value?.find(({ kind, model }) => kind === "landmarks" && model === request.model);
  const problem = models.value.find(({ name }) => name === request.model)?.problem;
  const training = Boolean(job && isActive(job));
  const train = useAction(async () => {
    await saver.finish();
    await jobs.submit(request);
  });
  const outgrown = helper?.name === request.model && marked >= GROWTH * helper.report.images;
  // On arriving at an image, so that the one before is complete.
  useEffect(() => void (outgrown && !training && job?.status !== "failed" && train.run()), [image.name]);

  const offered =
    marked >= FEWEST_FOR_A_DRAFT && marked < dataset.images && !helper && !modelsOf(dataset, choices).length;
  if (!choices.length && !offered) return null;
  return html`
    <section class="stack tight">
      ${choices.length > 0 && html`<${HelperPicker} label="Suggest points with" models=${choices} helper=${helper} />`}
      ${offered && job && html`<${JobStatus} job=${job} title="Learning to suggest" />`}
      ${
        offered &&
        !training &&
        html`<${Button} icon="train" disabled=${train.busy} onClick=${train.run}>Suggest from my ${count(marked, "image")}<//>`
      }
      ${offered && !training && problem && html`<${Notice} kind="warning">${problem}<//>`}
      <${Failure} error=${train.error} />
    </section>`;
}
