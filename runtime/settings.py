"""Everything an operator can set. Each field is also the variable LANDMARKD_<FIELD>."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from runtime.errors import Invalid

MEGABYTE = 2**20
GIGABYTE = 2**30
_TRAINING_BYTES = 2 * GIGABYTE


def usable_cores() -> int:
    """A container sees all of its host's cores, but may have a quota of fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def _usual_workers() -> int:
    """One a core, as far as memory lets each of them train."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(usable_cores(), round(memory / _TRAINING_BYTES)))


def _split_commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _unless_service_link(value: Any) -> Any:
    """Kubernetes sets LANDMARKD_PORT=tcp://... in every pod beside a service named landmarkd."""
    if isinstance(value, str) and value.startswith("tcp://"):
        raise PydanticUseDefault
    return value


def _origin(address: str) -> str:
    """As a browser sends it, since nothing else would ever match."""
    origin = address.lower().removesuffix("/")
    if not re.fullmatch(r"\*|null|[a-z][a-z\d+.-]*://[^/*]+", origin):
        raise ValueError(f"{address!r} is not a site with its scheme and no path, like https://shop.example")
    return origin


def _named_files(value: Any) -> Any:
    """From NAME=FILE, as a list or separated by commas."""
    if isinstance(value, dict):
        return value
    files = {}
    for pair in value.split(",") if isinstance(value, str) else value:
        name, _, file = pair.strip().partition("=")
        if not name or not file:
            raise ValueError(f"{pair!r} is not NAME=FILE, like wing=wing.landmarkd")
        if name in files:
            raise ValueError(f"two files are named {name!r}")
        files[name] = Path(file).expanduser()
    return files


def _folder(path: Path) -> Path:
    if scheme := re.match(r"([a-z][a-z\d+.-]+):/", str(path), re.IGNORECASE):
        raise ValueError(f"{scheme[1]}:// is an address, and a folder on a disk or a volume is needed")
    return path.expanduser().resolve()


def _bucket(url: str) -> str:
    if not re.fullmatch(r"s3://[\w.-]+(/[\w.=-]+)*/?", url):
        raise ValueError("it is not like s3://bucket/prefix. The endpoint and keys go in the AWS_ variables")
    return url


Origins = Annotated[
    tuple[Annotated[str, AfterValidator(_origin)], ...], NoDecode, BeforeValidator(_split_commas)
]
Port = Annotated[int, Field(ge=0, le=65535), BeforeValidator(_unless_service_link)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]
Folder = Annotated[Path, AfterValidator(_folder)]
NamedFiles = Annotated[dict[str, Path], NoDecode, BeforeValidator(_named_files)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LANDMARKD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Folder = Field(default_factory=lambda: user_data_path("landmarkd"))
    storage_url: Annotated[str, AfterValidator(_bucket)] | None = None  # for images, videos and models
    models: NamedFiles = {}  # served in the place of a data folder
    host: str = "127.0.0.1"
    port: Port = 8000
    redis_url: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("LANDMARKD_REDIS_URL", "redis_url")
    )
    url: str | None = None  # of the service, for a worker that does not have its data folder
    log_level: LogLevel = "info"

    # Processes and threads
    workers: int = Field(default_factory=_usual_workers, ge=0)
    api_processes: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 4))
    inference_threads: PositiveInt = Field(default_factory=usable_cores)  # in each API process
    device: Literal["auto", "cpu", "cuda"] = "auto"  # models/features/devices.py reads its variable
    warm_up: bool = True  # load and run the stored models before they are asked for

    # Access
    api_key: SecretStr | None = None
    detect_key: SecretStr | None = None
    cors_origins: Origins = ()

    # The one host that a Label Studio project's images are fetched from
    label_studio_url: HttpUrl | None = None
    label_studio_token: SecretStr | None = None

    # Limits
    max_upload_bytes: PositiveInt = 100 * GIGABYTE  # one request to a data set
    max_image_bytes: PositiveInt = GIGABYTE
    max_model_bytes: PositiveInt = 512 * MEGABYTE
    max_json_bytes: PositiveInt = MEGABYTE
    max_unpacked_bytes: PositiveInt = 100 * GIGABYTE
    max_uploads_at_once: PositiveInt = 8  # in each API process; more wait their turn
    max_zip_depth: PositiveInt = 3
    max_annotation_bytes: PositiveInt = 256 * MEGABYTE  # one annotation file
    max_pixels: PositiveInt = 200_000_000
    max_video_pixels: PositiveInt = 36_000_000  # of one frame
    max_video_frames: PositiveInt = 5_000_000
    max_images: PositiveInt = 50_000  # in one data set
    max_landmarks: PositiveInt = 1_000
    max_labelled_objects: PositiveInt = 10_000  # in one image
    max_objects: PositiveInt = 100  # asked of one image
    max_candidates: PositiveInt = 100  # asked of one landmark
    max_queued_jobs: PositiveInt = 1_000
    max_job_attempts: PositiveInt = 5
    max_job_seconds: PositiveFloat = 6 * 3600
    max_open_requests: PositiveInt = 512  # in each API process
    max_requests_per_minute: PositiveInt | None = None  # with the detect-only key, by address and API process
    max_stall_seconds: PositiveFloat = 60  # between two pieces of a request's body
    max_waiting_requests: PositiveInt = 128  # for inference, in each API process
    max_waiting_bytes: PositiveInt = GIGABYTE  # the images of those requests
    worker_cache_bytes: PositiveInt = 20 * GIGABYTE  # on the disk of a machine whose workers have a `url`
    storage_cache_bytes: PositiveInt = 20 * GIGABYTE  # in the data folder, of what is at `storage_url`
    model_cache_bytes: PositiveInt = GIGABYTE  # in each process


def read_settings(**given: Any) -> Settings:
    """What is not given, or is None, comes from its variable."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        faults = (
            (str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")) for fault in error.errors()
        )
        detail = " ".join(f"{name} (LANDMARKD_{name.upper()}): {message}." for name, message in faults)
        raise Invalid(detail, code="bad_setting") from error
