import { classes, grade, percent } from "../lib/format.js";
import { html, useLayoutEffect, useRef } from "../lib/preact.js";
import { Icon } from "./icon.js";

/** A button, or with `href` a link that looks like one. With only an icon it needs a `label`. */
export function Button({ icon, label, kind, children, ...rest }) {
  const tag = rest.href ? "a" : "button";
  return html`
    <${tag} type=${rest.href ? null : "button"} class=${classes("button", kind, !children && "icon-only")}
      aria-label=${label} title=${label} ...${rest}>
      ${icon && html`<${Icon} name=${icon} />`}${children}
    <//>`;
}

export const Field = ({ label, children }) =>
  html`<label class="field"><span>${label}</span>${children}</label>`;

/** `options` are [value, text] pairs. */
export const Select = ({ options, value, onChange, ...rest }) => html`
  <select value=${value} onChange=${(event) => onChange?.(event.target.value)} ...${rest}>
    ${options.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
  </select>`;

export const Switch = ({ label, onChange, ...rest }) => html`
  <label class="switch">
    <span>${label}</span>
    <input type="checkbox" role="switch" onChange=${(event) => onChange?.(event.target.checked)} ...${rest} />
  </label>`;

export const Segments = ({ label, options, value, onChange }) => html`
  <div class="segments" role="group" aria-label=${label}>
    ${options.map(
      ([each, text]) =>
        html`<button type="button" aria-pressed=${each === value} onClick=${() => onChange(each)}>${text}</button>`,
    )}
  </div>`;

/** A name that the service accepts for a data set or a model. */
export const NameInput = (props) => html`
  <input required maxlength="63" pattern="[\\p{L}\\p{N}][\\p{L}\\p{N}._\\-]*" autocomplete="off" spellcheck=${false}
    title="Letters, digits, dots, dashes and underscores" ...${props} />`;

/** A form that hands its fields to `onSubmit` as an object. */
export function Form({ onSubmit, children, ...rest }) {
  function submit(event) {
    event.preventDefault();
    onSubmit(Object.fromEntries(new FormData(event.target)));
  }
  return html`<form class="stack" onSubmit=${submit} ...${rest}>${children}</form>`;
}

export const Confidence = ({ value }) => html`<span class="badge ${grade(value)}">${percent(value)}</span>`;

const NOTICE_ICONS = { error: "warning", warning: "warning", info: "info", success: "check" };

export const Notice = ({ kind = "info", onClose, children }) => html`
  <div class="notice ${kind}" role=${kind === "error" ? "alert" : "status"}>
    <${Icon} name=${NOTICE_ICONS[kind]} />
    <div>${children}</div>
    ${onClose && html`<${Button} kind="quiet small" icon="close" label="Dismiss" onClick=${onClose} />`}
  </div>`;

export const Failure = ({ error }) => error && html`<${Notice} kind="error">${error.message}<//>`;

/** A line that opens to show every name, or nothing if there are none. */
export const NameList = ({ title, names, children }) =>
  names.length > 0 &&
  html`
    <details class="names">
      <summary>${title}</summary>
      <ul tabindex="0">${names.map((name) => html`<li>${name}</li>`)}</ul>
      ${children}
    </details>`;

export const Spinner = () => html`<div class="spinner" role="status" aria-label="Loading"></div>`;

/** What stands in for a loaded value until it is there. */
export const Pending = ({ of: { error, reload } }) => html`
  <div class="empty">
    ${error ? html`<${Failure} error=${error} /><${Button} onClick=${reload}>Try again<//>` : html`<${Spinner} />`}
  </div>`;

export const Empty = ({ icon, title, text, children }) => html`
  <div class="empty">
    <div class="emblem"><${Icon} name=${icon} /></div>
    <h2>${title}</h2>
    <p>${text}</p>
    ${children}
  </div>`;

export function Dialog({ title, onClose, children }) {
  const dialog = useRef(null);
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
      <h2>${title}</h2>
      ${children}
      <${Button} kind="quiet corner" icon="close" label="Close" onClick=${() => dialog.current.close()} />
    </dialog>`;
}
