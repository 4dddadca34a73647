"""Which pictures of several cameras were taken together, going by their names."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PureWindowsPath

from runtime.errors import Invalid
from store.wording import natural_key

Pairing = dict[str, list[int]]  # by camera, the moment of each of its pictures


def _whole_name(camera: str, name: str) -> str:
    """`left/fish1.jpg`, `fish1_left.jpg` and `right-fish1.png` are one."""
    path = PureWindowsPath(name.casefold())
    bare = re.sub(rf"(?<![a-z]){re.escape(camera.casefold())}(?![a-z])", "", str(path.parent / path.stem))
    return " ".join(re.findall(r"[^\W_]+", bare))


def _file_name(camera: str, name: str) -> str:
    return _whole_name(camera, PureWindowsPath(name).name)


def _last_number(camera: str, name: str) -> str:
    return "".join(re.findall(r"[0-9]+", _file_name(camera, name))[-1:]).lstrip("0")


_KEYS: tuple[Callable[[str, str], str], ...] = (
    lambda _, name: PureWindowsPath(name.casefold()).stem,
    _file_name,
    _whole_name,
    _last_number,
)


def pairings_by_name(pictures: Mapping[str, Sequence[str]]) -> Iterator[Pairing]:
    """Those that give each of a camera's pictures a moment of its own, and most of them a fellow."""
    for key in _KEYS:
        keys = {camera: [key(camera, name) for name in names] for camera, names in pictures.items()}
        counts = Counter(each for own in keys.values() for each in own)
        if all(len(set(own)) == len(own) for own in keys.values()):
            shared = {camera: sum(counts[each] > 1 for each in own) for camera, own in keys.items()}
            if all(shared.values()) and any(2 * shared[camera] > len(own) for camera, own in keys.items()):
                moments = {each: moment for moment, each in enumerate(sorted(counts, key=natural_key))}
                yield {camera: [moments[each] for each in own] for camera, own in keys.items()}


def pairing_by_order(pictures: Mapping[str, Sequence[str]]) -> Pairing | None:
    """For cameras that number their pictures each its own way. Each list is in order."""
    if len(set(map(len, pictures.values()))) > 1:
        return None
    return {camera: list(range(len(names))) for camera, names in pictures.items()}


def unpaired(pictures: Mapping[str, Sequence[str]]) -> Invalid:
    examples = " and ".join(own[0] for own in list(pictures.values())[:2] if own)
    return Invalid(
        f"The names do not tell which pictures were taken together, as with {examples}. "
        "Give those of one moment the same name or number.",
        code="bad_rig",
    )
