"""Lists of names, as people read them."""

import re
from collections.abc import Sequence

_DIGITS = re.compile(r"[0-9]+")


def in_brief(names: Sequence[str], most: int = 5, total: int = 0) -> str:
    """`total` is how many there are, if `names` are only the first."""
    others = (total or len(names)) - most
    return ", ".join(names[:most]) + (f" and {others:,} more" if others > 0 else "")


def natural_key(name: str) -> str:
    """Sorts `wing2` before `wing10`."""
    return _DIGITS.sub(lambda number: number[0].zfill(20), name)
