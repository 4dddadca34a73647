import { Button, Failure, Field, Form, Notice, Switch } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** The names typed one to a line, or for a lone number that many: lm01, lm02 and so on. */
function namesIn(text) {
  const lines = text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  if (lines.length !== 1 || !/^\d{1,4}$/.test(lines[0])) return lines;
  const digits = Math.max(2, lines[0].length);
  return Array.from(
    { length: Number(lines[0]) },
    (_, index) => `lm${String(index + 1).padStart(digits, "0")}`,
  );
}

/** `initial` are the names to start from. */
export function NamesForm({ initial, submitText, onSaved }) {
  const { api, set, saver, datasets, images } = useWorkspace();
  const save = useAction(async ({ names, discard }) => {
    await saver.finish();
    const summary = await api.json(path`datasets/${set}/landmarks`, {
      method: "PUT",
      json: { landmarks: namesIn(names), discard: Boolean(discard) },
    });
    datasets.update((known) => known.map((each) => (each.name === set ? summary : each)));
    images.reload();
    onSaved?.();
  });
  return html`
    <${Form} onSubmit=${save.run}>
      <${Field} label="Landmark names">
        <textarea name="names" rows="9" required spellcheck=${false} placeholder=${"snout\neye\ntail tip"}
          defaultValue=${initial.join("\n")}></textarea>
      <//>
      <p class="muted small">One to a line, in the order that you will click them. Or type just how many.</p>
      ${
        save.error?.code === "landmark_in_use"
          ? html`
          <${Notice} kind="error">A landmark that you removed has been placed in some images.<//>
          <${Switch} name="discard" label="Discard the points of removed landmarks" />`
          : html`<${Failure} error=${save.error} />`
      }
      <${Button} kind="primary" type="submit" disabled=${save.busy}>${submitText}<//>
    <//>`;
}
