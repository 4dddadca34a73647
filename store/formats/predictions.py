"""Tells a model's output from people's labels, so that it is not learned from or scored against."""

import re

from store.formats.limits import HEAD
from store.formats.table import IMAGE_TITLES

RESULTS_MARK = "landmarkd results"  # in the formats that would not otherwise show it
_OVERLAY_MARK = b"tEXtSoftware\0landmarkd overlay"

_MARKED = re.compile(rf'(<comment>|"description": *"|^# ){RESULTS_MARK}', re.MULTILINE)
_MOSTHEADER_ROWS = 50
_SCORED_OBJECT = re.compile(r'"score"\s*:\s*(0\.\d*[1-9]|\d(\.\d+)?e-)')


def holds_predictions(text: str) -> bool:
    return bool(
        _MARKED.search(text[:HEAD])
        or any(map(_titles_confidences, text[:HEAD].strip().split("\n")[:_MOSTHEADER_ROWS]))
        or f"\nCOMMENT={RESULTS_MARK}" in text
        or ('"image_id"' in text and '"keypoints"' in text and _SCORED_OBJECT.search(text))
    )


def _titles_confidences(line: str) -> bool:
    """As the header of our results does, and of DeepLabCut's. A person's may have `confidence` too."""
    titles = {title.strip().strip('"').strip().lower() for title in re.split(r"[,;\t]", line)}
    names = [title[:-2] for title in titles if title.endswith(("_x", " x", ".x"))]
    is_ours = {"image", "group", "confidence"} <= titles or any(
        f"{name}_confidence" in titles for name in names
    )
    are_tracks = {"frame", "track"} <= titles and {re.sub(r"[_. -]", "", each) for each in titles}.isdisjoint(
        IMAGE_TITLES
    )
    return ((is_ours or are_tracks) and bool(names)) or {"coords", "likelihood"} <= titles


def is_overlay(head: bytes) -> bool:
    """Whether a picture is one that results were drawn on."""
    return _OVERLAY_MARK in head
