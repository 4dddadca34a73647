import { path } from "../lib/api.js";
import { limited } from "../lib/limit.js";
import { useLoaded, useObjectUrl } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { isHalfMarked, isMarked, useWorkspace } from "../lib/workspace.js";
import { Icon } from "./icon.js";
import { boxOutline } from "./overlays.js";

const THUMBNAIL_SIDE = 320;
export const LARGEST_SIDE = 8192; // browsers cannot draw much more

// Thumbnails leave connections free for saves. One that has begun is not aborted, as the service would decode it
// all the same; one whose card has scrolled away before its turn is never asked for.
const inTurn = limited(4);

export function fetchPicture(api, set, { name, digest }, size, signal) {
  return api.blob(path`datasets/${set}/image`, { query: { image: name, size, v: digest }, signal });
}

/** A stored image, at full size, as any browser can show it. */
export function usePicture(set, image) {
  const { api } = useWorkspace();
  const load = (signal) => fetchPicture(api, set, image, LARGEST_SIDE, signal);
  return useLoaded(image && load, [set, image?.name, image?.digest]);
}

/** A small picture with `points` ([x, y] or null) and `boxes` drawn on it, and the point `focus` picked out. */
export function Thumbnail({ set, image, points = [], boxes = [], focus }) {
  const { api } = useWorkspace();
  const { name, digest, width, height } = image;
  const load = (signal) => inTurn(() => signal.aborted || fetchPicture(api, set, image, THUMBNAIL_SIDE));
  const url = useObjectUrl(useLoaded(width > 0 && load, [set, name, digest]).value);
  if (!width) return html`<span class="thumbnail damaged"><${Icon} name="warning" />damaged</span>`;
  const dots = points.map((point) => (point ? `M${point}h0` : "")).join("");
  return html`
    <svg class="thumbnail ${points.length > 40 ? "dense" : ""}" viewBox="-0.5 -0.5 ${width} ${height}" aria-hidden="true">
      ${
        url &&
        html`
        <image href=${url} x="-0.5" y="-0.5" width=${width} height=${height} preserveAspectRatio="none" />
        <path class="dots rim" d=${dots} /><path class="dots" d=${dots} />
        ${focus && html`<path class="focus rim" d="M${focus}h0" /><path class="focus" d="M${focus}h0" />`}
        ${boxes.map((box) => html`<polygon points=${boxOutline(box).join(" ")} />`)}`
      }
    </svg>`;
}

export const Tick = () =>
  html`<span class="tick" role="img" aria-label="marked"><${Icon} name="check" /></span>`;

/** How far the marking of an image has come. */
export function Progress({ image }) {
  if (!isHalfMarked(image)) return isMarked(image) && html`<${Tick} />`;
  const points = image.objects.flat();
  return html`<span class="badge unsure" title="Half marked">${points.filter(Boolean).length} / ${points.length}</span>`;
}

/** A link, or with `onClick` a button, with a thumbnail over its name. */
export function Card({ set, image, points, boxes, current, children, ...rest }) {
  const cut = image.name.lastIndexOf("/") + 1;
  return html`
    <${rest.href ? "a" : "button"} class="card" title=${image.name} aria-current=${current || null} ...${rest}>
      <${Thumbnail} set=${set} image=${image} points=${points} boxes=${boxes} />
      ${cut > 0 && html`<span class="folder name tail"><bdi>${image.name.slice(0, cut)}</bdi></span>`}
      <span class="caption"><span class="name tail"><bdi>${image.name.slice(cut)}</bdi></span>${children}</span>
    <//>`;
}
