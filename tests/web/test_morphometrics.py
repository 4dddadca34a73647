"""From unmarked photos to geomorph, in the page alone."""

import csv
import io
import re
import zipfile

import numpy as np
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.samples import fish_examples, fish_files
from benchmarks.service import wait_until
from tests.app.test_rulers import photo
from tests.web.driving import (
    button,
    choose_files,
    drag,
    drop_files,
    expect_labels,
    go_to,
    put,
    screen_of,
    stored_points,
)

FIXED = ("snout", "eye", "tail_base", "tail_fork")
ON_THE_BACK = 6


def fish(seed):
    """Its image's name, and its points by name."""
    (example,) = fish_examples([seed])
    return example.name, dict(zip(NAMES, example.objects[0], strict=True))


def define_curve(page, name, points, start="No landmark", end="No landmark", closed=False):
    button(page, "Curves").click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Points", exact=True).fill(str(points))
    page.get_by_label("From", exact=True).select_option(label=start)
    page.get_by_label("To", exact=True).select_option(label=end)
    page.get_by_label("Closed").set_checked(closed)
    button(page, "Save").click()
    expect(page.get_by_role("list", name="Landmarks")).to_contain_text(name)


def mark_fish(page, seed, slip=0):
    image, points = fish(seed)
    points = dict(zip(NAMES, np.random.default_rng(seed).normal(list(points.values()), slip), strict=True))
    place = screen_of(page, image)
    for name in FIXED:
        expect(page.locator(".banner")).to_have_text(f"Click {name}")
        page.mouse.click(*place(points[name]))
    expect(page.locator(".banner")).to_have_text("Click along back, from snout")
    page.mouse.click(*place(points["dorsal_base"]))
    button(page, "Finish curve").click()
    expect_labels(page, "Saved")


def geomorph_zip(page):
    button(page, "Download").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="geomorph").click()
    with zipfile.ZipFile(io.BytesIO(started.value.path().read_bytes())) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def spacing(path):
    """The shortest step over the longest."""
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    return steps.min() / steps.max()


def test_from_unmarked_fish_with_a_ruler_and_a_curve_to_geomorph(start_server, visit, set_name):
    marked, more = range(5), range(5, 7)
    photos = {fish(seed)[0]: photo(seed) for seed in (*marked, *more)}
    page = visit(server := start_server())
    page.get_by_label("Name of the data set").fill(set_name)
    choose_files(page, "Add files", {name: content for name, (content, *_) in photos.items()})
    page.get_by_role("link", name="Start marking").click()
    page.get_by_label("Landmark names").fill("\n".join(FIXED))
    button(page, "Start marking").click()
    define_curve(page, "back", ON_THE_BACK, "snout", "tail_base")
    for seed in marked:
        mark_fish(page, seed)
        button(page, "Next").click()
    page.get_by_role("button", name="fish-000.jpg").click()
    button(page, "Mark again").click()
    for seed in marked:  # a second round, in which the first is never shown
        mark_fish(page, seed, slip=1.5)
        button(page, "Next").click()

    go_to(page, "Measure")
    for name, (_, _, ticks) in list(photos.items())[:3]:
        page.get_by_role("button", name=name).click()
        place = screen_of(page, name)
        button(page, "Two points").click()
        for tick in ticks[[0, 30]]:
            page.mouse.click(*place(tick))
        page.get_by_label("Distance").fill("30")
        button(page, "Save").click()
        expect(page.get_by_role("region", name="Scale")).to_contain_text("set for this image")

    go_to(page, "Train")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Features").select_option("gradient")
    button(page, "Train").click()
    expect(page.get_by_text("The ruler was found in 3 of 3")).to_be_visible()
    repeats = server.client.get(f"/v1/models/{set_name}").json()["report"]["repeats"]
    assert (repeats["specimens"], repeats["markings"]) == (5, 10) and 1 < repeats["person"]["mean"][
        "pixels"
    ] < 3
    expect(page.get_by_role("row", name="Model to person")).to_contain_text(
        f"{repeats['model']['mean']['pixels']:.2f} px"
    )
    expect(page.get_by_role("region", name="Repeatability")).to_contain_text(
        f"{repeats['anova']['repeatability']:.3f}"
    )
    go_to(page, "Review")
    button(page, "Run the batch").click()
    page.get_by_role("link", name="Shapes of these results").click()
    expect(page.get_by_text("7 objects · 10 landmarks")).to_be_visible()
    table = "photo,lake\n" + "".join(f"fish-{n:03},{'North' if n % 2 else 'South'}\n" for n in range(7))
    drop_files(page, {"lakes.csv": table.encode()})
    expect(page.get_by_role("list", name="Colours")).to_have_text("South4North3")
    with page.expect_response(re.compile("/shapes.*slide=true")):
        page.get_by_label("Semilandmarks").select_option(label="Slide by bending energy")
    expect(page.locator(".shape-end .mesh")).to_have_count(4)

    files = geomorph_zip(page)
    rows = list(csv.DictReader(files["specimens.csv"].splitlines()))
    assert [row["lake"] for row in rows[:4]] == ["South", "South", "North", "North"]
    assert " ".join(f"{row['specimen']}.{row['replicate']}" for row in rows[6:]) == "4.1 4.2 5.1 5.2 6.1 7.1"
    assert "slide <- TRUE" in files["load.R"]
    assert files["sliders.csv"].splitlines()[1::5] == ["1,5,6", "9,10,3"]
    assert files["landmarks.tps"].count(f"CURVES=1\nPOINTS={ON_THE_BACK}\n") == 12
    scales = [float(each) for each in re.findall(r"SCALE=(.*)", files["landmarks.tps"])]
    truths = np.repeat([per_pixel for _, per_pixel, _ in photos.values()], [2] * 5 + [1] * 2)
    np.testing.assert_allclose(scales[:6], truths[:6], rtol=0.02)  # clicked
    np.testing.assert_allclose(scales[6:], truths[6:], rtol=0.005)  # read by the model
    shapes = np.loadtxt(line for line in files["landmarks.tps"].splitlines() if "=" not in line)
    for points in shapes.reshape(12, -1, 2):  # the last two are the model's
        assert spacing(points[[0, *range(4, 10), 2]]) > 0.99
    summary = server.client.get(f"/v1/models/{set_name}").json()["report"]["summary"]
    assert any("to the labelled curve" in line for line in summary)

    # Another set takes the curve from the model, with the first result that is accepted.
    server.upload(other := f"{set_name}-more", fish_files([20], marked=False))
    server.run("detect", other, set_name)
    page = visit(server, f"review?set={other}")
    expect(page.locator(".viewer .curve")).to_have_count(1)
    button(page, "Accept").click()
    (curve,) = wait_until(lambda: server.client.get(f"/v1/datasets/{other}").json()["curves"])
    assert (curve["name"], curve["start"], len(curve["points"])) == ("back", "snout", ON_THE_BACK)


def test_the_geomorph_zip_has_the_choices_of_the_view(server, visit, set_name):
    server.upload(set_name, fish_files(range(6)))
    image, points = fish(2)
    put(server, set_name, f"labels?image={image}", objects=[[[400 - x, y] for x, y in points.values()]])
    page = visit(server, f"shapes?set={set_name}")
    note = page.get_by_text("Reflected to face like the others: 1 object.")
    for choice, mirrored in (("Reflect the rarer hand", [image]), ("Reflect none", [])):
        page.get_by_label("Mirror images").select_option(label=choice)
        expect(note).to_have_count(len(mirrored))
        files = geomorph_zip(page)
        rows = csv.DictReader(files["specimens.csv"].splitlines())
        assert [row["image"] for row in rows if row["mirrored"] == "1"] == mirrored
        assert "slide <- FALSE" in files["load.R"]


def test_an_outline_is_drawn_corrected_and_undone_by_its_handles(server, edit, set_name):
    page, saved = edit(objects=[[[20, 20], [40, 20], [60, 20]]])
    define_curve(page, "rim", 16, closed=True)
    place, angles = screen_of(page, "fish-000.jpg"), np.arange(8) * np.pi / 4

    def radii():
        return np.linalg.norm(saved()[0, 3:] - (240, 180), axis=1)

    for angle in angles:
        page.mouse.click(*place((240 + 100 * np.cos(angle), 180 + 100 * np.sin(angle))))
    page.keyboard.press("Enter")
    assert np.abs(radii() - 100).max() < 2.5
    expect(page.locator(".viewer .handle")).to_have_count(8)

    page.reload()
    expect(page.locator(".viewer .curve")).to_have_count(1)
    assert page.locator(".viewer .handle").count() < 12
    drawn = saved()
    drag(page, place((140, 180)), place((110, 180)))
    assert radii().max() > 125 and abs(radii()[0] - 100) < 1
    assert spacing(saved()[0, 3:]) > 0.9
    page.keyboard.press("Control+z")
    assert (saved() == drawn).all()


def test_an_exchanged_pair_is_mended_from_the_outliers_and_no_longer_accused(server, visit, set_name):
    server.upload(set_name, fish_files(range(10)))
    image, points = fish(6)
    exchanged = points | {"snout": points["tail_fork"], "tail_fork": points["snout"]}
    put(server, set_name, f"labels?image={image}", objects=[[each.tolist() for each in exchanged.values()]])
    page = visit(server, f"shapes?set={set_name}")
    expect(page.get_by_text("exchanged?")).to_be_visible()
    page.get_by_role("link", name=f"Open {image} in the editor").click()
    expect(page.locator(".viewer .point.doubtful")).to_have_count(2)
    button(page, "Exchange the two").click()
    expect_labels(page, "Saved")
    expect(page.get_by_text("changed places")).to_have_count(0)
    np.testing.assert_allclose(stored_points(server, set_name, image)[0], list(points.values()), atol=0.01)
    go_to(page, "Shapes")
    expect(page.get_by_text("10 objects")).to_be_visible()
    expect(page.get_by_text("exchanged?")).to_have_count(0)
    choose_files(
        page,
        "Specimen table",
        {"t.csv": b"image,mass\n" + b"".join(b"fish-%03d.jpg,%d\n" % (n, 3 * n) for n in range(10))},
    )
    page.get_by_label("Colour", exact=True).select_option("mass")
    expect(page.get_by_role("list", name="Colours").get_by_role("listitem").last).to_contain_text("24 to 27")
