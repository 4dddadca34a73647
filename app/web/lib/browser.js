// Hooks over the browser: storage, events and sizes.
import { useEffect, useLayoutEffect, useRef, useState } from "./preact.js";

/** State that is also kept in `storage`. */
export function useStored(storage, name, initial) {
  const key = `landmarkd.${name}`;
  const [value, setValue] = useState(() => JSON.parse(storage.getItem(key)) ?? initial);
  function store(next) {
    storage.setItem(key, JSON.stringify(next));
    setValue(next);
  }
  return [value, store];
}

export function useWindowEvent(type, handler) {
  const latest = useRef(handler);
  latest.current = handler;
  useLayoutEffect(() => {
    const listener = (event) => latest.current(event);
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  }, [type]);
}

/** Shortcuts, by lower-case key name, "mod+" first for Ctrl or Command. Fields and buttons keep their keys. */
export function useKeys(actions) {
  useWindowEvent("keydown", (event) => {
    const { key, target, ctrlKey, metaKey } = event;
    const owners = `input:not([type=checkbox]), textarea, select${key === "Enter" ? ", button, a, summary" : ""}`;
    const action = actions[(ctrlKey || metaKey ? "mod+" : "") + key?.toLowerCase()];
    // The target may lie outside an open dialog: a button that is removed or disabled drops the focus.
    if (!action || target.closest(owners) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action(event);
  });
}

export function useSize(element) {
  const [size, setSize] = useState(null);
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}
