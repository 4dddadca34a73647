"""Lists of names, as people read them."""

import re
from collections.abc import Sequence

_DIGITS = re.compile(r"[0-9]+")


def in_brief(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def natural_key(name: str) -> str:
    """Sorts `wing2` before `wing10`."""
    return _DIGITS.sub(lambda number: number[0].zfill(20), name)
