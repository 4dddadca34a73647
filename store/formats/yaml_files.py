"""The small YAML files that describe a project."""

from typing import Any

import yaml

from store.formats.records import Unreadable

_LONGEST = 2**20  # characters


def parse_yaml(text: str) -> dict[str, Any]:
    """Every scalar stays text, so a landmark may be called `no`, and no tag or merge is acted on."""
    if len(text) > _LONGEST:
        raise Unreadable(f"it has over {_LONGEST:,} characters, which no project file has.")
    try:
        document = yaml.load(text, yaml.BaseLoader)
    except RecursionError:
        raise Unreadable("the YAML is nested too deeply.") from None
    except yaml.YAMLError as error:
        raise Unreadable(f"the YAML is broken: {' '.join(str(error).split())[:200]}.") from None
    return document if isinstance(document, dict) else {}


def texts(value: Any) -> tuple[str, ...]:
    """The items of a list of scalars; none for anything else."""
    is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return tuple(each.strip() for each in value) if is_list else ()
