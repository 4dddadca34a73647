import { Notice } from "../components/controls.js";
import { html } from "../lib/preact.js";

export const Section = ({ title, text, tools, children }) => html`
  <section class="sheet" aria-label=${title}>
    <div class="row wrap">
      <div class="grow"><h2>${title}</h2><p class="muted small">${text}</p></div>
      ${tools}
    </div>
    ${children}
  </section>`;

/** `figures` are [title, value, remark]. */
export const Figures = ({ figures }) => html`
  <dl class="headline">
    ${figures.map(([title, value, remark]) => html`<div class="sheet"><dt>${title}</dt><dd><b>${value}</b>${remark}</dd></div>`)}
  </dl>`;

export const Notes = ({ notes }) =>
  notes.length > 0 && html`<${Notice}>${notes.map((note) => html`<p>${note}</p>`)}<//>`;
