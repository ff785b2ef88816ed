"""Escapes untrusted text. All text from a model, a tool or a file passes through here before it reaches a terminal."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel

# Control characters, lone surrogates, and the bidirectional marks that can display text in a misleading order.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each character that is unsafe for a terminal with its backslash escape."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def json_text(value: BaseModel | Sequence[BaseModel], indent: int | None = None) -> str:
    """Serialise models as ASCII-only JSON, which has no control characters and prints in any locale."""
    plain = (
        value.model_dump(mode="json") if isinstance(value, BaseModel) else [v.model_dump(mode="json") for v in value]
    )
    return json.dumps(plain, indent=indent)
