import re
from pathlib import Path

from runtime.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_setting_is_documented():
    text = "".join(
        (ROOT / "docs" / page).read_text() for page in ("reference/configuration.md", "reference/limits.md")
    )
    listed = set(re.findall(r"^\| `LANDMARKD_(\w+)`", text, re.MULTILINE))
    assert listed == {name.upper() for name in Settings.model_fields} | {"DEMO"}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/\w+/([\w-]+\.md)\)", PAGES[0].read_text())) == {p.name for p in PAGES[1:]}
