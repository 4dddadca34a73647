"""Where a behaviour plan is kept: in a data set's settings, by landmark id and video digest."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from models.behaviour.plan import BehaviourPlan, Zone
from models.shapes.scales import PIXELS
from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.history import Recorder
from store.datasets.index import Index, open_index, read_settings
from store.datasets.landmarks import present_layout
from store.datasets.videos import find_video, list_videos
from store.results.plans import BEHAVIOUR, names_by_id, read_plan
from store.results.tracked import last_trackings, open_tracks
from store.results.video_tracks import VideoTracks

MOVEMENTS = ("speed", "nearest")  # what a bout may be of, beside the measurements


def read_behaviour_plan(index: Index) -> BehaviourPlan:
    """A data set's, in its landmarks' present names."""
    return behaviour_plan_in(read_settings(index), names_by_id(index))


def behaviour_plan_in(settings: Mapping[str, Any], names: Mapping[str, str]) -> BehaviourPlan:
    """That among a set's settings, with these `names` for its landmarks' ids."""
    return BehaviourPlan.model_validate(settings.get(BEHAVIOUR, {})).renamed(lambda key: names.get(key, key))


def unit_of_figures(settings: Settings, dataset: Dataset) -> str | None:
    """That of the first tracked video with a scale, which may be the video's own or the model's."""
    scales = (video.any_scale for video in _tracked(settings, dataset))
    return next((scale.unit for scale in scales if scale and scale.unit != PIXELS), None)


def check_new_names(settings: Settings, dataset: Dataset, plan: BehaviourPlan) -> None:
    """Refuse what no tracked video has. A slip that was kept would stop every later table."""
    with open_index(dataset.folder) as index:
        old = read_behaviour_plan(index)
    wanted = {"landmark": set(plan.landmarks) - {*old.landmarks}, "measurement": plan.measured - old.measured}
    if not any(wanted.values()):
        return
    known: dict[str, list[str]] = {"landmark": [], "measurement": [*MOVEMENTS]}
    for video in _tracked(settings, dataset):
        known["landmark"] += video.resolution.found_landmarks
        known["measurement"] += [each.name for each in video.resolution.measurer.plan.measurements]
        if all(wanted[kind] <= {*known[kind]} for kind in known):
            return
    if not known["landmark"]:  # nothing is tracked yet
        return
    for kind, names in known.items():
        if unknown := wanted[kind] - {*names}:
            raise Invalid(
                f"The tracks have no {kind} {min(unknown)[:80]!r}. "
                f"They have {', '.join([*dict.fromkeys(names)][:100])}.",
                code=f"unknown_{kind}",
            )


def _tracked(settings: Settings, dataset: Dataset) -> Iterator[VideoTracks]:
    videos = [each.record for each in list_videos(dataset.folder)]
    for job, video in last_trackings(settings, dataset, videos).values():
        yield open_tracks(settings, job).video(video)


def write_behaviour_plan(folder: Path, index: Index, plan: BehaviourPlan, unit: str | None) -> None:
    """`unit` is for thresholds that state none, if the set has none either.

    A set without landmarks takes any names, as those of a model that is run on it.
    """
    titles = Counter(["video", "seen", *plan.behaviours, *(f"{name}_unknown" for name in plan.behaviours)])
    if twice := [name for name, count in titles.items() if count > 1]:
        raise Invalid(
            f"The summary has a column {twice[0]}_seconds already. Choose another name.",
            code="invalid_request",
        )
    layout, old = present_layout(index), read_behaviour_plan(index)
    if layout.names and (unknown := [n for n in plan.landmarks if n not in (*layout.names, *old.landmarks)]):
        raise Invalid(
            f"The data set has no landmark {unknown[0][:80]!r}. It has {', '.join(layout.names[:100])}.",
            code="unknown_landmark",
        )
    digests = {
        None,
        *(zone.video for zone in old.zones),
        *(each.record.digest for each in list_videos(folder)),
    }

    def by_digest(zone: Zone) -> dict[str, Any]:
        video = zone.video if zone.video in digests else find_video(folder, zone.video or "").record.digest
        return zone.model_dump() | {"video": video}

    # A threshold keeps its unit, so that it means the same when the set's unit or scale is changed.
    unit, ids = (
        read_plan(index).unit or unit or PIXELS,
        {name: key for key, name in names_by_id(index).items()},
    )
    stored = plan.renamed(lambda name: ids.get(name, name)).model_dump() | {
        "zones": list(map(by_digest, plan.zones)),
        "bouts": [each.model_dump() | {"unit": each.unit or unit} for each in plan.bouts],
    }
    try:
        value = BehaviourPlan.model_validate(stored).model_dump(mode="json", exclude_defaults=True)
    except ValueError as error:
        raise Invalid("A video has two zones of one name.", code="invalid_request") from error
    recorder = Recorder(index)
    recorder.put_value(None, BEHAVIOUR, value or None)
    recorder.commit("measurements", "Changed the zones and bouts.")
