"""Keeping text as text. Whatever a model, a tool or a file said passes through here on its way to a terminal."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel

# Controls, lone surrogates, and the marks that make text read in another order than it runs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def json_text(value: BaseModel | Sequence[BaseModel], indent: int | None = None) -> str:
    """ASCII only, so that it holds no control character and survives any locale."""
    plain = (
        value.model_dump(mode="json") if isinstance(value, BaseModel) else [v.model_dump(mode="json") for v in value]
    )
    return json.dumps(plain, indent=indent)
