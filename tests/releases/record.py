"""Store a data folder made by this release, with its replies, for every later release to open.

python -m tests.releases.record [--replace]
"""

import argparse
import csv
import io
import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from app.demo.samples import fish_files
from benchmarks.service import Service
from tests.releases import record_variants

FOLDER = Path(__file__).parent
SIZE = (240, 180)
LANDMARKS = ("snout", "eye", "dorsal_tip", "tail_fork")  # few, since a model grows with their number


def ask(service, folder, call):
    method, path = call.split()
    image = (folder / "new.jpg").read_bytes() if method == "POST" else None
    reply = service.client.request(method, path, content=image).raise_for_status()
    return reply.json() if reply.headers["content-type"] == "application/json" else reply.text


def marked_fish():
    """The upload, with groups and a missing point, and a box around the first fish's eye."""
    files = fish_files(range(6), size=SIZE)
    rows = list(csv.DictReader(files["landmarks.csv"].decode().splitlines()))
    for number, row in enumerate(rows):
        row["group"] = f"tank-{number // 2}"
    rows[1] |= {"eye_x": "", "eye_y": ""}
    text, columns = io.StringIO(), [f"{name}_{axis}" for name in LANDMARKS for axis in "xy"]
    writer = csv.DictWriter(text, ["image", "group", *columns], extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    x, y = float(rows[0]["eye_x"]), float(rows[0]["eye_y"])
    root = {"image": rows[0]["image"], "x": x - 14, "y": y - 14, "width": 28, "height": 28}
    return files | {"landmarks.csv": text.getvalue().encode()}, root


def fill(folder):
    files, root = marked_fish()
    (folder / "new.jpg").write_bytes(fish_files([100], size=SIZE)["fish-100.jpg"])
    with Service(folder / "data", api_processes=1) as service:
        service.upload("fish", files)
        jobs = [service.train("fish", "landmarks")]
        service.client.put("/v1/models/landmarks/aliases/production", json={"version": 1}).raise_for_status()
        for name, options in (("context", {"features": "gradient"}), ("direct", {"pipeline": "direct"})):
            jobs.append(service.run("context", "fish", name, root=root, options=options))
        jobs += [service.run(kind, "fish", "landmarks") for kind in ("evaluate", "detect")]
        calls = [
            "GET /v1/datasets/fish",
            "GET /v1/datasets/fish/images",
            "GET /v1/datasets/fish/annotations?format=csv",
            "GET /v1/models",
            *(f"GET /v1/jobs/{job['id']}" for job in jobs),
            f"GET /v1/jobs/{jobs[-1]['id']}/results",
            *(f"POST /v1/models/{job['model']}/detect?min_confidence=0" for job in jobs[:3]),
            "POST /v1/models/landmarks/candidates?count=1",
        ]
        replies = {call: ask(service, folder, call) for call in calls}
    with Service(folder / "data", api_processes=1, workers=0, warm_up=False) as service:
        waiting = service.submit("landmarks", "fish", "later", options={"features": "gradient"})
    (folder / "expected.json").write_text(json.dumps({"replies": replies, "waiting_job": waiting}))
    shutil.rmtree(folder / "data/kernels", ignore_errors=True)  # compiled for this machine
    for log in folder.glob("*.log"):
        log.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="only until this version is released")
    parser.add_argument("--out", type=Path, default=FOLDER)
    arguments = parser.parse_args()
    for suffix, record in (("", fill), ("-variants", record_variants.fill)):
        archive = arguments.out / f"{version('landmarkd')}{suffix}.zip"
        if archive.exists() and not arguments.replace:
            parser.error(f"{archive} exists. Raise the version, or pass --replace.")
        with tempfile.TemporaryDirectory() as folder:
            record(Path(folder))
            shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
        print(f"{archive}: {archive.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
