import { Button, Empty, Field, Form, Notice } from "../components/controls.js";
import { html } from "../lib/preact.js";

export const SignIn = ({ refused, onKey }) => html`
  <main>
    <${Empty} icon="key" title="This service needs a key"
      text="A full key opens everything, and a detect-only key lets you try models. It is kept until you close this tab.">
      <${Form} class="stack narrow" onSubmit=${({ key }) => onKey(key.trim())}>
        <${Field} label="API key">
          <input name="key" type="password" required autofocus autocomplete="off" pattern="[ -~]+" />
        <//>
        ${refused && html`<${Notice} kind="error">That key was not accepted.<//>`}
        <${Button} kind="primary" type="submit">Continue<//>
      <//>
    <//>
  </main>`;
