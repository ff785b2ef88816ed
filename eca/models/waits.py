"""How long a provider asks its client to wait, in all the ways in which providers say so."""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_DURATION = re.compile(
    r"(?:retryDelay\W+|(?:try again|retry|resets?) (?:in|after) )((?:[\d.]+ ?[dhms][a-z]*,? ?)+)", re.I
)
_DATE = re.compile(
    r"(?:regain access on|resets? (?:at|on)) (\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d)(?::\d\d)? ?(?:UTC|Z)"
)
_RESETS_IN = re.compile(r"resets_in_seconds\W+(\d+)")
_RESETS_AT = re.compile(r"(?:resets_at|x-ratelimit-reset)\W+(\d{10})(?:\d{3})?\b", re.I)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001, "millisecond": 0.001}


def asked_wait(headers: Mapping[str, str], text: str) -> float | None:
    """The wait in seconds, from an error's headers or its body."""
    for read in _readers(headers, text):
        with suppress(LookupError, ValueError, TypeError):
            if math.isfinite(seconds := read()):
                return max(0.0, seconds)
    return None


def _readers(headers: Mapping[str, str], text: str) -> Iterator[Callable[[], float]]:
    yield lambda: float(headers["retry-after-ms"]) / 1000
    yield lambda: float(headers["retry-after"])
    yield lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    yield lambda: _in_seconds(_DURATION.findall(text)[0].lower())
    yield lambda: float(_RESETS_IN.findall(text)[0])
    yield lambda: float(_RESETS_AT.findall(text)[0]) - time.time()
    yield lambda: datetime.fromisoformat("T".join(_DATE.findall(text)[0])).replace(tzinfo=UTC).timestamp() - time.time()


def _in_seconds(duration: str) -> float:
    parts = re.findall(r"([\d.]+) ?(ms|millisecond|[dhms])", duration)
    return round(sum(float(number) * _SECONDS[unit] for number, unit in parts), 3)
