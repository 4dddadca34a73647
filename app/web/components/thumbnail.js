import { path } from "../lib/api.js";
import { useLoaded, useObjectUrl } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { boxOutline } from "./overlays.js";

const THUMBNAIL_SIDE = 320;
const SETTLE_MS = 60; // cards that only fly past are never fetched
const LARGEST_SIDE = 8192; // browsers cannot draw much more

export function fetchPicture(api, set, { name, digest }, size, signal) {
  return api.blob(path`datasets/${set}/image`, { query: { image: name, size, v: digest }, signal });
}

/** A stored image, at full size, as any browser can show it. */
export function usePicture(set, image) {
  const { api } = useWorkspace();
  const size = Math.max(image.width, image.height) > LARGEST_SIDE ? LARGEST_SIDE : null;
  return useLoaded((signal) => fetchPicture(api, set, image, size, signal), [set, image.name, image.digest]);
}

/** A small picture with `points` ([x, y] or null) and `boxes` drawn on it. */
export function Thumbnail({ set, image, points = [], boxes = [] }) {
  const { api } = useWorkspace();
  async function load(signal) {
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    return fetchPicture(api, set, image, THUMBNAIL_SIDE, signal);
  }
  const url = useObjectUrl(useLoaded(load, [set, image.name, image.digest]).value);
  const { width, height } = image;
  const dots = points.map((point) => (point ? `M${point}h0` : "")).join("");
  return html`
    <svg class="thumbnail ${points.length > 40 ? "dense" : ""}" viewBox="-0.5 -0.5 ${width} ${height}" aria-hidden="true">
      ${
        url &&
        html`
        <image href=${url} x="-0.5" y="-0.5" width=${width} height=${height} preserveAspectRatio="none" />
        <path class="dots rim" d=${dots} /><path class="dots" d=${dots} />
        ${boxes.map((box) => html`<polygon points=${boxOutline(box).join(" ")} />`)}`
      }
    </svg>`;
}

/** A link, or with `onClick` a button, with a thumbnail over its name. */
export function Card({ set, image, points, boxes, current, children, ...rest }) {
  return html`
    <${rest.href ? "a" : "button"} class="card" title=${image.name} aria-current=${current || null} ...${rest}>
      <${Thumbnail} set=${set} image=${image} points=${points} boxes=${boxes} />
      <span class="caption"><span class="name">${image.name.split("/").at(-1)}</span>${children}</span>
    <//>`;
}
