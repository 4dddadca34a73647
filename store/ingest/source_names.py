"""What the names of label files say: who marked, in which round, or that one corrects another."""

import posixpath
import re
from collections.abc import Iterable

from store.datasets.index import Label
from store.datasets.schema import BY_HAND
from store.image_names import folded

_CORRECTION = re.compile(r"correct|revis|updat|(?<![a-z])(fix|final|redo|edit|clean|new(?![a-z])|v\d)", re.I)
_ROUND = re.compile(r"(?<![a-z\d])(?:rep(?:licate|eat)?|round|session|trial|r)[ _-]?(\d+)(?![a-z\d])", re.I)
_LAST_NUMBER = re.compile(r"(?<!\S)(\d{1,2})$")
_WORD = re.compile(r"[^\W_]+")


def source_of(label: Label) -> str:
    """Its file, with a star for the image's name where files are named after their images."""
    folder, name = posixpath.split(label["source"])
    rest = folded(name).removeprefix(label["stem"])
    is_named_so = rest != folded(name) and not rest[:1].isalnum()
    return posixpath.join(folder, f"*{rest}" if is_named_so else name)


def names_a_correction(source: str, other: str) -> bool:
    return bool(_CORRECTION.search(_own_words(source, [other])))


def names_a_round(source: str, other: str) -> bool:
    return bool(_ROUND.search(_own_words(source, [other])))


def observer_and_replicate(source: str, others: Iterable[str]) -> tuple[str, str]:
    own = "" if source == BY_HAND else _own_words(source, others)
    number = _ROUND.search(own) or _LAST_NUMBER.search(own)
    return (own.replace(number[0], "").strip(), number[1]) if number else (own, "")


def _own_words(source: str, others: Iterable[str]) -> str:
    """`ann`, of `wings_ann.tps` beside `wings_bob.tps`."""
    theirs = [{word.lower() for word in _words(other)} for other in others]
    return " ".join(word for word in _words(source) if not all(word.lower() in each for each in theirs))


def _words(path: str) -> list[str]:
    return _WORD.findall(_ROUND.sub(r"r\1", posixpath.splitext(path)[0]))
