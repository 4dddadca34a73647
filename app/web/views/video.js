import { html } from "../lib/preact.js";

export const VideoView = () => html`<div class="page"></div>`;
