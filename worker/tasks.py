"""What each kind of job does. The caller records the outcome."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from models.detection import Detector
from models.examples import Progress, part_of
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.landmarks import in_model_names
from store.jobs.requests import ContextRequest, EvaluateRequest, LandmarksRequest
from store.jobs.store import MODEL, RESULTS, JobRecord, JobStore
from store.models.cache import ModelCache
from store.models.file import Description, decode_model, encode_model
from store.models.store import ModelFile
from worker.batch import finder, finish_batch, run_chunk
from worker.rehearsal import rehearse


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
    if isinstance(request, LandmarksRequest | ContextRequest):
        return _train(request, dataset, progress)
    model = cache.load(ModelFile(job.model, job.version or 0, folder / MODEL))
    if isinstance(request, EvaluateRequest):
        return _evaluate(model, jobs.description(job.id), dataset, progress)
    if index == job.chunks:
        return Outcome(summary=finish_batch(dataset, folder / RESULTS))
    find = finder(dataset, model, request.options.for_model(model, settings.max_objects))
    run_chunk(dataset, model.names, find, folder / RESULTS, index)
    progress((index + 1) / (job.chunks + 1), "detecting")
    return None


def _train(request: LandmarksRequest | ContextRequest, dataset: Dataset, progress: Progress) -> Outcome:
    model: Any
    report: BaseModel
    examples, learning = dataset.examples(), part_of(progress, 0.0, 0.98)
    if isinstance(request, ContextRequest):
        from models.context.training import train_context

        model, report = train_context(examples, (request.root, *request.roots), request.options, learning)
    else:
        from models.landmarks.training.train import train_landmarks

        model, report = train_landmarks(examples, dataset.landmarks(), request.options, learning)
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
        description.skeleton, description.settings = dataset.skeleton(), dataset.settings()
    content = encode_model(model, description)
    # Nothing is published that does not load and run. This also compiles what the API will need.
    rehearse(decode_model(content, f"The new model {request.model}"))
    return Outcome({"usable": description.problem is None, "problem": description.problem}, report, content)


def _evaluate(
    model: Detector, description: Description | None, dataset: Dataset, progress: Progress
) -> Outcome:
    from models.evaluation import evaluate

    names = in_model_names(
        dataset.layouts(), description.landmark_ids if description else model.names, model.names
    )
    return Outcome(report=evaluate(model, dataset.examples(), names, progress))
