"""Estimates how many tokens a request takes.

Such an estimate is called a weight.

Tokenizers differ between models, so estimates only fill the gaps between the counts that the provider reports.
"""

import string
from functools import lru_cache

from eca.core.records import Image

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
OVERHEAD_TOKENS = 6  # for each message or call
_PIXELS_PER_TOKEN = 750  # Anthropic's figure; the others count about as many tokens, or fewer
_ENCRYPTED_BYTES_PER_TOKEN = 8  # encrypted reasoning is far longer than the tokens that it encodes


@lru_cache(maxsize=1024)
def weigh_text(text: str) -> float:
    classes = text.encode().translate(_CLASS_OF_BYTE)
    return sum(
        classes.count(number) * tokens
        for number, tokens in enumerate([*_TOKENS_PER_BYTE.values(), _TOKENS_PER_OTHER_BYTE])
    )


def weigh_image(image: Image) -> float:
    return OVERHEAD_TOKENS + image.width * image.height / _PIXELS_PER_TOKEN


def weigh_opaque(value: object) -> float:
    return weigh_text(value) if isinstance(value, str) else len(str(value or "")) / _ENCRYPTED_BYTES_PER_TOKEN
