import { html } from "../lib/preact.js";

export const ShapesView = () => html`<div class="page"></div>`;
