import { useSize } from "../lib/browser.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";

const GAP = 12;
const CAPTION = 30;
const SPARE_ROWS = 2;

/** A scrolling grid of cards that holds only the rows in view. It keeps the item at index `reveal` in sight. */
export function Grid({ label, items, cardWidth, reveal = -1, card }) {
  const scroller = useRef(null);
  const size = useSize(scroller);
  const [topRow, setTopRow] = useState(0);

  const { width = 0, height = 0 } = size ?? {};
  const columns = Math.max(1, Math.floor((width + GAP) / (cardWidth + GAP)));
  const pitch = Math.round(((width + GAP) / columns - GAP) * 0.75) + CAPTION + GAP;
  const rows = Math.ceil(items.length / columns);
  const rowsInView = Math.ceil(height / pitch);
  const first = Math.max(0, Math.min(topRow, rows - rowsInView) - SPARE_ROWS);
  const shown = width
    ? items.slice(first * columns, (first + rowsInView + 2 * SPARE_ROWS + 1) * columns)
    : [];

  useLayoutEffect(() => {
    if (reveal < 0 || !width) return;
    const top = Math.floor(reveal / columns) * pitch;
    const { scrollTop } = scroller.current;
    if (top < scrollTop || top + pitch > scrollTop + height)
      scroller.current.scrollTop = top - (height - pitch) / 2;
  }, [reveal, width]);

  const style = {
    height: `${rows * pitch}px`,
    paddingTop: `${first * pitch}px`,
    gap: `${GAP}px`,
    gridAutoRows: `${pitch - GAP}px`,
    gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
  };
  return html`
    <div class="grid" ref=${scroller} onScroll=${({ target }) => setTopRow(Math.floor(target.scrollTop / pitch))}>
      <ul aria-label=${label} style=${style}>
        ${shown.map((item) => html`<li key=${item.name ?? item.image}>${card(item)}</li>`)}
      </ul>
    </div>`;
}
