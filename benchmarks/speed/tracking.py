"""`landmarkd detect` on a video from start to finish, beside the last release and SLEAP."""

import csv
import tempfile
from pathlib import Path

import av

from benchmarks.accuracy.scores import by_image
from benchmarks.commands import command_line
from benchmarks.load import MODEL
from benchmarks.run import PROJECT, Figures, Run
from benchmarks.speed import sleap
from benchmarks.video.clips import panned
from models.geometry.pyramid import to_colour

PANNED_FRAMES, WARMING_FRAMES = 500, 10
COMPARED = "mouse-openfield"  # with the last release, which is slow


def tracking(run: Run, name: str) -> Figures:
    """A set without a clip gets one that pans over its fullest test image."""
    clip = run.folders[name] / "clip.mp4"
    with tempfile.TemporaryDirectory() as scratch:
        if not clip.exists():
            fullest = max(by_image(run.data(name).test), key=lambda example: len(example.objects))
            clip = panned(to_colour(fullest.load()), PANNED_FRAMES, Path(scratch, "clip.mp4"))
        with av.open(clip) as container:
            first = next(container.decode(video=0)).to_ndarray(format="bgr24")
        short = panned(first, WARMING_FRAMES, Path(scratch, "short.mp4"))
        figures = _timed(PROJECT, run.model_file(name), short, clip)
        if run.before and name == COMPARED and (theirs := run.model_file(name, "before")).exists():
            figures["before"] = _timed(run.before, theirs, short, clip)["rate"]
    if run.sleap:
        figures["sleap"] = sleap.frames_a_second(run.sleap, *first.shape[1::-1], round(figures["objects"]))
    return figures


def _timed(code: Path, model: Path, short: Path, clip: Path) -> Figures:
    """Frames a second, and the mean number of objects in one."""
    with command_line(code, model) as command:
        command("detect", MODEL, short, "--output", "short.csv")
        seconds, said = command("detect", MODEL, clip, "--output", "tracks.csv")
        with (command.folder / "tracks.csv").open(newline="", encoding="utf-8-sig") as file:
            sightings = sum(row["status"] == "found" for row in csv.DictReader(file))
    frames = said["videos"][0]["frames"]
    return {"frames": frames, "rate": frames / seconds, "objects": sightings / frames}
