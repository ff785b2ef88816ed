"""Splits text into search terms. A term has no ASCII punctuation, so a query can never be read as search syntax."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

from eca.memory.search.english import IRREGULAR, STOP_WORDS

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no space marks where a word ends.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` would break these at each vowel sign
# These two are slow to compile, so that waits until a text needs them.
_WORD = rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]+|[{_INDIC}]+)+"
_IS_UNSPACED = rf"[{_UNSPACED}]"
_ASCII_WORD = re.compile(r"\w+")
_IDENTIFIER_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONG_RUN = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}")
_SAME_KIND = re.compile(r"[a-z]+|[A-Z]+|\d+")
_MAX_TERM_CHARS = 80


def terms(text: str) -> list[str]:
    """Return a text's terms: stemmed words without stop words, and both the parts and the whole of each identifier."""
    text = _LONG_RUN.sub(_unless_encoded, text)
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        words = re.findall(_WORD, unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))))
    return [term for word in words for term in _terms_of(word)]


def _unless_encoded(run: re.Match[str]) -> str:
    """Base64, as in lock files and source maps, would split into dozens of meaningless terms for each line."""
    is_mixed = not (run[0].islower() or run[0].isupper())  # a hexadecimal digest is kept
    return " " if is_mixed and len(_SAME_KIND.findall(run[0])) > len(run[0]) / 2 else run[0]


def name_term(name: str) -> str:
    """Return an entity's term. It is the same for `parse_args` and `parseArgs`, and never equals an ordinary term."""
    return "§" + re.sub(r"[\W_]+", "", name.casefold())[-_MAX_TERM_CHARS:]


@lru_cache(maxsize=4096)
def _terms_of(word: str) -> tuple[str, ...]:
    if re.match(_IS_UNSPACED, word):
        return (*word, *(word[start : start + 2] for start in range(len(word) - 1)))
    parts = [part.casefold() for part in _IDENTIFIER_BOUNDARY.split(word[:_MAX_TERM_CHARS]) if part]
    whole = ["".join(parts)] if len(parts) > 1 else []
    stem = Stemmer("english", 0).stemWord  # a stemmer is not thread-safe, and is cheap to create
    return tuple(stem(IRREGULAR.get(each, each)) for each in parts + whole if each not in STOP_WORDS)
