// Which model is whose, and what it may be called.
import { path } from "./api.js";
import { useLoaded } from "./loading.js";

const LONGEST_STEM = 52; // leaves room for a suffix in a name of 63

/** A deleted set's name may have gone to another, so the name alone does not tell. */
export const isTrainedOn = (model, dataset) =>
  Boolean(dataset) && model?.dataset === dataset.name && model.dataset_id === dataset.id;

/** A draft is the quick model that suggests points until the set has a proper one. */
export const isDraft = (model) => /-quick(-\d+)?$/.test(model.name);

/** The models of a set, drafts last. */
export const modelsOf = (dataset, models) =>
  models.filter((model) => isTrainedOn(model, dataset)).toSorted((a, b) => isDraft(a) - isDraft(b));

/** `stem` with its `suffix`, and a number if one of `taken` has that name. */
export function freshName(stem, taken, suffix = "") {
  const names = new Set(taken.map(({ name }) => name));
  if (!suffix && !names.has(stem)) return stem;
  for (let number = 1; ; number++) {
    const name = `${stem.slice(0, LONGEST_STEM)}${suffix}${number > 1 ? `-${number}` : ""}`;
    if (!names.has(name)) return name;
  }
}

export const referenceOf = ({ name, version }) => `${name}@${version}`;

/** What the set now calls each of a model's landmarks: a Map, with null for one that it does not have. */
export async function namesInSet(api, set, model, signal) {
  const reply = await api.json(path`datasets/${set}/landmarks`, {
    query: { model: referenceOf(model) },
    signal,
  });
  return new Map(Object.entries(reply.model_landmarks));
}

export const useNamesInSet = (api, dataset, model) =>
  useLoaded(dataset && ((signal) => namesInSet(api, dataset.name, model, signal)), [
    dataset?.landmarks_etag,
    referenceOf(model),
  ]);
