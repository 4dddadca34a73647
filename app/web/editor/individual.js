import { html, useMemo } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** Who the object is. The names that the set has used are offered. */
export function IndividualField({ name, disabled, onChange }) {
  const { dataset, images } = useWorkspace();
  const used = useMemo(() => {
    const inLabels = images.value?.items.flatMap(({ individuals }) => individuals) ?? [];
    return [...new Set([...dataset.individuals, ...inLabels])].filter(Boolean);
  }, [dataset, images.value]);
  function take({ target }) {
    onChange(target.value.trim() || null);
    target.blur(); // which gives the keys back to the editor
  }
  return html`
    <input key=${name} class="small" list="individuals" aria-label="Individual" placeholder="Who is it? Such as female (optional)"
      maxlength="100" autocomplete="off" spellcheck=${false} disabled=${disabled} defaultValue=${name ?? ""} onChange=${take} />
    <datalist id="individuals">${used.map((each) => html`<option value=${each} />`)}</datalist>`;
}
