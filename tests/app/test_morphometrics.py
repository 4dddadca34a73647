"""Curves, rulers and the specimen table, from an upload to what geomorph gets."""

import csv
import io
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from benchmarks.service import LANDMARKD
from tests.store.sets import HEIGHT, pictures

SHAPES = """<shapes type=list>
<landmarks.pixel type=matrix rownames=TRUE colnames=FALSE nrow=3 ncol=2 as.numeric=TRUE >
snout\t2\t5
tail\t32\t5
belly\t15\t{}
</landmarks.pixel>
<curves.pixel type=list>
<back type=matrix rownames=FALSE colnames=FALSE nrow=2 ncol=2 as.numeric=TRUE >
2\t5
32\t5
</back>
</curves.pixel>
</shapes>"""
TRACED = "LM=2\n1 2\n30 2\nCURVES=1\nPOINTS=3\n5 9\n15 12\n25 9\nID=a\nIMAGE=a.png\n"
# What load.R needs of geomorph, which is not packaged for the systems that the tests run on.
STAND_IN = """
library <- function(...) NULL
readland.tps <- function(file, specID, readcurves) {
  lines <- scan(file, "", sep = "\\t", quiet = TRUE)
  points <- as.matrix(read.table(text = lines[!grepl("=", lines)]))
  count <- sum(startsWith(lines, "LM="))
  aperm(array(t(points), c(2, nrow(points) / count, count)), c(2, 1, 3))
}
gpagen <- function(A, curves, ProcD, print.progress) list(coords = A, curves = curves)
source("load.R")
cat(dim(gpa$coords), dim(gpa$curves), levels(specimens$sex), gpa$coords["back_01", "x", "it's b"])
"""


class Set:
    def __init__(self, server, name):
        self.server, self.name, self.base = server, name, f"/v1/datasets/{name}"

    def add(self, files, **options):
        parts = [("files", each) for each in files.items()]
        return self.server.client.post(f"{self.base}/files", files=parts, params=options)

    def put(self, route, content=None, **body):
        return self.server.client.put(f"{self.base}/{route}", content=content, json=body or None)

    def get(self, route="", **query):
        return self.server.client.get(f"{self.base}/{route}".rstrip("/"), params=query).raise_for_status()

    def undo(self, reply):
        self.server.client.post(f"{self.base}/changes/{reply.json()['change']}/undo").raise_for_status()

    def points(self, image):
        labels = self.get("labels", image=image).json()
        return dict(zip(labels["landmarks"], labels["objects"][0], strict=True))

    def tps(self):
        return self.get("annotations", format="tps").text


@pytest.fixture
def empty(server, request):
    return Set(server, f"shapes-{abs(hash(request.node.nodeid))}")


@pytest.fixture
def fish(empty):
    names = ("a", "it's b", "c")
    shapes = {f"{name}.txt": SHAPES.format(20 + n).encode() for n, name in enumerate(names)}
    empty.add(pictures(*(f"{name}.png" for name in names)) | shapes, semilandmarks=2).raise_for_status()
    return empty


def test_a_stereomorph_curve_runs_between_its_landmarks_and_keeps_its_number(fish):
    back = {
        "name": "back",
        "points": ["back_01", "back_02"],
        "start": "snout",
        "end": "tail",
        "closed": False,
    }
    assert fish.get().json()["curves"] == [back]
    assert "LM=3\n2 24\n32 24\n15 9\nCURVES=1\nPOINTS=2\n12 24\n22 24\nID=a\n" in fish.tps()
    later = pictures("d.png") | {"d.txt": SHAPES.format(25).encode()}
    assert "has 2 points" in fish.add(later, semilandmarks=5).json()["detail"]
    assert fish.add(later).json()["curves"] == [back]
    assert fish.points("d.png")["back_02"] == [22, 5]


def test_a_landmark_that_is_added_goes_before_the_curves_and_comes_back_to_its_place(empty):
    names = empty.add(pictures("a.png") | {"a.tps": TRACED.encode()}).json()["landmarks"]
    empty.put("landmarks", landmarks=[*names, "eye"]).raise_for_status()
    points = empty.points("a.png") | {"eye": [7, 7]}
    empty.put("labels?image=a.png", objects=[list(points.values())]).raise_for_status()
    written = empty.tps()
    assert written == TRACED.replace("LM=2", "LM=3").replace("CURVES", f"7 {HEIGHT - 8}\nCURVES")
    empty.add(pictures("b.png") | {"b.tps": written.replace("=a", "=b").encode()}).raise_for_status()
    assert empty.points("b.png") == points


def test_names_alone_give_a_set_of_an_earlier_release_its_curves(empty):
    empty.add(pictures("a.png")).raise_for_status()
    names = ["lm01", "curve1_01", "curve1_02", "curve1_03", "eye"]
    empty.put("landmarks", landmarks=names)
    renamed = empty.put("landmarks", landmarks=["lm01", "tip", *names[2:]]).json()
    assert [each["points"] for each in renamed["curves"]] == [["tip", "curve1_02", "curve1_03"]]
    freed = empty.server.client.delete(f"{empty.base}/curves?curve=curve1&keep_points=true").json()
    assert (freed["curves"], freed["landmarks"]) == ([], renamed["landmarks"])
    joined = empty.put("curves?curve=rim", points=["eye", "tip"], start="lm01").json()
    assert (joined["curves"][0]["points"], joined["landmarks"]) == (["eye", "tip"], renamed["landmarks"])
    assert empty.put("curves?curve=rim", points=["eye", "tip", "fin"]).json()["code"] == "bad_curve"


def test_another_number_of_points_is_spaced_along_the_same_line_and_can_be_undone(fish):
    before = fish.points("a.png")
    change = fish.put("curves?curve=back", points=5, start="snout", end="tail", name="spine")
    assert [fish.points("a.png")[f"spine_0{n}"] for n in (1, 3, 5)] == [[7, 5], [17, 5], [27, 5]]
    fish.undo(change)
    assert fish.points("a.png") == before
    assert [each["name"] for each in fish.get().json()["curves"]] == ["back"]
    assert fish.put("curves?curve=rim", start="back_01").json()["code"] == "bad_curve"
    assert fish.server.client.delete(f"{fish.base}/curves?curve=back").json()["code"] == "landmark_in_use"
    fish.undo(fish.server.client.delete(f"{fish.base}/curves?curve=back&discard=true"))
    assert fish.points("a.png") == before


def test_a_ruler_gives_a_tps_file_its_scale_and_none_of_its_points(empty):
    table = "image,zero_x,zero_y,p_x,p_y,ten_x,ten_y,q_x,q_y\na.png,0,1,5,9,20,1,15,9\n"
    empty.add(pictures("a.png") | {"t.csv": table.encode()}).raise_for_status()
    empty.put("measurements", unit="mm", ruler={"landmarks": ["zero", "ten"], "length": 10})
    assert empty.tps().startswith("LM=2\n5 20\n15 20\nID=a\nIMAGE=a.png\nSCALE=0.5\n")
    assert "zero_x" in empty.get("annotations", format="csv").text
    empty.add({"mended.tps": empty.tps().replace("15 20", "16 20").encode()}).raise_for_status()
    assert empty.points("a.png") == {"zero": [0, 1], "p": [5, 9], "ten": [20, 1], "q": [16, 9]}


def test_the_specimen_table_is_joined_by_whichever_column_names_the_images(fish):
    table = "age;File;sex\r\n-1;C:\\photos\\A.JPG;f\r\n1.202,5;it's b;=m\r\n3;later;f\r\n"
    reply = fish.put("specimens", table.encode("utf-16"))
    assert (reply.json()["without_row"], reply.json()["unused_rows"]) == (["c.png"], ["later"])
    assert fish.get("shapes", slide=True).json()["columns"] == {
        "age": ["-1", "", "1202.5"],
        "sex": ["f", "", "=m"],
    }
    rows = csv.DictReader(fish.get("shapes", format="csv").text.splitlines())
    assert [(row["age"], row["sex"]) for row in rows] == [("-1", "f"), ("", ""), ("1202.5", "'=m")]
    for bad, cause in (
        ("x,y\n1,2", "No column"),
        ("id,sex\na,f\na,m", "two different rows"),
        ("a", "titles"),
    ):
        assert cause in fish.put("specimens", bad).json()["detail"]
    fish.undo(reply)
    assert fish.get("shapes").json()["columns"] == {}


@pytest.mark.parametrize(
    ("header", "titles"),
    [
        ("id,sex,length,mass\n-,-,mm,g", ["sex", "length mm", "mass g"]),
        ("id,sex,length,mass\n(photo),(f/m),(mm),(g)", ["sex (f/m)", "length (mm)", "mass (g)"]),
        ("id,,Body,\n,sex,length,mass", ["sex", "length", "mass"]),
        (",Animal,Fin,Tail\nid,sex,length,length", ["Animal sex", "Fin length", "Tail length"]),
        ("id,sex,Fin,\n,,length,rays\n,,mm,", ["sex", "Fin length mm", "rays"]),
        ("Study:,Lake fish\nid,sex,length,mass", ["sex", "length", "mass"]),
        ("id,sex,length,mass\nlater,f,broken,NA", ["sex", "length", "mass"]),
    ],
)
def test_a_specimen_table_may_have_several_rows_of_titles(fish, header, titles):
    reply = fish.put("specimens", f"{header}\na,f,1,2\nc,m,3,4\n").json()
    assert (reply["columns"], reply["unused_rows"]) == (titles, ["later"] * ("later" in header))
    assert [cells[:2] for cells in fish.get("shapes").json()["columns"].values()] == [
        ["f", "m"],
        ["1", "3"],
        ["2", "4"],
    ]


def mirrored_in(text, key):
    return sorted({row[key] for row in csv.DictReader(text.splitlines()) if row["mirrored"] == "1"})


@pytest.mark.parametrize(("reflect", "expected"), [(None, []), (True, ["c.png"]), (False, [])])
def test_the_geomorph_zip_reflects_the_specimens_that_shapes_does(empty, server, tmp_path, reflect, expected):
    """The one that faces the other way has most of the markings."""
    empty.add(pictures("a.png", "b.png", "c.png"))
    empty.put("landmarks", landmarks=["p", "q", "r"])
    for image, (y, markings) in {"a.png": (20, 1), "b.png": (22, 1), "c.png": (2, 3)}.items():
        objects = [[[2 + n / 10, 12], [32, 12], [15, y]] for n in range(markings)]
        empty.put(f"labels?image={image}", objects=objects).raise_for_status()
    query, options = (
        ({}, []) if reflect is None else ({"reflect": reflect}, [f"--{'no-' * (not reflect)}reflect"])
    )
    assert mirrored_in(empty.get("shapes", format="csv", **query).text, "image") == expected
    command = ["datasets", "export", empty.name, "--format", "geomorph", "-o", tmp_path / "out.zip", *options]
    subprocess.run([*LANDMARKD, *command, "--url", server.url], check=True)
    assert mirrored_in(zipfile.Path(tmp_path / "out.zip", "specimens.csv").read_text(), "image") == expected


@pytest.mark.skipif(not shutil.which("Rscript"), reason="there is no Rscript on PATH")
@pytest.mark.parametrize(("slide", "sliders"), [(True, " 1 3 3 4 4 2"), (False, "")])
def test_r_leaves_out_the_landmarks_that_shapes_does_and_slides_if_asked(fish, tmp_path, slide, sliders):
    for image in ("a.png", "c.png"):
        fish.put(f"labels?image={image}", objects=[[[2, 5], [32, 5], None, [12, 9], [22, 8]]])
    assert fish.get("shapes").json()["landmarks_left_out"] == ["belly"]
    reply = fish.get("annotations", format="geomorph", slide=slide)
    zipfile.ZipFile(io.BytesIO(reply.content)).extractall(tmp_path)
    (tmp_path / "test.R").write_text(STAND_IN + 'cat("\\n"); cat(dim(gpa$coords), gpa$curves)')
    run = subprocess.run(["Rscript", "test.R"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.stdout.splitlines()[-1].strip() == f"4 2 3{sliders}", run.stderr
    assert "most specimens: belly" in run.stderr


def test_the_geomorph_zip_loads_in_r(fish, tmp_path):
    fish.add(pictures("unmarked.png"))
    fish.put("labels?image=c.png", objects=[[[2, 5], [32, 5], None, [12, 5], [22, 5]]])
    fish.put("specimens", "id,sex,id2\na,f,-1\nit's b,m,=1\nc,x,")
    zipfile.ZipFile(io.BytesIO(fish.get("annotations", format="geomorph").content)).extractall(tmp_path)
    assert (tmp_path / "sliders.csv").read_text() == "before,slide,after\n1,4,5\n4,5,2\n"
    rows = list(csv.DictReader((tmp_path / "specimens.csv").read_text().splitlines()))
    assert [(row["id"], row["id2"]) for row in rows] == [("a", "-1"), ("c", ""), ("it's b", "'=1")]
    if not shutil.which("Rscript"):
        pytest.skip("there is no Rscript on PATH")
    (tmp_path / "test.R").write_text(STAND_IN)
    run = subprocess.run(["Rscript", "test.R"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.stdout == "5 2 2 2 3 f m 12", run.stderr
    assert "missing point: c" in run.stderr


@pytest.mark.skipif(not shutil.which("Rscript"), reason="there is no Rscript on PATH")
def test_in_r_a_specimen_is_the_mean_of_its_repeats(fish, tmp_path):
    first = np.array(list(fish.points("it's b.png").values()))
    fish.put("labels?image=it's b.png", objects=[first.tolist(), (first + 0.5).tolist()])
    zipfile.ZipFile(io.BytesIO(fish.get("annotations", format="geomorph").content)).extractall(tmp_path)
    (tmp_path / "test.R").write_text(STAND_IN + 'cat("", dim(repeats$gpa$coords)[3], specimens$id)')
    run = subprocess.run(["Rscript", "test.R"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.stdout.split()[:3] == ["5", "2", "3"], run.stderr
    assert run.stdout.endswith("12.25 4 a c it's b")


def test_an_outlier_names_its_exchanged_pair_until_that_is_mended(empty):
    rng = np.random.default_rng(0)
    shapes = np.array([(3, 9), (12, 3), (35, 6), (30, 20), (20, 17), (8, 26)]) + rng.uniform(0, 1, (12, 6, 2))
    records = [
        "LM=6\n" + "".join(f"{x} {y}\n" for x, y in shape) + f"IMAGE={n}.png\n"
        for n, shape in enumerate(shapes.round(2))
    ]
    empty.add(pictures(*(f"{n}.png" for n in range(12))) | {"t.tps": "".join(records).encode()})
    right = empty.points("4.png")
    empty.put(
        "labels?image=4.png", objects=[[*(right | {"lm01": right["lm03"], "lm03": right["lm01"]}).values()]]
    )
    overview = empty.get("shapes").json()
    worst = overview["outliers"][0]
    assert (overview["mirrored"], overview["images"][worst["index"]]) == (0, "4.png")
    assert {worst["landmark"], worst["exchanged_with"]} == {"lm01", "lm03"}
    assert worst["points"][0] == right[worst["exchanged_with"]]
    empty.put("labels?image=4.png", objects=[[*right.values()]])
    assert not any(each["exchanged_with"] for each in empty.get("shapes").json()["outliers"])
