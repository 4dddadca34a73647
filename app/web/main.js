import { Pending } from "./components/controls.js";
import { createApi } from "./lib/api.js";
import { useStored } from "./lib/browser.js";
import { useLoaded, useQuestion } from "./lib/loading.js";
import { html, render, useMemo, useRef } from "./lib/preact.js";
import { Shell } from "./views/shell.js";
import { NewKey, SignIn } from "./views/sign-in.js";

function App() {
  const [storedKey, storeKey] = useStored(sessionStorage, "key", null);
  const key = useRef(storedKey);
  const newKey = useQuestion();
  const api = useMemo(() => createApi(() => key.current, newKey.ask), []);
  const access = useLoaded((signal) => api.json("access", { signal }), []);
  if (!access.value) return html`<main><${Pending} of=${access} /></main>`;

  function adopt(offered, granted) {
    storeKey((key.current = offered));
    access.update(() => granted);
  }
  async function signIn(offered) {
    const granted = await createApi(() => offered).json("access");
    if (granted.access === "none") throw new Error("That key was not accepted.");
    if (granted.access !== "full" && access.value.access === "full")
      throw new Error("That is the detect-only key, which cannot save your work. Give the full key.");
    adopt(offered, granted);
    newKey.answer(true);
  }
  if (access.value.access === "none") return html`<${SignIn} onKey=${signIn} />`;
  return html`
    <${Shell} api=${api} access=${access.value} onSignOut=${() => adopt(null, { access: "none" })} />
    ${newKey.open && html`<${NewKey} onKey=${signIn} onClose=${() => newKey.answer(false)} />`}`;
}

render(html`<${App} />`, document.getElementById("app"));
