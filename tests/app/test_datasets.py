"""Data sets, batches and corrections over HTTP."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from store.formats.predictions import RESULTS_MARK
from tests.store.sets import picture, pictures, zipped
from worker.batch import CHUNK


def points_of(found):
    return np.array([(point["x"], point["y"]) for point in found["landmarks"]])


def test_a_set_is_listed_shown_edited_exported_and_deleted(server):
    client, base, image = server.client, "/v1/datasets/tour", {"image": "w/a & é.png"}
    files = pictures("w/a & é.png", "w/b.png") | {"t.csv": "image,p_x,p_y\nb.png,1,2".encode("utf-16")}
    summary = server.upload("tour", {"all.zip": zipped(files)})
    assert (summary["images"], summary["annotated"], summary["landmarks"]) == (2, 1, ["p"])
    assert client.get(base).json() in client.get("/v1/datasets").json()
    unlabelled = client.get(f"{base}/images", params={"annotated": False}).json()
    assert [item["name"] for item in unlabelled["items"]] == [image["image"]]

    thumbnail = client.get(f"{base}/image", params=image | {"size": 20})
    assert Image.open(io.BytesIO(thumbnail.content)).size == (20, 15)
    cached = {"If-None-Match": thumbnail.headers["etag"]}
    assert client.get(f"{base}/image", params=image | {"size": 20}, headers=cached).status_code == 304
    assert client.get(f"{base}/image", params=image | {"original": True}).content == files[image["image"]]

    assert client.put(f"{base}/labels", params=image, json={"objects": [[[3, 4], [5, 6]]]}).status_code == 422
    assert client.put(f"{base}/labels", params=image, json={"objects": []}).json()["cleared"]
    assert not client.delete(f"{base}/labels", params=image).json()["cleared"]
    assert client.put(f"{base}/labels", params=image, json={"objects": [[[3, 4]]]}).is_success
    assert client.delete(f"{base}/image", params={"image": "w/b.png"}).status_code == 204
    assert client.get(f"{base}/annotations").text == "image,group,p_x,p_y\na & é.png,,3.0,4.0\n"
    assert client.delete(base).status_code == 204
    assert client.get(base).json()["code"] == "unknown_dataset"


def test_more_files_than_a_form_usually_takes(server):
    assert server.upload("many", {f"{n}.png": picture() for n in range(1001)})["images"] == 1001
    page = server.client.get("/v1/datasets/many/images", params={"offset": 1000}).json()
    assert (page["total"], [item["name"] for item in page["items"]]) == (1001, ["1000.png"])


def test_upload_options_are_read_from_the_query_and_a_misspelled_one_is_refused(server):
    files = pictures("p/a.png") | {"p/t.csv": "image,group,p_x,p_y,confidence\na.png,,1,2,0.5"}

    def send(query):
        parts = [("files", each) for each in files.items()]
        return server.client.post(f"/v1/datasets/options/files?{query}", files=parts).json()

    assert "Did you mean ignore_exif?" in send("ignore_exf=true")["detail"]
    assert send("landmark_order=1")["annotated"] == 0
    assert send("take=other.csv&take=p/t.csv&landmark_order=present")["annotated"] == 1


def test_a_wide_table_takes_its_y_axis_from_the_query_or_a_field(server):
    files = [("files", ("a.png", picture())), ("files", ("t.csv", b"id,X1,Y1\na.png,1,2"))]
    address = "/v1/datasets/wide/files"
    assert server.client.post(address, files=files).json()["code"] == "y_axis_needed"
    for request, y in (({"params": {"y_axis": "up"}}, 27), ({"data": {"y_axis": "down"}}, 2)):
        assert server.client.post(address, files=files, **request).is_success
        assert server.client.get("/v1/datasets/wide/labels?image=a.png").json()["objects"] == [[[1, y]]]


PART = b'--b\r\nContent-Disposition: form-data; name="%s"; filename="a.png"\r\n\r\n'


@pytest.mark.parametrize(
    "body",
    [
        PART % b"files" + picture(),
        PART % b"photo" + picture() + b"\r\n--b--\r\n",
        b"rubbish",
        b"--b--\r\n",
        b"",
    ],
    ids=["cut short", "wrong field", "no parts", "no files", "empty"],
)
def test_a_broken_body_stores_nothing(server, body):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert server.client.post("/v1/datasets/broken/files", content=body, headers=headers).status_code == 422
    assert server.client.get("/v1/datasets/broken").status_code == 404


def test_simultaneous_uploads_all_land(server):
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda n: server.upload("crowd", pictures(f"{n}.png")), range(12)))
    assert server.client.get("/v1/datasets/crowd").json()["images"] == 12


def test_a_batch_reports_a_damaged_image_and_lists_the_least_confident_first(server, fish_model):
    (fish,) = fish_files([50], marked=False).values()
    Image.new("L", (200, 150), 128).save(blank := io.BytesIO(), "PNG")
    files = {f"{n:02}.jpg": fish for n in range(CHUNK + 1)} | {"x.png": blank.getvalue(), "y.jpg": fish[:999]}
    parts = [("files", file) for file in files.items()]
    assert server.client.post("/v1/datasets/batch/files?keep_damaged=true", files=parts).is_success
    job_id = server.submit("detect", "batch", fish_model)
    server.client.delete("/v1/datasets/batch")  # the job keeps its data

    result = server.wait_for_job(job_id)["result"]
    assert (result["images"], result["found"], result["failed"]) == (CHUNK + 3, CHUNK + 1, 1)
    assert result["failures"][0]["error"].startswith("y.jpg is damaged")
    page = server.client.get(f"/v1/jobs/{job_id}/results", params={"limit": 3}).json()
    assert [item["image"] for item in page["items"]] == ["x.png", "y.jpg", "00.jpg"]
    alone = server.client.post(f"/v1/models/{fish_model}/detect", content=fish).json()["objects"]
    assert page["items"][2]["objects"] == alone

    _, *rows = csv.reader(io.StringIO(server.client.get(f"/v1/jobs/{job_id}/results?format=csv").text))
    assert [row[0] for row in rows] == list(files)
    assert (
        np.array(rows[CHUNK][2 : 2 + 2 * len(NAMES)], float).tolist() == points_of(alone[0]).ravel().tolist()
    )
    assert not any(rows[-1][1:] + rows[-2][1:])


def saved_as_a_camera_might(seed):
    """The file's name and bytes. Each seed has another kind of file."""
    rgb = Image.fromarray(draw_fish(seed).image[..., ::-1])
    grey = np.asarray(rgb.convert("L"))
    (exif := Image.Exif())[0x0112] = 6
    extension, image, options = [
        ("jpg", rgb.transpose(Image.Transpose.ROTATE_90), {"exif": exif}),
        ("jpg", rgb.convert("CMYK"), {}),
        ("png", Image.fromarray(grey.astype(np.uint16) * 16), {}),
        ("tif", Image.fromarray(grey.astype(np.float32) / 255), {}),
        ("webp", rgb.convert("RGBA"), {}),
        ("bmp", rgb.quantize(), {}),
        ("pgm", rgb.convert("L"), {}),
    ][seed]
    image.save(file := io.BytesIO(), Image.registered_extensions()[f".{extension}"], **options)
    return f"{seed}.{extension}", file.getvalue()


def test_predictions_on_mixed_pictures_become_labels_for_a_new_version(server, fish_model, fish_model_file):
    client = server.client
    client.post("/v1/models/corrected/versions", files={"file": fish_model_file}).raise_for_status()
    first_version = client.get("/v1/models/corrected@1/file").content
    server.upload("mixed", dict(map(saved_as_a_camera_might, range(7))))
    results = f"/v1/jobs/{server.run('detect', 'mixed', 'corrected')['id']}/results"
    for seed, item in enumerate(client.get(results, params={"order": "name"}).json()["items"]):
        truth = draw_fish(seed).points
        assert np.linalg.norm(points_of(item["objects"][0]) - truth, axis=1).mean() < 6, item["image"]
        labels = {"objects": [truth.tolist()], "landmarks": NAMES}
        client.put(
            "/v1/datasets/mixed/labels", params={"image": item["image"]}, json=labels
        ).raise_for_status()

    corrected = client.get(results, params={"format": "tps", "corrected": True}).text
    labels = client.get("/v1/datasets/mixed/annotations?format=tps").text
    assert corrected.replace(f"COMMENT={RESULTS_MARK}\n", "") == labels
    assert corrected != client.get(results, params={"format": "tps"}).text
    trained = server.train("mixed", "corrected")["result"]
    assert (trained["version"], trained["report"]["images"]) == (2, 7)
    assert client.get("/v1/models/corrected@1/file").content == first_version
