// Frames in which one view disagrees with the others, and what those suggest for it.
import { asSuggestion } from "../editor/suggestions.js";
import { path } from "../lib/api.js";
import { useLoaded } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** Of a triangulation, or of the views that a detect job gave to one. Worst first. Read again when `names` changes. */
export function useDisagreements(job, names) {
  const { api } = useWorkspace();
  return useLoaded(job && ((signal) => api.json(path`jobs/${job.id}/disagreements`, { signal })), [job?.id, names]);
}

/** The points that moved are marked as unsure, so that they are looked at. */
export function othersAnswer({ objects, landmarks: moved }, names) {
  const detected = objects.map((points) => ({
    confidence: 1,
    landmarks: Object.entries(points).map(([name, [x, y]]) => ({ name, x, y, confidence: moved.includes(name) ? 0.5 : 1 })),
  }));
  return asSuggestion(detected, names);
}

export const whyItDisagrees = ({ landmarks, error }) =>
  `The other cameras put ${landmarks.join(", ")} elsewhere, by up to ${Math.round(error)} px. Their answer is suggested.`;

export const Disagreements = ({ items, isOpen, onOpen }) =>
  items?.length > 0 &&
  html`
    <h2>One view disagrees</h2>
    <ol class="moments" aria-label="Disagreements">
      ${items.map(
        (each) => html`
          <li>
            <button type="button" aria-current=${isOpen(each)} title=${each.landmarks.join(", ")} onClick=${() => onOpen(each)}>
              <span class="grow">${each.image ?? `Frame ${each.frame}`}</span>
              <span class="muted">${each.camera}</span>
              <span class="badge doubtful">${Math.round(each.error)} px</span>
            </button>
          </li>`,
      )}
    </ol>`;
