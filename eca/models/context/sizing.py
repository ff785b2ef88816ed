"""Guessing how many tokens a request takes. There is no one tokenizer, so the guess only bridges reported figures."""

import string
from functools import lru_cache
from typing import Any

# Tokens for each byte, by its kind. Plain words are cheap; digits, capitals and symbols are what make a guess by
# length go wrong.
_KINDS = {string.ascii_lowercase: 0.2, " \t": 0.15, "\n": 0.8, string.ascii_uppercase: 0.5, string.digits: 0.8}
_OTHER = 0.5
_KIND_OF = bytes(next((n for n, kind in enumerate(_KINDS) if chr(byte) in kind), len(_KINDS)) for byte in range(256))
_FRAMING = 6  # for each message or call
_SEALED_BYTES_A_TOKEN = 8  # encrypted reasoning is far longer than the tokens that it stands for


@lru_cache(maxsize=1024)
def weigh_text(text: str) -> float:
    kinds = text.encode().translate(_KIND_OF)
    return sum(kinds.count(number) * tokens for number, tokens in enumerate([*_KINDS.values(), _OTHER]))


def weigh_message(message: dict[str, Any]) -> float:
    total = float(_FRAMING)
    for key, value in message.items():
        if key == "tool_calls":
            total += sum(2 * _FRAMING + weigh_text(call["function"]["arguments"]) for call in value)
        elif isinstance(value, str):
            total += weigh_text(value)
        elif value:
            total += len(str(value)) / _SEALED_BYTES_A_TOKEN
    return total
