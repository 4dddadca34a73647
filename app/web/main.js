import { Pending } from "./components/controls.js";
import { createApi } from "./lib/api.js";
import { useStored } from "./lib/browser.js";
import { useLoaded } from "./lib/loading.js";
import { html, render, useMemo } from "./lib/preact.js";
import { Shell } from "./views/shell.js";
import { SignIn } from "./views/sign-in.js";

function App() {
  const [key, setKey] = useStored(sessionStorage, "key", null);
  const api = useMemo(() => createApi(key), [key]);
  const access = useLoaded((signal) => api.json("access", { signal }), [api]);
  if (!access.value) return html`<main><${Pending} of=${access} /></main>`;
  if (access.value.access === "none") return html`<${SignIn} refused=${key !== null} onKey=${setKey} />`;
  return html`<${Shell} api=${api} access=${access.value} onSignOut=${() => setKey(null)} />`;
}

render(html`<${App} />`, document.getElementById("app"));
