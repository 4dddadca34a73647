import json
import re

import pytest

from benchmarks.manual import fill_page
from benchmarks.run import PROJECT

PAGE = "README.md"


def test_a_table_goes_between_its_markers_or_fails(tmp_path):
    with pytest.raises(LookupError, match="nowhere"):
        fill_page(PAGE, {"headline": "a table", "nowhere": "another"}, tmp_path)
    with pytest.raises(LookupError, match="headline"):  # it would stay as it was, and look new
        fill_page(PAGE, {}, tmp_path)
    assert not (tmp_path / PAGE).exists()
    fill_page(PAGE, {"headline": "a table"}, tmp_path)
    assert "<!-- headline -->\na table\n<!-- end -->" in (tmp_path / PAGE).read_text()


def test_the_pages_show_the_stored_results():
    pytest.importorskip("dlib", reason="the benchmarks extra is not installed")
    from benchmarks.headline import headline
    from benchmarks.pages import PAGES

    results = {name: json.loads((PROJECT / f"benchmarks/results/{name}.json").read_text()) for name in PAGES}
    assert f"<!-- headline -->\n{headline(results)}\n" in (PROJECT / PAGE).read_text()
    for name, page in PAGES.items():
        text = (PROJECT / f"docs/benchmarks/{name}.md").read_text()
        shown = dict(re.findall(r"<!-- (\w+) -->\n(.*?)\n<!-- end -->", text, re.DOTALL))
        assert shown == page.tables(results[name]) | {"machine": shown["machine"]}
