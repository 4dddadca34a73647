// Saves edited labels in order, and holds on to what could not be saved, whichever view is open.
import { ApiError, path } from "./api.js";
import { useWindowEvent } from "./browser.js";
import { markingKey } from "./marks.js";
import { rebased } from "./merge.js";
import { useEffect, useMemo, useRef, useState } from "./preact.js";

const QUIET_MS = 250; // a burst of key presses is one save
const RETRY_MS = 4000;
const STORAGE_KEY = "landmarkd.unsaved";
const STALE = 412;

const keyOf = ({ set, image }) => `${set}/${image}`;

function requestFor({ objects, individuals, markings, cleared, landmarks, origin, base }) {
  const { etag, landmark_ids, change } = base;
  // No objects would tell the service that the image is empty, not that it is unmarked.
  if (!objects.length && !cleared) return { method: "DELETE", etag };
  // A file may have given two objects one name. The service then keeps the names as they are.
  const names = individuals?.flatMap((name, object) => (name ? name + markingKey(markings?.[object]) : [])) ?? [];
  const json = {
    objects,
    individuals: new Set(names).size === names.length ? individuals : null,
    markings,
    origin,
    extends: change, // the clicks of one visit to an image are one row of its history
    ...(landmark_ids.length ? { landmark_ids } : { landmarks }),
  };
  return { method: "PUT", etag, json };
}

/** An edit is { set, image, objects, individuals, markings, cleared, landmarks, origin }. `events` are onChange, onSaved and onStale. */
function createSaver(api, events) {
  const unsaved = new Map(
    JSON.parse(sessionStorage.getItem(STORAGE_KEY))?.map((edit) => [keyOf(edit), edit]),
  );
  const opened = new Map(); // the stored labels that the editor's next edit starts from
  const failures = () => [...unsaved.values()].filter((edit) => edit.error);
  const call = ({ set, image }, request) =>
    api.json(path`datasets/${set}/labels`, { ...request, query: { image } });
  let revision = 0;
  let timer;
  let queue = Promise.resolve();

  function changed() {
    events.onChange();
    sessionStorage.setItem(
      STORAGE_KEY,
      JSON.stringify([...unsaved.values()].map(({ error, ...edit }) => edit)),
    );
  }

  function reopen() {
    revision++;
    events.onStale();
    changed();
  }

  async function write(key) {
    const edit = unsaved.get(key);
    if (!edit) return;
    const stored = await call(edit, requestFor(edit));
    opened.set(key, stored);
    if (unsaved.get(key) === edit) unsaved.delete(key);
    else if (unsaved.has(key)) Object.assign(unsaved.get(key), { base: stored, error: null });
    events.onSaved(edit.set, stored);
  }

  /** A rename or a reorder needs no question. Another person's points do. */
  async function recover(key, refused) {
    const current = await call(refused);
    if (!unsaved.has(key)) return;
    if (current.digest !== refused.base.digest)
      throw new ApiError(409, { detail: "The image was deleted, and another picture now has its name." });
    const { edit, clashes } = rebased(unsaved.get(key), current);
    if (clashes && !edit.insisted)
      throw new ApiError(STALE, { detail: "The image was changed elsewhere after you opened it." });
    unsaved.set(key, { ...edit, insisted: false, error: null });
    reopen();
    await write(key);
  }

  async function sendAll() {
    for (const [key, edit] of [...unsaved]) {
      try {
        await write(key).catch((error) =>
          error.status === STALE ? recover(key, edit) : Promise.reject(error),
        );
      } catch (error) {
        if (unsaved.has(key)) unsaved.get(key).error = error;
      }
      changed();
    }
    if (failures().some(({ error }) => error.status === 0 || error.status >= 500)) sendIn(RETRY_MS);
  }

  function send() {
    clearTimeout(timer);
    return (queue = queue.then(sendAll));
  }

  function sendIn(delay) {
    clearTimeout(timer);
    timer = setTimeout(send, delay);
  }

  return {
    send,
    failures,
    isIdle: () => unsaved.size === 0,
    unsaved: (set, image) => unsaved.get(keyOf({ set, image })),

    /** The labels to edit: an edit that is still on its way, else the service's. */
    async open(set, image, signal) {
      const key = keyOf({ set, image });
      if (unsaved.has(key)) return unsaved.get(key);
      // A set's first labels name its landmarks, which would make these stale at once.
      if ([...unsaved.values()].some(({ base }) => !base.landmark_ids.length)) await send();
      const stored = await call({ set, image }, { signal });
      // Reading is lenient about folders, and may answer with a namesake.
      if (stored.name !== image) throw new ApiError(404, { detail: `${image} has been deleted.` });
      opened.set(key, stored);
      return stored;
    },
    /** Goes up when an open editor must read its labels again, which `reopen` asks for. */
    revision: () => revision,
    reopen,

    save(edit) {
      const key = keyOf(edit);
      const { base = opened.get(key), error } = unsaved.get(key) ?? {};
      unsaved.set(key, { ...edit, base, error });
      sendIn(QUIET_MS);
      changed();
    },
    /** Whatever reads the labels on the service calls this first. */
    async finish() {
      await send();
      if (failures().length) throw new Error("Some edits are not saved yet. Save or discard them first.");
    },
    /** Saves the points that `edit` changed, over whatever was changed elsewhere. */
    insist(edit) {
      edit.insisted = true;
      send();
    },
    discard(edit) {
      unsaved.delete(keyOf(edit));
      reopen();
    },
  };
}

export const isClash = (edit) => edit.error?.status === STALE;

/** `onSaved(set, item)` follows each save, and `onStale()` the news that the set was changed elsewhere. */
export function useSaver(api, handlers) {
  const [, redraw] = useState(null);
  const events = Object.assign(useRef({}).current, handlers, { onChange: () => redraw({}) });
  const saver = useMemo(() => createSaver(api, events), [api]);
  useEffect(() => void saver.send(), [saver]); // what a reload interrupted
  useWindowEvent("beforeunload", (event) => {
    if (saver.isIdle()) return;
    saver.send();
    event.preventDefault();
  });
  return saver;
}
