"""The examples in the docstrings of `models` run, and give what they show."""

import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WITH_EXAMPLES = [path for path in sorted(ROOT.glob("models/**/*.py")) if ">>> " in path.read_text("utf-8")]


@pytest.mark.parametrize("name", [".".join(p.relative_to(ROOT).with_suffix("").parts) for p in WITH_EXAMPLES])
def test_an_example_gives_what_it_shows(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted and not results.failed
