// The layout for going through images one by one: a strip of thumbnails, the picture, and a panel.
import { Button, Empty, Pending } from "../components/controls.js";
import { Grid } from "../components/grid.js";
import { useKeys } from "../lib/browser.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

/** Where the image `name` stands among `items`, and the ways to its neighbours. */
export function placeAmong(items, name) {
  const nameOf = (item) => item.name ?? item.image;
  const index = Math.max(
    0,
    items.findIndex((item) => nameOf(item) === name),
  );
  const opener = (item) =>
    item && (() => amendRoute({ image: nameOf(item), object: null, suspect: null, why: null }));
  const upcoming = items[index + 1] && nameOf(items[index + 1]);
  return {
    items,
    index,
    opener,
    upcoming,
    previous: opener(items[index - 1]),
    next: opener(items[index + 1]),
  };
}

/** For an address that names an image which the list lacks. The list is read again first, as it may be new. */
export function MissingImage({ name }) {
  const { set, images } = useWorkspace();
  const [known] = useState(images.value);
  useEffect(images.reload, []);
  if (images.value === known || !images.value.complete) return html`<${Pending} of=${images} />`;
  return html`
    <${Empty} icon="image" title="This image is not in ${set}" text="If ${name} was deleted, History in Data can bring it back.">
      <${Button} kind="primary" onClick=${() => amendRoute({ image: null, object: null, suspect: null, why: null })}>Open the others<//>
    <//>`;
}

/** A button that the mouse has pressed must not keep Enter for itself. */
export const freeKeys = ({ target, detail }) => detail && target.closest("button, a")?.blur();

export function Workbench({ place, label, card, children }) {
  useKeys({ a: place.previous, pageup: place.previous, d: place.next, pagedown: place.next });
  const current = place.items[place.index];
  // Nor must the link that led here.
  const bench = useRef(null);
  useLayoutEffect(() => bench.current.focus({ preventScroll: true }), []);
  return html`
    <div class="bench" tabindex="-1" ref=${bench} onClick=${freeKeys}>
      <div class="strip">
        <${Grid} label=${label} items=${place.items} cardWidth=${140} reveal=${place.index}
          card=${(item) => card(item, { current: item === current, onClick: place.opener(item), tabindex: -1 })} />
      </div>
      ${children}
    </div>`;
}

/** The middle of the workbench. `children` show once everything in `needs` has loaded. */
export function Stage({ place, name, tools, needs, children }) {
  const waiting = needs.find(({ value }) => !value);
  return html`
    <section class="stage">
      <div class="toolbar">
        <${Button} kind="quiet" icon="previous" label="Previous image" disabled=${!place.previous} onClick=${place.previous} />
        <span class="muted figures">${place.index + 1} / ${place.items.length}</span>
        <${Button} kind="quiet" icon="next" label="Next image" disabled=${!place.next} onClick=${place.next} />
        <h1 class="name tail grow" title=${name}><bdi>${name}</bdi></h1>
        ${tools}
      </div>
      ${waiting ? html`<${Pending} of=${waiting} />` : children}
    </section>`;
}
