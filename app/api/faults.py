"""Faults that pydantic finds in a request, in words. An unknown name is answered with the valid ones."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel

_MOST_NAMED = 5
_JARGON = re.compile(" after validation|, unable to (parse|interpret) .*")
_SAID = {"missing": "is missing", "string_pattern_mismatch": "must not be blank, or hold unusual characters"}


def describe_faults(faults: Sequence[Mapping[str, Any]], expected: Any) -> str:
    """`expected` is the type that the faults' locations lead into."""
    return " ".join(f"{_describe(fault, expected)}." for fault in faults[:_MOST_NAMED])


def _describe(fault: Mapping[str, Any], expected: Any) -> str:
    place = ".".join(map(str, fault["loc"]))[:200]
    if fault["type"] == "extra_forbidden" and (models := _models_at(expected, fault["loc"][:-1])):
        return f"{place} is unknown. {_advice(str(fault['loc'][-1])[:200], models[0].model_fields)}"
    path = [step for step in fault["loc"] if step not in ("body", "query", "path", "header")]
    field = next((step[:200] for step in reversed(path) if isinstance(step, str)), "body")
    where = f" (at {'.'.join(map(str, path))[:200]})" * (len(path) > 1)
    if fault["type"] == "value_error":  # one of our own sentences
        sentence = str(fault["ctx"]["error"]).rstrip(".")
        return sentence[:1].upper() + sentence[1:] + where
    said = _SAID.get(fault["type"]) or re.sub(r"^\w+ should", "must", _JARGON.sub("", fault["msg"]))
    return f"{field}{' ' if said.startswith(('must', 'is')) else ': '}{said}{where}"


def _advice(name: str, valid: Collection[str]) -> str:
    guess = "".join(f"Did you mean {close}? " for close in get_close_matches(name, valid, 1))
    return f"{guess}The valid names are: {', '.join(valid)}" if valid else "None is taken here"


def _models_at(expected: Any, location: Sequence[str | int]) -> list[type[BaseModel]]:
    """A step of a location is a field's name, the tag of a union's member, or an index."""
    models = _models_in(expected)
    for step in location:
        fields = [(model, *field) for model in models for field in model.model_fields.items()]
        inside = [
            inner for _, name, field in fields if name == step for inner in _models_in(field.annotation)
        ]
        tagged = [model for model, _, field in fields if get_args(field.annotation) == (step,)]
        models = inside or tagged or models
    return models


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]
