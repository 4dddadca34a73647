// Hooks that turn requests into state.
import { useEffect, useMemo, useRef, useState } from "./preact.js";
import { whereabouts } from "./route.js";

const PAGE = 1000;

/**
 * Runs `load(signal, publish)` whenever `inputs` change; `load` may be falsy, for "not yet".
 * A value never outlives the inputs that it came from, but stays, whole, during `reload()`.
 */
export function useLoaded(load, inputs) {
  const subject = useMemo(() => ({}), inputs);
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  const running = useRef(null);
  const { value, error } = state.subject === subject ? state : {};
  useEffect(() => {
    if (!load) return;
    const controller = (running.current = new AbortController());
    const settle = (outcome) =>
      controller.signal.aborted ||
      setState((old) => ({ value: old.subject === subject ? old.value : undefined, subject, ...outcome }));
    const publish = (value) => settle({ value });
    load(controller.signal, value === undefined ? publish : () => {}).then(publish, (error) =>
      settle({ error }),
    );
    return () => controller.abort();
  }, [subject, round]);

  return {
    value,
    error,
    loading: Boolean(load) && value === undefined && !error,
    reload: () => {
      running.current?.abort(); // at once, since its answer is older than whatever asks for another
      setRound((count) => count + 1);
    },
    update: (change) =>
      setState((old) => (old.subject === subject && old.value ? { ...old, value: change(old.value) } : old)),
  };
}

/** Every item of a paged route, as `arrange` orders them. They show as they arrive. A new `identity` starts afresh. */
export function usePaged(api, route, query, { identity, arrange = (items) => items } = {}) {
  async function load(signal, publish) {
    for (let items = []; ;) {
      const page = await api.json(route, { query: { ...query, offset: items.length, limit: PAGE }, signal });
      items = arrange(items.concat(page.items));
      if (items.length >= page.total || !page.items.length) return { ...page, items, complete: true };
      publish({ ...page, items });
    }
  }
  return useLoaded(route && load, [api, route, identity]);
}

/**
 * What a button does: `run` never throws, and `busy` and `error` say how it went.
 * `follow` gets the route that `action` returns, unless the user has gone elsewhere meanwhile.
 */
export function useAction(action, follow) {
  const [state, setState] = useState({ busy: false });
  async function run(...values) {
    setState({ busy: true });
    try {
      const start = whereabouts();
      const route = await action(...values);
      if (follow && route && whereabouts() === start) follow(route);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}

/** `ask(subject)` sets `open` to the subject, and gives what `answer` is then called with. Askers share one answer. */
export function useQuestion() {
  const [open, setOpen] = useState(null);
  const askers = useRef([]);
  return {
    open,
    ask(subject = {}) {
      setOpen(subject);
      return new Promise((resolve) => askers.current.push(resolve));
    },
    answer(value) {
      setOpen(null);
      for (const resolve of askers.current.splice(0)) resolve(value);
    },
  };
}

export function useObjectUrl(blob) {
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  // A picture that has just left the screen may still be loading.
  useEffect(() => () => url && setTimeout(() => URL.revokeObjectURL(url), 1000), [url]);
  return url;
}
