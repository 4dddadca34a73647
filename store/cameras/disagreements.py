"""Frames in which one view disagrees with the others, for whoever reviews that view."""

from runtime.settings import Settings
from store.cameras.points import Disagreement, open_points
from store.datasets.store import DatasetStore
from store.jobs.camera_requests import TriangulateRequest, ViewSource
from store.jobs.store import JobStore
from store.results.resolution import standing_set


def disagreements(settings: Settings, job_id: str) -> list[Disagreement]:
    """Worst first. For a detect job, each of its views has those of its latest triangulation."""
    jobs = JobStore(settings)
    job = jobs.get(job_id)
    runs = (
        (each for each in jobs.newest_first() if each.status == "succeeded")
        if job.kind == "detect"
        else [job]
    )
    found, done = list[Disagreement](), set[tuple[str | None, str | None]]()
    for run in runs:
        if not isinstance(request := run.request, TriangulateRequest):
            continue
        for camera, source in request.views.items():
            if run is job or (source.job == job_id and (source.digest, source.folder) not in done):
                done.add((source.digest, source.folder))
                names = _names_now(settings, source, request.landmark_ids.get(camera, {}))
                own = (
                    each for each in open_points(jobs, run.id).about.disagreements if each.camera == camera
                )
                found += [_in_set(each, source, names) for each in own]
    return sorted(found, key=lambda each: -each.error)


def _names_now(settings: Settings, source: ViewSource, ids: dict[str, str]) -> dict[str, str]:
    """The set may have renamed its landmarks since."""
    jobs = JobStore(settings)
    if not (source.job and jobs.folder(source.job).exists()):
        return {}
    dataset = standing_set(DatasetStore(settings), jobs.get(source.job))
    now = dict(zip(dataset.landmark_ids(), dataset.landmarks(), strict=True)) if dataset else {}
    return {name: now[key] for name, key in ids.items() if key in now}


def _in_set(found: Disagreement, source: ViewSource, names: dict[str, str]) -> Disagreement:
    changes = {
        "landmarks": [names.get(name, name) for name in found.landmarks],
        "objects": [{names.get(name, name): point for name, point in each.items()} for each in found.objects],
    }
    return found.model_copy(update=changes | {"video": source.video, "digest": source.digest})
