"""Estimates how many tokens a request takes.

Such an estimate is called a weight.

Tokenizers differ between models, so estimates only fill the gaps between the counts that the provider reports.
"""

import string
from functools import lru_cache
from typing import Any

# By class of character. Plain words take few tokens; digits, capitals and symbols take many more, so an estimate
# from length alone would be wrong.
_TOKENS_PER_BYTE = {
    string.ascii_lowercase: 0.2,
    " \t": 0.15,
    "\n": 0.8,
    string.ascii_uppercase: 0.5,
    string.digits: 0.8,
}
_TOKENS_PER_OTHER_BYTE = 0.5
_CLASS_OF_BYTE = bytes(
    next((n for n, chars in enumerate(_TOKENS_PER_BYTE) if chr(byte) in chars), len(_TOKENS_PER_BYTE))
    for byte in range(256)
)
_OVERHEAD_TOKENS = 6  # for each message or call
_ENCRYPTED_BYTES_PER_TOKEN = 8  # encrypted reasoning is far longer than the tokens that it encodes


@lru_cache(maxsize=1024)
def weigh_text(text: str) -> float:
    classes = text.encode().translate(_CLASS_OF_BYTE)
    return sum(
        classes.count(number) * tokens
        for number, tokens in enumerate([*_TOKENS_PER_BYTE.values(), _TOKENS_PER_OTHER_BYTE])
    )


def weigh_message(message: dict[str, Any]) -> float:
    total = float(_OVERHEAD_TOKENS)
    for key, value in message.items():
        if key == "tool_calls":
            total += sum(2 * _OVERHEAD_TOKENS + weigh_text(call["function"]["arguments"]) for call in value)
        elif isinstance(value, str):
            total += weigh_text(value)
        elif value:
            total += len(str(value)) / _ENCRYPTED_BYTES_PER_TOKEN
    return total
