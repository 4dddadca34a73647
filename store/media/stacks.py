"""A TIFF's pages as the frames of a video. Each is a keyframe, at the position of its tags."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from tifffile import TiffFile, TiffPage

from models.arrays import Image
from runtime.settings import Settings
from store.media import tiff
from store.media.streams import check_limits, no_frames
from store.media.timeline import ASSUMED_RATE, Scan, Timeline, no_rate
from store.media.tones import turned

_SECONDS = {"ms": 1e-3, "msec": 1e-3, "us": 1e-6, "µs": 1e-6, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}
_Place = tuple[int, int]  # where a page's tags are, and how far its pixels lie past those that the tags name


def count_frames(file: IO[bytes]) -> tuple[int, int, bool]:
    """A TIFF's pages that are like its first, the frames that they make, and whether it calls those times."""
    with _opened(file) as stack:
        pages = list(_pages(stack))
        frames, timed = _frames(stack, pages) if len(pages) > 1 else (pages, False)
    return len(pages), len(frames), timed


def scan_stack(path: Path, name: str, settings: Settings) -> Scan:
    try:
        with path.open("rb") as file, _opened(file) as stack:
            size = tiff.page_size(stack.pages.first)
            pages = list(islice(_pages(stack), settings.max_video_frames + 1))
            cut = len(pages) < math.prod(_layout(stack)[1]) or _leads_nowhere(stack)
            (frames, _), interval = _frames(stack, pages), _interval(stack)
    except Exception as error:  # tifffile has no one error for a damaged file
        raise no_frames(name) from error
    check_limits(size, len(pages), name, settings)
    if not frames:
        raise no_frames(name)
    numbers = np.arange(len(frames))
    timeline = Timeline(numbers, interval or 1 / ASSUMED_RATE, np.column_stack([numbers, numbers, frames]))
    notes = [f"{name} is a stack of {len(pages):,} pages, and is read as a video of {len(frames):,} frames."]
    return Scan(timeline, cut, notes + [no_rate(name)] * (not interval))


def read_pages(path: Path, timeline: Timeline, stretches: Iterable[range]) -> Iterator[tuple[int, Image]]:
    """Each as a still of it is shown. Damaged pages are left out."""
    with path.open("rb") as file, _opened(file) as stack:
        turn = tiff.page_orientation(stack.pages.first)
        for stretch in stretches:
            for number in range(stretch.start, min(stretch.stop, len(timeline)), stretch.step):
                picture, (position, shift) = None, timeline.keyframes[number, 2:].tolist()
                with suppress(Exception):
                    stack.filehandle.seek(position)
                    page = TiffPage(stack, number)
                    page.dataoffsets = tuple(offset + shift for offset in page.dataoffsets)
                    picture = tiff.decode_page(page)
                if picture is not None:
                    yield number, turned(picture, turn)


def _opened(file: IO[bytes]) -> TiffFile:
    """Microscopes' formats name other files, which must stay shut."""
    return TiffFile(file, _multifile=False, is_ndtiff=False, is_mmstack=False, is_scanimage=False)


def _pages(stack: TiffFile) -> Iterator[_Place]:
    """Those like the first, and so no thumbnail. A stack that is huge or cut may have one page's tags."""
    first, length = stack.pages.first, stack.filehandle.size
    if len(stack.pages) == 1 and first.is_contiguous and not stack.is_ome:
        count = min(math.prod(_layout(stack)[1]), (length - first.dataoffsets[0]) // first.nbytes)
        yield from ((first.offset, number * first.nbytes) for number in range(count))
        return
    for index in range(len(stack.pages)):
        page = None
        with suppress(Exception):
            page = stack.pages[index].aspage()
        if page is None:  # its tags are damaged, and it keeps its number
            yield length, 0
        elif (page.shape, page.dtype, page.is_reduced) == (first.shape, first.dtype, first.is_reduced):
            tiff.page_size(page)
            yield page.offset, 0


def _frames(stack: TiffFile, pages: list[_Place]) -> tuple[list[_Place], bool]:
    """Of several channels or slices, the first at each time. Also whether the file names an axis as time."""
    axes, shape = _layout(stack)
    if not axes or math.prod(shape) < len(pages):
        return pages, False
    along = min(range(len(axes)), key=lambda axis: (axes[axis] != "T", axes[axis] == "C", -shape[axis]))
    return pages[:: math.prod(shape[along + 1 :])][: shape[along]], "T" in axes


def _layout(stack: TiffFile) -> tuple[str, list[int]]:
    """The axes along which the file says that its pages run, such as "TC", and their lengths."""
    first, axes = stack.pages.first, ""
    shape: list[int] = []
    with suppress(Exception):  # then the pages are taken as they come
        if stated := stack.imagej_metadata:
            lengths = [int(stated.get(axis, 1)) for axis in ("frames", "slices", "channels")]
            images = int(stated.get("images", 1))
            axes, shape = ("TZC", lengths) if math.prod(lengths) == images else ("Q", [images])
        elif stack.is_ome:
            axes, shape = stack.series[0].axes, list(stack.series[0].shape[: -first.ndim])
        elif stack.is_shaped:
            stated = json.loads(first.description)
            shape = [int(length) for length in stated["shape"] if length > 1][: -first.ndim]
            axes = "".join(a for a, n in zip(stated.get("axes", ""), stated["shape"], strict=False) if n > 1)
    kept = [
        (axis, length) for axis, length in zip(axes or "Q" * len(shape), shape, strict=False) if length > 1
    ]
    return "".join(axis for axis, _ in kept), [length for _, length in kept]


def _interval(stack: TiffFile) -> float | None:
    """Seconds between frames, as ImageJ or OME states them."""
    stated = stack.imagej_metadata or {}
    ome = dict(re.findall(r'\b(TimeIncrement(?:Unit)?)="([^"]*)"', stack.ome_metadata or ""))
    with suppress(TypeError, ValueError, ZeroDivisionError):
        step = stated.get("finterval") or ome.get("TimeIncrement")
        unit = _SECONDS.get(stated.get("tunit") or ome.get("TimeIncrementUnit", ""), 1)
        seconds = float(step) * unit if step else 1 / stated.get("fps", 0)
        return seconds if 0 < seconds < math.inf else None
    return None


def _leads_nowhere(stack: TiffFile) -> bool:
    """Whether the last page that was found points on to another."""
    stack.filehandle.seek(stack.pages.next_page_offset or 0)
    return stack.filehandle.read(stack.tiff.offsetsize) != bytes(stack.tiff.offsetsize)
