// Which objects share a colour in the scatter.
import { count } from "../lib/format.js";

export const MOST_COLOURS = 8;
const RANGES = 5; // of a numeric column

const folderOf = (image) => image.slice(0, Math.max(image.lastIndexOf("/"), 0));

/** Each object's value under every way of colouring that tells any apart. */
export function colourings({ images, groups, columns }) {
  const ways = { folder: images.map(folderOf), group: groups, ...columns };
  return Object.fromEntries(Object.entries(ways).filter(([, values]) => new Set(values).size > 1));
}

const numberIn = (text) => Number(text.replace(",", "."));
const isEmpty = (text) => text === "" || text === "NA";

/** Ranges that hold about as many objects each, from blue to red. Equal values stay together. */
function ranges(values) {
  const [measured, lacking] = [false, true].map((empty) => [...values.keys()].filter((index) => isEmpty(values[index]) === empty));
  const numbers = values.map(numberIn);
  measured.sort((a, b) => numbers[a] - numbers[b]);
  const ranks = new Map(measured.map((index, rank) => [numbers[index], rank]).reverse());
  const groups = Map.groupBy(measured, (index) => Math.floor((RANGES * ranks.get(numbers[index])) / measured.length));
  const classes = [...groups].map(([range, members]) => ({
    name: [...new Set([values[members[0]], values[members.at(-1)]])].join(" to "),
    members,
    hue: 265 - (240 * range) / (RANGES - 1),
  }));
  return lacking.length ? [...classes, { name: "none", members: lacking }] : classes;
}

/** [{ name, members, hue }]: the largest classes of `values`, and one without a hue for all the others. */
export function colourClasses(values) {
  const isNumeric = values.every((value) => isEmpty(value) || Number.isFinite(numberIn(value)));
  if (isNumeric && new Set(values).size > MOST_COLOURS) return ranges(values);
  const classes = [...Map.groupBy(values.keys(), (index) => values[index])].sort((a, b) => b[1].length - a[1].length);
  const coloured = classes
    .slice(0, MOST_COLOURS)
    .map(([name, members], rank) => ({ name: name || "none", members, hue: 265 + 137.5 * rank }));
  const rest = classes.slice(MOST_COLOURS);
  const others = { name: count(rest.length, "other"), members: rest.flatMap(([, members]) => members) };
  return rest.length ? [...coloured, others] : coloured;
}
