"""Puts the demo on a running service through its public API, as any client would."""

import shlex
from pathlib import Path
from typing import Any

import httpx

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from runtime.settings import Settings

MARKED, UNMARKED = "demo-fish", "demo-fish-new"
LANDMARK_MODEL, CONTEXT_MODEL = "demo-fish", "demo-tail"
_TRAINING_SEEDS = range(20)
_NEW_SEEDS = range(100, 112)


class DemoError(Exception):
    """The service refused a step, or a job failed."""


def set_up_demo(settings: Settings, url: str) -> None:
    """Whatever an earlier start has done is kept, the user's corrections included."""
    key = settings.api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    new_fish = _fish_at_any_rotation()
    sample = settings.data_dir / "demo-fish.jpg"
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=None, trust_env=False) as client:
            _upload(client, MARKED, fish_files(_TRAINING_SEEDS))
            _upload(client, UNMARKED, new_fish)
            print(f"Demo: {LANDMARK_MODEL} learns from {len(_TRAINING_SEEDS)} synthetic fish.", flush=True)
            training = _submit(client, LANDMARK_MODEL, kind="landmarks")
            _submit(client, CONTEXT_MODEL, kind="context", root=_tail_box())
            if training:
                _wait_for(client, training)
            _run_batch(client)
    except (DemoError, httpx.TransportError) as error:
        print(f"The demo was not set up: {error}", flush=True)
        return
    sample.write_bytes(next(iter(new_fish.values())))
    print(_invitation(url, sample, needs_key=bool(key)), flush=True)


def _fish_at_any_rotation() -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for seed in _NEW_SEEDS:
        files |= fish_files([seed], marked=False, size=(560, 480), rotation=seed * 137.5)
    return files


def _tail_box() -> dict[str, Any]:
    """The one box that the context model is given, on the first training image."""
    seed = _TRAINING_SEEDS[0]
    tail = draw_fish(seed).points[[name.startswith("tail_") for name in NAMES]]
    (x, y), (right, bottom) = tail.min(axis=0), tail.max(axis=0)
    (image,) = fish_files([seed], marked=False)
    return {"image": image, "x": x, "y": y, "width": right - x, "height": bottom - y}


def _upload(client: httpx.Client, dataset: str, files: dict[str, bytes]) -> None:
    if client.get(f"/v1/datasets/{dataset}").status_code == 404:
        _reply(
            client.post(f"/v1/datasets/{dataset}/files", files=[("files", file) for file in files.items()])
        )


def _submit(client: httpx.Client, model: str, **request: Any) -> dict[str, Any] | None:
    """The job that will publish `model`, or None if it is there already."""
    for job in _reply(client.get("/v1/jobs", params={"model": model})):
        if job["kind"] == request["kind"] and _is_active(job):
            return job
    if client.get(f"/v1/models/{model}").is_success:
        return None
    request |= {"dataset": MARKED, "model": model, "options": {"features": "gradient"}}
    return _reply(client.post("/v1/jobs", json=request))


def _run_batch(client: httpx.Client) -> None:
    """Gives Review something to show, and Try its samples: fish that no model has learned."""
    if not _reply(client.get("/v1/jobs", params={"kind": "detect", "dataset": UNMARKED})):
        client.post("/v1/jobs", json={"kind": "detect", "dataset": UNMARKED, "model": LANDMARK_MODEL})


def _wait_for(client: httpx.Client, job: dict[str, Any]) -> None:
    while _is_active(job):
        client.get(f"/v1/jobs/{job['id']}/events")  # ends when the job does
        job = _reply(client.get(f"/v1/jobs/{job['id']}"))
    if job["status"] != "succeeded":
        raise DemoError(job["error"]["detail"] if job["error"] else "its training was cancelled.")


def _is_active(job: dict[str, Any]) -> bool:
    return job["status"] in ("queued", "running")


def _reply(response: httpx.Response) -> Any:
    if response.is_error:
        raise DemoError(response.json()["detail"])
    return response.json()


def _invitation(url: str, sample: Path, needs_key: bool) -> str:
    key = ' -H "Authorization: Bearer $LANDMARKD_API_KEY"' if needs_key else ""
    return (
        f"\nThe demo is ready. Open {url}/ in a browser, or find the landmarks of a new fish:\n\n"
        f"  curl{key} --data-binary {shlex.quote(f'@{sample}')} {url}/v1/models/{LANDMARK_MODEL}/detect\n"
    )
