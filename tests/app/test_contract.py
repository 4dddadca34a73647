"""Schemathesis calls every route with valid and invalid input, and holds replies to /openapi.json."""

import os
import subprocess
import sys

import pytest
import schemathesis

from app.demo.samples import fish_files

EXAMPLES = os.environ.get("CONTRACT_EXAMPLES", "6")
PHASES = os.environ.get("CONTRACT_PHASES", "fuzzing")  # a long run adds coverage and stateful
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

# Random names reach only the 404s, so half of the calls are given things that exist.
CONFIGURATION = """
[dictionaries.names]
values = ["fish", "fish@1"]
[dictionaries.jobs]
values = ["{job_id}"]
[dictionaries.images]
values = ["fish-000.jpg"]
[parameters]
"path.name" = {{ dictionary = "names", probability = 0.6 }}
"path.ref" = {{ dictionary = "names", probability = 0.6 }}
"path.job_id" = {{ dictionary = "jobs", probability = 0.6 }}
"body.dataset" = {{ dictionary = "names", probability = 0.6 }}
"body.model" = {{ dictionary = "names", probability = 0.6 }}
"query.image" = {{ dictionary = "images", probability = 0.6 }}
"""


@pytest.mark.slow
def test_no_call_gets_a_500_or_an_undescribed_reply(start_server, fish_model_file, tmp_path):
    service = start_server()
    service.upload("fish", fish_files(range(2)))
    service.client.post("/v1/models/fish/versions", files={"file": fish_model_file}).raise_for_status()
    job = service.run("detect", "fish", "fish")
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(job_id=job["id"]))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", PHASES, "--max-examples", EXAMPLES, "--seed", "0"]
    for selection in ("--exclude-method", "--include-method"):  # deleting comes last
        run = subprocess.run([*command, selection, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
    assert '"level": "error"' not in service.log.read_text()


@pytest.mark.parametrize(
    ("route", "query"),
    [("detect", ""), ("detect", "search=parts&explain=true&min_confidence=0"), ("candidates", "")],
)
def test_replies_to_a_real_image_are_as_described(server, fish_model, route, query):
    """Random bytes are never an image, so the run above sees only these routes' refusals."""
    (image,) = fish_files([50], marked=False).values()
    reply = server.client.post(f"/v1/models/{fish_model}/{route}?{query}", content=image).raise_for_status()
    description = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())
    description[f"/v1/models/{{ref}}/{route}"]["POST"].validate_response(reply)
