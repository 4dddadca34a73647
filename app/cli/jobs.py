"""`landmarkd jobs`."""

from functools import partial
from typing import Annotated, Any

import typer

from app.cli.options import AllPoints, Output
from app.cli.session import Session, command
from app.cli.track_outputs import TrackOutputs
from app.cli.video import write_tracks
from landmarkd import Batch


@command
def list_all(session: Session, limit: int = 50) -> None:
    """List the jobs, newest first."""
    jobs = session.api.call("GET", "jobs", params={"limit": limit})
    _show(session, jobs, jobs)


@command
def show(session: Session, job: str) -> None:
    """Describe one job; --json has its whole result."""
    described = session.api.call("GET", "jobs", job)
    _show(session, described, [described])


@command
def cancel(session: Session, job: str) -> None:
    """Stop a job that is queued or running."""
    session.show(session.api.call("POST", "jobs", job, "cancel"), f"Cancelled {job}.")


@command
def export(
    session: Session,
    job: str,
    output: Output,
    all_points: AllPoints = False,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Prefer the labels that its data set now has.")
    ] = False,
) -> None:
    """Save the results or tracks of a detect job."""
    ended = session.service.job(job)
    query: dict[str, Any] = {"corrected": corrected, "all_points": all_points}

    if not (videos := ended.record.get("videos")):
        return output.save(session, "results", partial(Batch(ended).write, **query))
    outputs = TrackOutputs(
        output, None, dict.fromkeys(videos), ended.record["model"], ended.record["version"]
    )
    if written := list(map(str, write_tracks(session, ended, outputs, **query))):
        outcome = {"output": str(output.path), "format": output.format, "files": written}
        session.show(outcome, *(f"Wrote {each}." for each in written))


@command
def delete(session: Session, job: str) -> None:
    """Forget a job that has ended, with its results."""
    session.api.call("DELETE", "jobs", job)
    session.show({"deleted": job}, f"Deleted {job}.")


COMMANDS = {"list": list_all, "show": show, "cancel": cancel, "export": export, "delete": delete}


def _show(session: Session, outcome: Any, jobs: list[dict[str, Any]]) -> None:
    rows = [
        (
            *(job["id"], job["kind"], job["status"], f"{job['progress']:.0%}", job["dataset"]),
            f"{job['model']}@{job['version']}" if job["version"] else job["model"],
            job["error"] and job["error"]["detail"],
        )
        for job in jobs
    ]
    session.show_table(outcome, ("id", "kind", "status", "done", "data set", "model", "error"), rows)
