"""What the user says about an upload."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from store.formats.curves import MOST_SEMILANDMARKS
from store.formats.records import YAxis

Name = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")]
LandmarkOrder = Literal["present"] | int  # or the number of a layout


class UploadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelled option would misplace points without a word

    y_axis: YAxis | None = Field(
        default=None, description="Which way y runs in a CSV. X1,Y1 columns need it."
    )
    keep_damaged: bool = Field(
        default=False,
        description="For a batch: keep damaged images, to be reported, and skip damaged labels.",
    )
    trust_headers: bool = Field(
        default=False,
        description="For a batch: do not decode upright JPEGs and PNGs now. Damage shows in its results.",
    )
    overwrite: bool = Field(default=False, description="Let files replace labels that were edited by hand.")
    take: frozenset[str] = Field(
        default=frozenset(), description="Files to read as labels, though a model wrote them."
    )
    ignore_exif: bool = Field(
        default=False, description="The labels were placed on pictures not turned by their EXIF orientation."
    )
    semilandmarks: int | None = Field(
        default=None, ge=2, le=MOST_SEMILANDMARKS, description="Resample each curve to this many points."
    )
    frames: int | None = Field(
        default=None,
        ge=0,
        le=1_000_000,
        description="How many to take from each video: its marked ones, or else up to 1,000 to mark.",
    )
    stacks: Literal["videos", "images"] | None = Field(
        default=None,
        description="What TIFFs and GIFs of many pages are. Videos, unless they come with stills or labels.",
    )
    kind: tuple[Name, ...] = Field(
        default=(), description="The kind of object to read, of several. Repeat it to read some as one."
    )
    summary: bool = Field(
        default=True,
        description="With false, the reply tells only of this upload, which is quick in any set.",
    )
    leave_out: frozenset[str] = Field(
        default=frozenset(), description="Files not to read, such as one in a ZIP that a refusal has named."
    )
    landmark_order: LandmarkOrder | None = Field(
        default=None, description="Which of the set's orders the files follow, as a refusal has listed them."
    )
