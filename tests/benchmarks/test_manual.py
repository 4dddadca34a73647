import pytest

from benchmarks.manual import fill_page

PAGE = "benchmarks/service.md"


def test_a_table_goes_between_its_markers_or_fails(tmp_path):
    with pytest.raises(LookupError, match="nowhere"):
        fill_page(PAGE, {"soak": "a table", "nowhere": "another"}, tmp_path)
    assert not (tmp_path / PAGE).exists()
    fill_page(PAGE, {"soak": "a table"}, tmp_path)
    assert "<!-- soak -->\na table\n<!-- end -->" in (tmp_path / PAGE).read_text()
