"""Lengths of time, as people write them."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

_PART = re.compile(r"(\d+(?:\.\d+)?) *(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z]) *")
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_MAX_SECONDS = 30 * 24 * 3600


def _to_seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = re.sub(r"^[\d.]+$", r"\g<0>s", value.strip().lower())  # a number alone is seconds
    if not text or len(text) > 40 or _PART.sub("", text):
        raise ValueError("give a length of time, such as 90s, 30m or 2h")
    return sum(float(number) * _SECONDS[unit[0]] for number, unit in _PART.findall(text))


Seconds = Annotated[
    float, Field(gt=0, le=_MAX_SECONDS), BeforeValidator(_to_seconds, json_schema_input_type=float | str)
]
