import pytest

from benchmarks.service import edition


def detect(server, ref, image):
    return server.client.post(f"/v1/models/{ref}/detect", content=image)


def test_a_model_describes_itself(server, fish_model):
    model = server.client.get(f"/v1/models/{fish_model}@1").json()
    assert (model["kind"], model["dataset"], model["features"]) == ("landmarks", "fish", "gradient")
    assert model["options"]["seed"] == 0
    assert len(model["data_digest"]) == 64
    assert model["report"] == server.job(model["job"])["result"]["report"]
    assert fish_model in [listed["name"] for listed in server.client.get("/v1/models").json()]


def test_an_imported_copy_is_the_same_model(server, fish_model_file, new_fish):
    reply = server.client.post("/v1/models/pêche/versions", files={"file": fish_model_file})
    assert reply.status_code == 201
    assert server.client.get(f"{reply.headers['Location']}/file").content == fish_model_file
    copy, original = (detect(server, ref, new_fish[0]).json()["objects"] for ref in ("pêche", "fish@1"))
    assert copy == original


def test_promotion_rollback_and_deletion_need_no_restart(server, fish_model_file, new_fish):
    def served():
        return detect(server, "moving", new_fish[0]).json()["version"]

    def promote(version):
        return server.client.put("/v1/models/moving/aliases/production", json={"version": version})

    for version in (1, 2):
        assert server.import_model("moving", edition(fish_model_file, version)) == served() == version
    assert server.import_model("moving", edition(fish_model_file, 1)) == 1
    assert promote(1).json()["aliases"] == {"production": 1}
    assert server.import_model("moving", fish_model_file) == 3
    assert promote(9).status_code == 404
    assert served() == 1
    assert server.client.delete("/v1/models/moving@1").status_code == 409
    assert server.client.delete("/v1/models/moving").status_code == 422
    assert server.client.delete("/v1/models/moving@3").status_code == 204
    assert detect(server, "moving@3", new_fish[0]).status_code == 404
    assert server.client.delete("/v1/models/moving/aliases/production").status_code == 204
    assert served() == 2
    assert server.import_model("moving", fish_model_file) == 4


@pytest.mark.parametrize("ref", ["nobody", "fish@99", "fish@staging", "%2e%2e"])
def test_an_unknown_reference_is_404(server, fish_model, new_fish, ref):
    assert server.client.get(f"/v1/models/{ref}").status_code == 404
    assert detect(server, ref, new_fish[0]).status_code == 404


SPOILS = {
    "cut": ("bad_model", lambda content: content[:-1000]),
    "empty": ("bad_model", lambda content: b""),
    "flipped": ("bad_model", lambda content: content[:-99] + bytes([content[-99] ^ 1]) + content[-98:]),
    "newer": ("newer_format", lambda content: content.replace(b"landmarkd model ", b"landmarkd model 9", 1)),
}


@pytest.mark.parametrize("name", SPOILS)
def test_a_spoilt_file_is_refused_by_name_and_the_others_serve(server, fish_model_file, new_fish, name):
    (code, spoil), image = SPOILS[name], new_fish[0]
    refusal = server.client.post(f"/v1/models/{name}/versions", files={"file": ("x", spoil(fish_model_file))})
    assert (refusal.status_code, refusal.json()["code"]) == (422, code)
    assert server.client.get(f"/v1/models/{name}").status_code == 404

    for number in range(2):
        server.import_model(name, edition(fish_model_file, number))
    assert detect(server, name, image).status_code == 200  # now in the cache
    (server.data_dir / f"models/{name}/2.landmarkd").write_bytes(spoil(fish_model_file))
    for refusal in (
        detect(server, name, image),
        server.client.get(f"/v1/models/{name}"),
        server.client.get(f"/v1/models/{name}/file"),
        server.client.post("/v1/jobs", json={"kind": "detect", "dataset": "fish", "model": name}),
    ):
        assert (refusal.status_code, refusal.json()["code"]) == (422, code)
        assert f"{name}@2" in refusal.json()["detail"]
    assert detect(server, f"{name}@1", image).status_code == 200
    assert server.client.get("/v1/models").status_code == 200
    assert server.client.delete(f"/v1/models/{name}@2").status_code == 204
