// Saves edited labels in order, and holds on to what could not be saved, whichever view is open.
import { path } from "./api.js";
import { useWindowEvent } from "./browser.js";
import { useMemo, useRef, useState } from "./preact.js";

const QUIET_MS = 250; // a burst of key presses is one save
const RETRY_MS = 4000;

function createSaver(api, onChange, onSaved) {
  const unsaved = new Map();
  const keyOf = (set, image) => `${set}/${image}`;
  const failures = () => [...unsaved.values()].filter((edit) => edit.error);
  let discards = 0;
  let timer;
  let queue = Promise.resolve();

  async function sendAll() {
    for (const [key, edit] of [...unsaved]) {
      const { set, image, objects, landmarks, cleared } = edit;
      try {
        // No objects would tell the service that the image is empty, not that it is unmarked.
        const request =
          objects.length || cleared ? { method: "PUT", json: { objects, landmarks } } : { method: "DELETE" };
        const item = await api.json(path`datasets/${set}/labels`, { ...request, query: { image } });
        if (unsaved.get(key) === edit) unsaved.delete(key);
        onSaved(set, item);
      } catch (error) {
        edit.error = error;
      }
      onChange();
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
    discards: () => discards,
    isIdle: () => unsaved.size === 0,
    unsaved: (set, image) => unsaved.get(keyOf(set, image)),
    save(edit) {
      const key = keyOf(edit.set, edit.image);
      unsaved.set(key, { ...edit, error: unsaved.get(key)?.error });
      sendIn(QUIET_MS);
      onChange();
    },
    /** Whatever reads the labels on the service calls this first. */
    async finish() {
      await send();
      if (failures().length) throw new Error("Some edits are not saved yet. Save or discard them first.");
    },
    discardFailures() {
      for (const { set, image } of failures()) unsaved.delete(keyOf(set, image));
      discards++;
      onChange();
    },
  };
}

export function useSaver(api, onSaved) {
  const [, redraw] = useState(null);
  const latest = useRef(onSaved);
  latest.current = onSaved;
  const saver = useMemo(
    () =>
      createSaver(
        api,
        () => redraw({}),
        (set, item) => latest.current(set, item),
      ),
    [api],
  );
  useWindowEvent("beforeunload", (event) => {
    if (saver.isIdle()) return;
    saver.send();
    event.preventDefault();
  });
  return saver;
}
