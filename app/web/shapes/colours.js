// Which objects share a colour in the scatter.
import { count } from "../lib/format.js";

export const MOST_COLOURS = 8;

const folderOf = (image) => image.slice(0, Math.max(image.lastIndexOf("/"), 0));

/** Each object's value under every way of colouring that tells any apart. */
export function colourings({ images, groups }) {
  const ways = { folder: images.map(folderOf), group: groups };
  return Object.fromEntries(Object.entries(ways).filter(([, values]) => new Set(values).size > 1));
}

/** [{ name, members, hue }]: the largest classes of `values`, and one without a hue for all the others. */
export function colourClasses(values) {
  const classes = [...Map.groupBy(values.keys(), (index) => values[index])].sort((a, b) => b[1].length - a[1].length);
  const coloured = classes
    .slice(0, MOST_COLOURS)
    .map(([name, members], rank) => ({ name: name || "none", members, hue: 265 + 137.5 * rank }));
  const rest = classes.slice(MOST_COLOURS);
  const others = { name: count(rest.length, "other"), members: rest.flatMap(([, members]) => members) };
  return rest.length ? [...coloured, others] : coloured;
}
