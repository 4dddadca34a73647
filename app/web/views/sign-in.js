import { Button, Dialog, Empty, Failure, Field, Form } from "../components/controls.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";

function KeyForm({ onKey, ...rest }) {
  const attempt = useAction(({ key }) => onKey(key.trim()));
  return html`
    <${Form} onSubmit=${attempt.run} ...${rest}>
      <${Field} label="API key">
        <input name="key" type="password" required autofocus autocomplete="off" pattern="[ -~]+" />
      <//>
      <${Failure} error=${attempt.error} />
      <${Button} kind="primary" type="submit" disabled=${attempt.busy}>Continue<//>
    <//>`;
}

export const SignIn = ({ onKey }) => html`
  <main>
    <${Empty} icon="key" title="This service needs a key"
      text="A full key opens everything, and a detect-only key lets you try models. It is kept until you close this tab.">
      <${KeyForm} class="stack narrow" onKey=${onKey} />
    <//>
  </main>`;

/** Asked over the open view, which keeps its state. */
export const NewKey = ({ onKey, onClose }) => html`
  <${Dialog} title="The key has changed" onClose=${onClose}>
    <p class="muted">Your edits are kept in this tab, and are saved once you give the new key.</p>
    <${KeyForm} onKey=${onKey} />
  <//>`;
