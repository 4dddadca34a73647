// The figures: a row for each video and individual, and this video's bouts and distances.
import { html } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { clock } from "../video/strip.js";

const MOST_BOUTS = 200;

export const nameOf = ({ individual, track }) => individual ?? (track ? `Track ${track}` : "None found");
export const hueOf = (track) => ({ "--hue": 195 + 137.5 * (track - 1) });

const figure = (value, unit = "") =>
  value == null ? "–" : `${value.toLocaleString("en", { maximumSignificantDigits: 4 })}${unit}`;

const Table = ({ label, titles, children }) => html`
  <table aria-label=${label}>
    <thead><tr>${titles.map((title) => html`<th>${title}</th>`)}</tr></thead>
    <tbody>${children}</tbody>
  </table>`;

const Who = (row) => html`<th><span class="swatch" style=${hueOf(row.track)}></span>${nameOf(row)}</th>`;

export function Summary({ rows, behaviours, heading }) {
  const [several, company] = [rows.some((row) => row.video !== rows[0].video), rows.some((row) => row.mean_nearest != null)];
  const columns = [
    several && ["Video", (row) => row.video],
    ...behaviours.map((name) => [
      name,
      (row) => (row[`${name}_bouts`] == null ? "–" : `${row[`${name}_bouts`]}×, ${figure(row[`${name}_seconds`], " s")}`),
    ]),
    ["Distance", (row) => figure(row.distance, ` ${row.unit}`)],
    ["Mean speed", (row) => figure(row.mean_speed, ` ${row.unit}/s`)],
    heading && ["Mean heading", (row) => figure(row.mean_heading, "°")],
    company && ["To the nearest", (row) => figure(row.mean_nearest, ` ${row.unit}`)],
    ["Seen for", (row) => figure(row.seen_seconds, " s")],
    ["Gaps", (row) => figure(row.gaps)],
  ].filter(Boolean);
  return html`
    <${Table} label="Summary" titles=${["Individual", ...columns.map(([title]) => title)]}>
      ${rows.map((row) => html`<tr><${Who} ...${row} />${columns.map(([, cell]) => html`<td>${cell(row)}</td>`)}</tr>`)}
    <//>`;
}

/** `player` is the route that plays their video. */
export const Bouts = ({ rows, player }) =>
  rows.length > 0 &&
  html`
    <${Table} label="Bouts" titles=${["Individual", "Bout", "From", "Lasts", "Frames", ""]}>
      ${rows.slice(0, MOST_BOUTS).map(
        (row) => html`
          <tr>
            <${Who} ...${row} /><td>${row.behaviour}</td><td>${clock(row.start)}</td><td>${figure(row.seconds, " s")}</td>
            <td><a href=${link({ ...player, frame: row.first_frame })}>${row.first_frame} to ${row.last_frame}</a></td>
            <td class="muted">${row.cut && "May be longer: it meets a gap or an end"}</td>
          </tr>`,
      )}
    <//>
    ${rows.length > MOST_BOUTS && html`<p class="muted">The download has all ${rows.length.toLocaleString("en")}.</p>`}`;
