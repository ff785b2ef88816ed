"""Parses the period of time that a query names, as in "on 8 May 2023", "in June" or "two weeks ago"."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from eca.memory.search.english import MONTHS

_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)
_DAY = r"[0-3]?\d(?=(?:st|nd|rd|th)?\b)"
_ISO = re.compile(r"\b(\d{4})[-/](\d\d)[-/](\d\d)\b")
_NAMED = re.compile(
    rf"(?:\b(?P<before>{_DAY})\w{{0,2}} (?:of )?|\b(?P<lead>in|of|during|since|early|late|mid|last)[ -])?"
    rf"\b(?P<month>{_MONTH})\b\.?(?: (?P<after>{_DAY})\w{{0,2}})?(?:,? ?(?P<year>\d{{4}}))?"
)
_YEAR = re.compile(r"\b(?:in|of|during) ((?:19|20)\d\d)\b")
_COUNTS = {"a": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4, "five": 5, "six": 6}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_AGO = re.compile(rf"\b(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week|month|year)s? ago|\blast (week|month)\b|\byesterday\b")


class Period(NamedTuple):
    first: date
    last: date

    @property
    def timestamps(self) -> tuple[float, float]:
        start, end = (datetime.combine(day, time()).timestamp() for day in self)
        return start, end + 86_400


def period_in(query: str, today: date) -> Period | None:
    with suppress(ValueError, OverflowError):  # such as the 31st of June
        period = _exact(query.lower(), today) or _relative(query.lower(), today)
        return period if period and 1900 < period.first.year < 3000 else None
    return None


def _exact(query: str, today: date) -> Period | None:
    if found := _ISO.search(query):
        day = date(*map(int, found.groups()))
        return Period(day, day)
    for found in _NAMED.finditer(query):
        month, number = [name[:3] for name in MONTHS].index(found["month"][:3]) + 1, found["before"] or found["after"]
        year = int(found["year"] or today.year - (month > today.month))
        if number:
            return Period(date(year, month, int(number)), date(year, month, int(number)))
        if found["year"] or found["lead"]:  # alone, "may" and "march" are ordinary words
            return Period(date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1))
    found = _YEAR.search(query)
    return Period(date(int(found[1]), 1, 1), date(int(found[1]), 12, 31)) if found else None


def _relative(query: str, today: date) -> Period | None:
    if not (found := _AGO.search(query)):
        return None
    unit = _DAYS[found[2] or found[3] or "day"]
    count = int(_COUNTS.get(found[1]) or found[1] or 1)
    middle, slack = today - timedelta(count * unit), timedelta(unit // 2)
    return Period(middle - slack, middle + slack)
