"""Accepting a job: fix its data and its model, and refuse now whatever is sure to fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from models.context.checks import check_inside, check_learnable
from models.examples import TrainingError
from models.landmarks.training.checks import check_trainable
from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.landmarks import in_model_names, namings_of
from store.datasets.store import DatasetStore
from store.datasets.videos import find_video
from store.files import link_or_copy, scratch_folder, sync
from store.jobs.attendance import attend
from store.jobs.earlier import keep_earlier
from store.jobs.records import JobRecord
from store.jobs.requests import ContextRequest, DetectRequest, JobRequest, LandmarksRequest
from store.jobs.store import DATA, DESCRIPTION, MODEL, JobStore
from store.models.file import require_backbone
from store.models.store import ModelStore
from store.names import check_name
from store.results.batches import open_batch
from worker.batch import chunk_count
from worker.parents import fix_parent
from worker.video import plan_tracking


def submit(settings: Settings, request: JobRequest) -> JobRecord:
    """Record a job durably. It is the caller's to dispatch or to run.

    Without Redis, this is a command's own service, and the job ends with it.
    """
    jobs = JobStore(settings)
    if settings.redis_url is None:  # there may be no worker to do it
        jobs.tidy()
    jobs.check_room()
    with scratch_folder(settings.data_dir) as inputs, _refusing(request):
        dataset = DatasetStore(settings).snapshot(request.dataset, inputs / DATA)
        job = JobRecord(
            kind=request.kind,
            dataset=request.dataset,
            dataset_id=dataset.identity(),
            model=request.model,
            options=request.options.model_dump(),
            request=request,
        )
        if isinstance(request, LandmarksRequest | ContextRequest):
            job.request = _checked_training(request, dataset)
            if isinstance(request, LandmarksRequest):
                fix_parent(settings, request, dataset, inputs)
        else:
            _fix_model(settings, job, dataset, inputs)
        if settings.redis_url is None:
            attend(inputs)
        jobs.add(job, inputs)
    return job


def check_count(name: str, asked: int | None, limit: int, setting: str) -> None:
    if asked is not None and asked > limit:
        raise Invalid(
            f"{name} is {asked}, over the limit of {limit}. Ask for fewer, or raise LANDMARKD_{setting}.",
            code="over_limit",
        )


def _checked_training(request: LandmarksRequest | ContextRequest, dataset: Dataset) -> JobRequest:
    check_name(request.model, "model")
    require_backbone(request.options.features, training=True)
    if isinstance(request, ContextRequest):
        return _checked_context(request, dataset)
    check_trainable(dataset.examples(), dataset.landmarks(), request.options)
    return request


def _checked_context(request: ContextRequest, dataset: Dataset) -> ContextRequest:
    """The request with each root's image named as the data set names it."""
    roots = []
    for root in (request.root, *request.roots):
        image = dataset.find_image(root.image)
        check_inside(root, image.width, image.height)
        roots.append(root.model_copy(update={"image": image.name}))
    check_learnable(dataset.examples(), roots, request.options)
    return request.model_copy(update={"root": roots[0], "roots": tuple(roots[1:])})


def _fix_model(settings: Settings, job: JobRecord, dataset: Dataset, inputs: Path) -> None:
    index = (models := ModelStore(settings)).index(job.model.partition("@")[0])
    file = models.resolve_in(index, job.model)
    description = file.verify()
    require_backbone(description.features)
    job.model, job.version, job.model_kind = file.name, file.version, description.kind
    origin = index.versions[file.version]
    job.trained_here = origin.dataset_id == job.dataset_id and bool(
        job.dataset_id or origin.dataset == job.dataset
    )
    if isinstance(job.request, DetectRequest):
        _plan_batch(settings, job, job.request, dataset, inputs)
    else:
        from models.evaluation import check_evaluable

        _check_has_images(job, dataset)
        names = in_model_names(dataset.layouts(), namings_of(description))
        check_evaluable(description.landmarks, dataset.examples(), names)
    description.report = {}
    (inputs / DESCRIPTION).write_bytes(description.model_dump_json().encode())
    sync(inputs / DESCRIPTION)
    with file.present():
        link_or_copy(file.path, inputs / MODEL)  # the job outlives a deletion of the version


def _plan_batch(
    settings: Settings, job: JobRecord, request: DetectRequest, dataset: Dataset, inputs: Path
) -> None:
    check_count("max_objects", request.options.max_objects, settings.max_objects, "MAX_OBJECTS")
    if request.extends is None:
        job.videos, job.chunks = plan_tracking(
            DatasetStore(settings).open(job.dataset), request.videos, inputs
        )
        job.video_digests = [find_video(inputs, name).record.digest for name in job.videos]
    else:
        _extend(settings, job, request, inputs)
    if not job.videos:
        _check_has_images(job, dataset)
        job.chunks = chunk_count(dataset)


def _extend(settings: Settings, job: JobRecord, request: DetectRequest, inputs: Path) -> None:
    jobs = JobStore(settings)
    earlier = jobs.get(request.extends or "")
    batch = open_batch(jobs, DatasetStore(settings), earlier)
    assert isinstance(earlier.request, DetectRequest)
    options = earlier.request.options
    same_model = (earlier.model, earlier.version) == (job.model, job.version)
    same_options = request.options.model_dump(exclude_unset=True).items() <= options.model_dump().items()
    if request.videos or not (same_model and same_options):
        raise Invalid(
            f"Job {earlier.id} ran {earlier.model}@{earlier.version} on images. To extend it, ask for that "
            "version, and leave out options and videos.",
            code="other_batch",
        )
    job.request, job.options = request.model_copy(update={"options": options}), earlier.options
    keep_earlier(((digest, batch.results.line(place)) for digest, place in batch.places.items()), inputs)


def _check_has_images(job: JobRecord, dataset: Dataset) -> None:
    if dataset.count() == 0:
        raise Invalid(f"The data set {job.dataset!r} has no images. Upload some.", code="empty_dataset")


@contextmanager
def _refusing(request: JobRequest) -> Iterator[None]:
    try:
        yield
    except TrainingError as error:
        raise Invalid(f"Data set {request.dataset!r}: {error}", code="unusable_data") from error
