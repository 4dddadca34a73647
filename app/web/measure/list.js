import { html } from "../lib/preact.js";

/** A measured value with its unit, to four digits. */
export function quantity(value, unit) {
  if (value == null) return "–";
  const number = value.toLocaleString("en", { maximumSignificantDigits: 4 });
  return unit === "degrees" ? `${number}°` : `${number} ${unit}`.trim();
}

/** The `measurements` of an object in a reply, if it has any. */
export const MeasuredList = ({ measurements }) =>
  measurements?.length > 0 &&
  html`
    <ul class="measured" aria-label="Measurements">
      ${measurements.map(
        ({ name, value, unit }) => html`
          <li class="row">
            <span class="name grow" title=${name}>${name}</span>
            <b class="figures">${quantity(value, unit)}</b>
          </li>`,
      )}
    </ul>`;
