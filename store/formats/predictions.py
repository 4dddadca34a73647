"""Tells a model's output from people's labels, so that it is not learned from or scored against."""

import re

RESULTS_MARK = "landmarkd results"  # in the formats that would not otherwise show it
_OVERLAY_MARK = b"tEXtSoftware\0landmarkd overlay"
_HEAD = 2**17  # characters, enough for the header of a thousand landmarks

_CELL = r"[,;\t] *\"?"
_SIGNS = re.compile(
    "|".join(
        (
            rf"^ *\"?coords\b.*{_CELL}likelihood\b",  # DeepLabCut
            rf"^ *\"?(image\"?{_CELL}group|frame|video)\b.*[_. -]y\"?{_CELL}confidence\b",  # native CSV
            rf"^ *\"?(image|frame|video)\b.*_confidence\"?({_CELL}|$)",
            rf"(<comment>|\"description\": *\"|^# ){RESULTS_MARK}",
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)
_SCORED_OBJECT = re.compile(r'"score"\s*:\s*(0\.\d*[1-9]|\d(\.\d+)?e-)')


def holds_predictions(text: str) -> bool:
    return bool(
        _SIGNS.search(text[:_HEAD])
        or f"\nCOMMENT={RESULTS_MARK}" in text
        or ('"image_id"' in text and '"keypoints"' in text and _SCORED_OBJECT.search(text))
    )


def is_overlay(head: bytes) -> bool:
    """Whether a picture is one that results were drawn on."""
    return _OVERLAY_MARK in head
