"""What each kind of job does. The caller records the outcome."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from models.detection import Detector
from models.examples import Progress, part_of
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.edits import individuals_of
from store.datasets.frame_names import is_frame
from store.datasets.frame_runs import repetitive_frames
from store.datasets.index import open_index
from store.datasets.landmarks import in_model_names, namings_of
from store.datasets.traits import twins
from store.jobs.camera_requests import CalibrateRequest, TriangulateRequest
from store.jobs.records import JobRecord
from store.jobs.requests import ContextRequest, EvaluateRequest, LandmarksRequest
from store.jobs.store import MODEL, RESULTS, JobStore
from store.models.cache import ModelCache
from store.models.file import Description, decode_model, encode_model
from store.models.store import ModelFile
from store.results.plans import measuring_of, settings_for_model
from worker.batch import finder, finish_batch, run_chunk
from worker.conditions import sample_chunk, training_conditions, unlike_training
from worker.parents import fingerprints, read_parent
from worker.rehearsal import rehearse
from worker.rulers import with_ruler
from worker.video import run_stretch
from worker.video_joining import finish_tracking

if TYPE_CHECKING:
    from models.landmarks.training.retraining import Parent

Training = LandmarksRequest | ContextRequest


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any] = field(default_factory=dict)
    report: BaseModel | None = None
    model_file: bytes | None = None


def run_step(
    job: JobRecord, index: int, settings: Settings, cache: ModelCache, progress: Progress
) -> Outcome | None:
    """None after a chunk, and the job's outcome after its last step."""
    jobs = JobStore(settings)
    request, dataset, folder = job.request, jobs.dataset(job.id), jobs.folder(job.id)
    if isinstance(request, CalibrateRequest):
        from worker.calibration import run_calibration

        return Outcome(run_calibration(request, folder, settings.max_pixels, progress))
    if isinstance(request, TriangulateRequest):
        from worker.triangulation import run_triangulation

        return Outcome(run_triangulation(request, folder, settings, progress))
    if isinstance(request, Training):
        return _train(request, dataset, folder, progress)
    model = cache.load(ModelFile(job.model, job.version or 0, folder / MODEL))
    if isinstance(request, EvaluateRequest):
        return _evaluate(model, jobs.description(job.id), dataset, progress)
    options = request.options.for_model(model, settings.max_objects)
    if index == job.chunks:
        summary = (
            finish_tracking(folder, model, options) if job.videos else finish_batch(dataset, folder / RESULTS)
        )
        description = jobs.description(job.id)
        warnings = unlike_training(folder, description.conditions if description else [])
        return Outcome(summary | ({"unlike_training": warnings} if warnings else {}))
    sample_chunk(job, folder, dataset, index)  # first, as the last step may start once the results are in
    if job.videos:
        run_stretch(folder, index, model, options)
    else:
        run_chunk(dataset, model.names, finder(dataset, model, options), folder / RESULTS, index)
    progress((index + 1) / (job.chunks + 1), "tracking" if job.videos else "detecting")
    return None


def _learn(
    request: Training, dataset: Dataset, parent: "Parent | None", progress: Progress
) -> tuple[Any, BaseModel]:
    """The model and its report."""
    if isinstance(request, ContextRequest):
        from models.context.training import train_context

        return train_context(dataset.examples(), (request.root, *request.roots), request.options, progress)
    from models.landmarks.training.train import train_landmarks
    from models.tracking.naming import with_individuals

    names, examples = dataset.landmarks(), dataset.examples()
    spare = repetitive_frames(dataset.records())
    varied = [each for each in examples if each.name not in spare]
    with open_index(dataset.folder) as index:
        pairs = twins(index)
    marked = dataset.records(annotated=True)
    model, report = train_landmarks(
        varied,
        names,
        request.options,
        progress,
        measuring_of(dataset, names),
        twins=pairs,
        parent=parent,
        for_video=2 * sum("video" in each.facts or is_frame(each.name) for each in marked) > len(marked),
    )
    if spare:
        report.notes.append(f"{len(spare):,} marked frames were not learned: they follow closely on others.")
    model = with_ruler(model, report, dataset)
    return with_individuals(model, examples, [individuals_of(each) for each in dataset.records()]), report


def _train(request: Training, dataset: Dataset, folder: Path, progress: Progress) -> Outcome:
    parent, seen = read_parent(folder, dataset)
    model, report = _learn(request, dataset, parent, part_of(progress, 0.0, 0.98))
    progress(0.98, "publishing")
    description = Description(
        kind=request.kind,
        features=model.features,
        landmarks=list(model.names),
        data_digest=dataset.digest(),
        options=request.options.model_dump(mode="json"),
        report=report.model_dump(mode="json"),
    )
    if isinstance(request, LandmarksRequest):
        description.landmark_ids = list(dataset.landmark_ids())
        description.skeleton, description.settings = dataset.skeleton(), settings_for_model(dataset)
        description.seen = sorted(seen | set(fingerprints(dataset).values()))
        description.conditions = training_conditions(dataset)
    content = encode_model(model, description)
    # Nothing is published that does not load and run. This also compiles what the API will need.
    rehearse(decode_model(content, f"The new model {request.model}"))
    return Outcome({"problem": description.problem} if description.problem else {}, report, content)


def _evaluate(
    model: Detector, description: Description | None, dataset: Dataset, progress: Progress
) -> Outcome:
    from models.evaluation import evaluate

    namings = namings_of(description) if description else [{name: name for name in model.names}]
    names = in_model_names(dataset.layouts(), namings)
    measuring = measuring_of(dataset, names, description)
    return Outcome(report=evaluate(model, dataset.examples(), names, progress, measuring))
