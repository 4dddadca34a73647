import { Button, Confidence, Segments } from "../components/controls.js";
import { LandmarkRow } from "../components/findings.js";
import { html, useEffect, useRef } from "../lib/preact.js";
import { Guide } from "./guide.js";
import { IndividualField } from "./individual.js";

/** The landmarks of the object that is being edited. `children` are further buttons for its heading. */
export function LandmarkList({ image, names, marking, kindOf, confidenceOf, isHidden, children }) {
  const { objects, individuals, object, landmark, rows } = marking;
  const list = useRef(null);
  useEffect(() => {
    // Not scrollIntoView, which on a phone would also scroll the picture away.
    const [row, box] = [list.current.children[marking.row], list.current];
    if (!row) return;
    const least = row.offsetTop + 2 * row.offsetHeight - box.clientHeight;
    box.scrollTop = Math.min(row.offsetTop, Math.max(box.scrollTop, least));
  }, [landmark]);

  const row = (index, place) => {
    const curve = marking.curveAt(index);
    // A curve is shown by its least sure point.
    const [shown] = (curve?.points ?? [index]).toSorted((a, b) => confidenceOf(object, a) - confidenceOf(object, b));
    const [point, confidence, selected] = [objects[object][shown], confidenceOf(object, shown), place === marking.row];
    const absent = selected ? `click to ${curve ? "draw" : "place"}` : isHidden(object, index) ? "hidden" : "–";
    return html`
      <${LandmarkRow} name=${curve?.name ?? names[index]} point=${!curve && point} kind=${kindOf(object, shown)}
        absent=${point ? "curve" : absent} selected=${selected} onSelect=${() => marking.select(index)}>
        ${confidence !== null && html`<${Confidence} value=${confidence} />`}
      <//>`;
  };
  return html`
    <div class="row compact">
      <h2 class="grow">Landmarks <span class="muted">${rows.filter((index) => objects[object][index]).length} / ${rows.length}</span></h2>
      ${children}
      <${Button} kind="quiet small" icon="plus" label="Add another object" onClick=${marking.addObject} />
      <${Button} kind="quiet small" icon="trash" label="Clear this object" onClick=${marking.removeObject} />
    </div>
    ${
      objects.length > 1 &&
      html`<${Segments} label="Object" value=${object} onChange=${marking.selectObject}
      options=${individuals.map((name, index) => [index, name ?? index + 1])} />`
    }
    <${IndividualField} key=${object} name=${individuals[object]} disabled=${!objects[object].some(Boolean)} onChange=${marking.name} />
    <ul class="landmarks" aria-label="Landmarks" ref=${list}>${rows.map(row)}</ul>
    ${marking.placing && html`<${Guide} landmark=${landmark} name=${names[landmark]} except=${image.name} />`}`;
}
