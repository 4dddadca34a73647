"""Tracking through the service: a long video, fish that cross, and the figures of behaviour."""

import json
import subprocess
import tempfile
from pathlib import Path

import landmarkd
from app.demo.samples import fish_files
from benchmarks.commands import command_line
from benchmarks.load import MODEL
from benchmarks.run import Figures, Run
from benchmarks.service import ENDED, Service, wait_until
from benchmarks.video.clips import repeated, shoal
from benchmarks.video.identities import identity_shares
from benchmarks.video.mouse import blob_check

SHOALS, SHOAL_FRAMES = range(11, 17), 300
BODY = "thorax", "head"  # of a fly, from rear to front


def on_the_mouse(run: Run, name: str) -> Figures:
    clip = run.folders[name] / "clip.mp4"
    with (
        command_line(model=run.model_file(name)) as command,
        landmarkd.connect(data_dir=command.folder / "data", progress=False) as client,
    ):
        return blob_check(clip, client.model(MODEL).track(clip).points()[:, 0])


def memory(run: Run, subject: str) -> Figures:
    """Of a clip that is repeated some times, as in "mouse 10"."""
    name, times = subject.split()
    with (
        command_line(model=run.model_file(name)) as command,
        Service(command.folder / "data", workers=1, api_processes=1) as service,
    ):
        clip = repeated(run.folders[name] / "clip.mp4", int(times), command.folder / "long.mp4")
        service.upload("long", {clip.name: clip.read_bytes()})
        job = service.submit("detect", "long", MODEL)
        wait_until(lambda: service.job(job)["status"] in ENDED, 3600, 1)
        service.client.get(f"/v1/jobs/{job}/results?format=csv").raise_for_status()
        (video,) = service.client.get("/v1/datasets/long/videos").json()
        return {"frames": video["frames"]} | {
            role: _peak_megabytes(service, role) for role in ("worker", "api")
        }


def crossings(run: Run, subject: str) -> Figures:
    """By the clip's seed."""
    figures = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(Path(folder, "data"), workers=1, api_processes=1) as service,
        landmarkd.connect(service.url, progress=False) as client,
    ):
        service.upload("fish", fish_files(range(20)))
        service.train("fish", MODEL)
        for seed in SHOALS:
            truth = shoal(seed, SHOAL_FRAMES, clip := Path(folder, "shoal.mp4"))
            figures[seed] = identity_shares(client.model(MODEL).track(clip, max_objects=5).points(), truth)
    return figures


def beside_movement(run: Run, name: str) -> Figures:
    with command_line(model=run.model_file(name)) as command:
        stored = "--dataset", "flies", "--format", "deeplabcut", "--output", "deeplabcut.csv"
        command("detect", MODEL, run.folders[name] / "clip.mp4", *stored)
        for kind in ("summary", "distances", "frames"):
            plan = "--centre", BODY[0], "--heading", ",".join(BODY)
            command("behaviour", "flies", *plan, "--format", kind, "--output", f"{kind}.csv")
        peer = [run.movement, "-I", Path(__file__).with_name("against_movement.py")]
        return json.loads(subprocess.check_output([*peer, command.folder, BODY[0], *BODY]).splitlines()[-1])


def _peak_megabytes(service: Service, role: str) -> int:
    status = Path(f"/proc/{service.children(role)[0].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024
