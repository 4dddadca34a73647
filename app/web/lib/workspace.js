// What the views share: the client, the models, and the open data set with its images and jobs.
import { path } from "./api.js";
import { sortedByName } from "./format.js";
import { useJobs } from "./jobs.js";
import { useLoaded, usePaged } from "./loading.js";
import { createContext, useContext, useEffect } from "./preact.js";
import { goTo } from "./route.js";
import { useSaver } from "./saver.js";
import { useUpload } from "./upload.js";

export const Workspace = createContext(null);

export const useWorkspace = () => useContext(Workspace);

export const isMarked = (image) => image.objects.length > 0;

/** Marking by hand stopped short of an object's last landmark. A gap before a point was left on purpose. */
export const isHalfMarked = ({ origin, objects }) =>
  origin === "hand" && objects.some((points) => !points.at(-1));

/** Someone has given an answer for the image: points, or that there is nothing in it. */
export const isChecked = (image) => isMarked(image) || image.cleared;

export function useLoadedWorkspace(api, access, route) {
  const full = access.access === "full";
  const datasets = useLoaded(full && ((signal) => api.json("datasets", { signal }).then(sortedByName)), [
    api,
  ]);
  const models = useLoaded((signal) => api.json("models", { signal }).then(sortedByName), [api]);
  const dataset = datasets.value?.find(({ name }) => name === route.set) ?? datasets.value?.[0];
  const set = dataset?.name;
  const images = usePaged(
    api,
    set && path`datasets/${set}/images`,
    {},
    { identity: dataset?.id, arrange: sortedByName },
  );
  const jobs = useJobs(api, set, dataset?.id);

  const saver = useSaver(api, { onSaved, onStale: reloadData });
  function onSaved(savedSet, saved) {
    if (savedSet !== set) return;
    const replace = (item) => (item.name === saved.name ? saved : item);
    images.update((list) => ({ ...list, items: list.items.map(replace) }));
    if (!dataset.landmarks.length) datasets.reload(); // the set has adopted a model's names
  }

  function reloadData() {
    datasets.reload();
    images.reload();
  }
  const upload = useUpload(api, saver, (summary) => {
    // The reply's warnings are partly about the upload, so a known set keeps its own until it is loaded again.
    const isNew = (known) => !known.some(({ name }) => name === summary.name);
    datasets.update((known) => (isNew(known) ? [...known, { ...summary, warnings: [] }] : known));
    reloadData();
    if (location.hash.startsWith("#/data")) goTo({ view: "data", set: summary.name });
  });

  // Other clients change things too, so each change of view looks again.
  const succeeded = jobs.value?.filter(({ status }) => status === "succeeded").map(({ id }) => id);
  useEffect(models.reload, [route.view, succeeded?.join()]);
  useEffect(() => {
    if (!datasets.value) return;
    datasets.reload();
    jobs.reload();
    // Review must show the labels that a download would hold.
    if (route.view === "review") saver.send().then(images.reload);
  }, [route.view]);
  useEffect(() => {
    if (images.value?.complete && images.value.total !== dataset.images) images.reload();
  }, [dataset?.images]);

  return {
    api,
    access,
    full,
    route,
    datasets,
    dataset,
    set,
    images,
    jobs,
    saver,
    models,
    usableModels: models.value?.filter((model) => !model.error) ?? [],
    marked: images.value?.complete ? images.value.items.filter(isMarked).length : dataset?.annotated,
    reloadData,
    upload,
  };
}
