"""Names of data sets, models and aliases. They become folder names, so they cannot hold a path."""

import re

from runtime.errors import Invalid

_NAME = re.compile(r"[^\W_][\w.-]{0,62}")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def check_name(name: str, what: str) -> str:
    """Return `name`, or refuse it as the name of a new `what`."""
    if not is_name(name):
        raise Invalid(
            f"{name[:80]!r} cannot name a {what}. Use up to 63 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit.",
            code="invalid_name",
        )
    return name
