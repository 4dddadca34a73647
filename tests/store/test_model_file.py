import hashlib
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from models.detection import DetectOptions
from runtime.errors import Invalid
from store.media.images import decode_image
from store.models.file import decode_model, encode_model, verify
from worker.rehearsal import check_import

QUICK = settings(max_examples=100, deadline=None, derandomize=True, database=None, phases=[Phase.generate])


def sealed(*parts):
    content = b"\n".join(parts)
    return content + hashlib.sha256(content).hexdigest().encode()


def places(node):
    """Each container of a JSON tree, with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def test_reading_and_writing_gives_the_same_bytes(fish_model_file):
    model, description = decode_model(fish_model_file, "It"), verify(fish_model_file, "It")
    assert encode_model(model, description) == fish_model_file


@QUICK
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_any_changed_or_missing_byte_is_refused_by_name(fish_model_file, share, cut):
    at = int(share**4 * len(fish_model_file))  # mostly in the text at the start
    rest = b"" if cut else bytes([fish_model_file[at] ^ 1]) + fish_model_file[at + 1 :]
    with pytest.raises(Invalid, match="The model fish@1"):
        decode_model(fish_model_file[:at] + rest, "The model fish@1")


@QUICK
@given(st.data())
def test_nonsense_under_a_valid_checksum_is_refused_or_runs(fish_model_file, new_fish, data):
    first, description, tree, arrays = fish_model_file[:-64].split(b"\n", 3)
    tree = json.loads(tree)
    spots = list(places(tree))
    node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    node[key] = data.draw(st.sampled_from([None, -1, 0, 1, 10**9, 1e300, "", [], {}, True]))
    with suppress(Invalid):
        content = sealed(first, description, json.dumps(tree).encode(), arrays)
        check_import(content, "It")
        image = decode_image(new_fish[0], 10**6)
        for found in decode_model(content, "It").detect(image, DetectOptions(min_confidence=0)):
            assert np.isfinite(found.points).all()


def test_a_newer_format_is_told_from_damage(fish_model_file):
    with pytest.raises(Invalid, match="Upgrade") as refusal:
        decode_model(fish_model_file.replace(b"model 3\n", b"model 99\n", 1), "It")
    assert refusal.value.code == "newer_format"


def test_deep_nesting_is_refused(fish_model_file):
    first, description, *_ = fish_model_file.split(b"\n", 2)
    with pytest.raises(Invalid):
        decode_model(sealed(first, description, b"[" * 100_000, b""), "It")
