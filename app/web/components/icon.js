import { html } from "../lib/preact.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  try: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5" + ring(12, 12, 2.5),
  data: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  mark: "M12 2v5M12 17v5M2 12h5M17 12h5" + ring(12, 12, 7),
  train: "M13 3 5 14h6l-1 7 9-11h-6z",
  review: "m3 7 2 2 4-4M3 17l2 2 4-4M13 7h8M13 17h8",
  video: "M3 6h13v12H3zM16 10l5-3v10l-5-3",
  cameras: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  shapes: "M4 4v16h16" + ring(9, 14, 1) + ring(13, 9, 1) + ring(18, 12, 1),
  ruler: "M3 16 16 3l5 5L8 21zM8 11l2 2M12 7l2 2",
  play: "M7 4v16l13-8z",
  pause: "M8 5v14M16 5v14",
  up: "m5 15 7-7 7 7",
  down: "m5 9 7 7 7-7",
  history: "M12 7v5l3 2" + ring(12, 12, 9),
  lines: "m4 18 5-12 6 10 5-9",
  curve: "M3 18C6 2 12 22 21 6",
  image: "M3 5h18v14H3zM3 16l5-5 5 5 3-2 5 4" + ring(16, 9.5, 1),
  upload: "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
  download: "M12 4v11M7 10l5 5 5-5M4 15v5h16v-5",
  folder: "M3 5h6l2 3h10v11H3z",
  box: "M4 6h16v12H4z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  previous: "m15 5-7 7 7 7",
  next: "m9 5 7 7-7 7",
  undo: "M9 4 4 9l5 5M4 9h10a5.5 5.5 0 0 1 0 11h-3",
  redo: "m15 4 5 5-5 5M20 9H10a5.5 5.5 0 0 0 0 11h3",
  check: "m5 13 4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  edit: "M4 20l1-4L16 5l3 3L8 19z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  warning: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  info: "M12 11v5M12 8v.1" + ring(12, 12, 9),
  key: "m11 13 9-9M16 8l3 3" + ring(8, 16, 4),
  theme: "M20 14.5A8 8 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  keyboard: "M2 6h20v12H2zM6 10h.1M10 10h.1M14 10h.1M18 10h.1M8 14h8",
  swap: "M7 4 3 8l4 4M3 8h14M17 12l4 4-4 4M21 16H7",
  tag: "M4 7V5h16v2M12 5v14M9 19h6",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
