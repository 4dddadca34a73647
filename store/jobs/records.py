"""What is known of a job: as users see it, and as it is stored."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from store.jobs.requests import JobKind, StoredRequest
from store.models.file import ModelKind

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Failure(BaseModel):
    code: str
    detail: str


def _new_id() -> str:
    """Sorts by age."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


class Job(BaseModel):
    id: str = Field(default_factory=_new_id)
    kind: JobKind
    status: Status = "queued"
    progress: float = 0.0
    stage: str = "queued"
    dataset: str
    dataset_id: str = Field(default="", description="Tells that set from a later one of its name.")
    model: str
    version: int | None = Field(default=None, description="The version that was run, or trained.")
    options: dict[str, Any] = {}
    videos: list[str] = Field(
        default=[], description="Those that a detect job tracks, in place of the images."
    )
    video_digests: list[str] = Field(default=[], description="Tell each from other footage of its name.")
    model_kind: ModelKind | None = Field(default=None, description="Of the model that a job runs.")
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    started_at: datetime | None = None
    finished_at: datetime | None = None
    attempts: int = Field(default=0, description="1, and one more for each worker that died on the job.")
    device: str | None = Field(default=None, description="Where it ran: `cuda` if a GPU took part, or `cpu`.")
    result: dict[str, Any] | None = None
    error: Failure | None = None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class JobRecord(Job):
    format: Literal[1, 2, 3] = 3
    request: StoredRequest
    trained_here: bool = False  # the model that it runs was trained on its data set
    chunks: int = 0  # steps that run side by side, before the one that concludes the job
    deaths: dict[int, int] = {}  # of workers, by step

    def end(self, status: Status, error: Failure | None = None) -> None:
        self.status, self.stage, self.error, self.finished_at = status, status, error, datetime.now(UTC)
        if status == "succeeded":
            self.progress = 1.0
