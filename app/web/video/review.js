// A video's tracks: play them, check who is who and the worst moments, correct frames and download.
import { BehaviourView } from "../behaviour/view.js";
import { Disagreements, useDisagreements } from "../cameras/disagreements.js";
import { Button, Confidence, Failure, Notice, Segments, Select } from "../components/controls.js";
import { Retrain } from "../components/retrain.js";
import { freeKeys } from "../editor/workbench.js";
import { path } from "../lib/api.js";
import { useKeys } from "../lib/browser.js";
import { count, moment } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useEffect, useState } from "../lib/preact.js";
import { amendRoute, goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Correction } from "./correction.js";
import { Smoothing, TrackDownloads } from "./downloads.js";
import { useIdentities, WhoIsWho } from "./identities.js";
import { FramesToMark, Moments } from "./moments.js";
import { useFrames } from "./playback.js";
import { Player } from "./player.js";
import { VideoPicker } from "./start.js";

function Watching({ videos, video, job, runs, model, start }) {
  const { api, set, route, saver, images, reloadData } = useWorkspace();
  const [frame, setFrame] = useState(start);
  const [playing, setPlaying] = useState(false);
  useEffect(() => setFrame(start), [start]);
  function stopAt(next) {
    setPlaying(false);
    setFrame(next);
  }
  // Browsers limit how often the address may change, so it follows only once the frame is at rest.
  useEffect(() => {
    if (playing || frame === start) return;
    const timer = setTimeout(() => amendRoute({ frame }), 400);
    return () => clearTimeout(timer);
  }, [frame, playing]);

  // A context's box cannot become a label.
  const editable = job.model_kind !== "context";
  const choice = { video: video.digest, corrected: editable };
  const query = { ...choice, smooth: route.smooth };
  const frames = useFrames(job, video, query, frame);
  const strip = useLoaded(
    (signal) =>
      api.json(path`jobs/${job.id}/tracks/confidence`, { query: { ...choice, parts: 600 }, signal }),
    [],
  );
  const identities = useIdentities(job, video, frames.reload);
  // A correction may still be on its way when the player opens.
  const saved = saver.isIdle();
  const [openedSaved] = useState(saved);
  useEffect(() => void (saved && !openedSaved && [frames, strip, identities].forEach((each) => each.reload())), [saved]);

  const correct = useAction(async () => {
    setPlaying(false);
    const json = { video: video.name, frames: [frame] };
    const [image] = (await api.json(path`datasets/${set}/frames`, { method: "POST", json })).images;
    if (!images.value?.items.some(({ name }) => name === image)) reloadData();
    return { frame, image };
  }, amendRoute);
  const correctable = editable && Boolean(frames.at(frame)?.picture) && !correct.busy;
  useKeys({ c: correctable && correct.run });

  const outcome = job.result.videos.find(
    (each) => each.video === job.videos[job.video_digests.indexOf(video.digest)],
  );
  const atOdds = useDisagreements(job).value?.filter(({ digest }) => digest === video.digest);
  const list = route.list ?? (outcome.tracks > 1 && !atOdds?.length ? "who" : "worst");
  const here = { view: "video", set, video: video.name };
  return html`
    <${Player} video=${video} frames=${frames} frame=${frame} confidence=${strip.value?.parts} playing=${playing}
      setPlaying=${setPlaying} onMove=${setFrame} onStop=${stopAt} />
    <aside class="panel">
      <section class="stack tight">
        <div class="row">
          <h2 class="grow">Tracks</h2>
          <${Button} kind="small" icon="plus" href=${link({ ...here, new: 1 })}>Track again<//>
        </div>
        <${VideoPicker} videos=${videos} video=${video} />
        <${Select} aria-label="Tracking" value=${job.id} onChange=${(id) => goTo({ ...here, job: id, frame })}
          options=${runs.map((each) => [each.id, `${each.model}, version ${each.version} · ${moment(each.created_at)}`])} />
        <p class="muted">${count(identities.value?.tracks.length ?? outcome.tracks, "track")}, in ${outcome.found.toLocaleString("en")} of ${count(outcome.frames, "frame")}</p>
        ${job.result.unlike_training?.map((warning) => html`<${Notice} kind="warning">${warning}<//>`)}
        ${outcome.warnings.map((warning) => html`<${Notice} kind="warning">${warning}<//>`)}
        <${Smoothing} also=${{ frame }} />
      </section>
      <section class="fill stack tight">
        <${Segments} label="What to check" value=${list} onChange=${(list) => amendRoute({ list, frame })}
          options=${[["who", "Who is who"], ["worst", "Worst"], ...(editable ? [["mark", "To mark"]] : [])]} />
        ${list === "who" && html`<${WhoIsWho} identities=${identities} frame=${frame} onOpen=${stopAt} />`}
        ${
          list === "worst" &&
          html`<${Disagreements} items=${atOdds} isOpen=${(each) => each.frame === frame} onOpen=${(each) => stopAt(each.frame)} />
          <${Moments} label="Worst moments" moments=${strip.value?.worst} frame=${frame} onOpen=${stopAt}
            describe=${({ confidence }) => html`<${Confidence} value=${confidence} />`} />`
        }
        ${list === "mark" && html`<${FramesToMark} job=${job} video=${video} frame=${frame} onOpen=${stopAt} />`}
        <${Failure} error=${strip.error ?? correct.error} />
      </section>
      <section class="row">
        ${editable && html`<${Button} kind="primary grow" title="C" disabled=${!correctable} onClick=${correct.run}>Correct this frame<//>`}
        <${Button} kind="grow" onClick=${() => amendRoute({ behaviour: 1, frame })}>Behaviour<//>
      </section>
      <section class="row wrap even">
        ${editable && model && html`<${Retrain} job=${job} />`}
        <${TrackDownloads} job=${job} name=${video.name} query=${query} />
      </section>
    </aside>`;
}

export function TrackReview(props) {
  const { route, usableModels } = useWorkspace();
  const { job, video } = props;
  const model = usableModels.find(({ name }) => name === job.model);
  const start = Math.min(Math.max(Math.trunc(route.frame) || 0, 0), video.frames - 1);
  return html`
    <div class="bench" onClick=${freeKeys}>
      ${
        route.image
          ? html`<${Correction} job=${job} video=${video} frame=${start} name=${route.image} />`
          : route.behaviour
            ? html`<${BehaviourView} job=${job} video=${video} />`
            : html`<${Watching} ...${props} model=${model} start=${start} />`
      }
    </div>`;
}
