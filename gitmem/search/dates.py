"""The days that a question names, in English: "yesterday", "last Tuesday", "in May", "on 9 July 2026"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta

YEARS_BACK = 10  # how far "in May", with no year, reaches

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + "|sept"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_ISO = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b(?![ t]\d\d:)")  # with a time, it is a line from a log
_CALENDAR = re.compile(
    rf"\b(?:(in|during|of|last|since|from|early|late) )?"
    rf"(?:{_DAY} (?:of )?)?({_MONTH})\b\.?(?: {_DAY}\b)?(?:,? (\d{{4}})\b)?"
)
_YEAR = re.compile(r"\b(?:in|during) ((?:19|20)\d\d)\b(?!-)")
_NEAR = re.compile(r"\b(today|this morning|yesterday|last night)\b")
_WEEKDAY = re.compile(rf"\b(?:last|on) ({'|'.join(_WEEKDAYS)})\b")
_RECENT = re.compile(r"\b(this|last|past) (week|month|year)\b")
_AGO = re.compile(rf"\b(\d{{1,2}}|{'|'.join(_NUMBERS)}) (day|week|month|year)s? ago\b")

Days = tuple[date, date]  # the first and the last


def periods(text: str, now: float) -> list[tuple[float, float]]:
    """From when to when, in seconds. Days are those of the local time zone."""
    text, today = text.lower(), date.fromtimestamp(now)
    named = {*_by_calendar(text, today), *_from_today(text, today)}
    return sorted((_midnight(first), _midnight(last + timedelta(1))) for first, last in named if first.year > 1970)


def _by_calendar(text: str, today: date) -> Iterator[Days]:
    for year, month, day in _ISO.findall(text):
        yield from _days(int(year), int(month), int(day))
    for lead, day_before, name, day_after, year in _CALENDAR.findall(text):
        if lead or day_before or day_after or year:  # Alone, "may" and "march" are just words.
            month = [month[:3] for month in _MONTHS].index(name[:3]) + 1
            for each in [int(year)] if year else range(today.year - YEARS_BACK, today.year + 1):
                yield from _days(each, month, int(day_before or day_after or 0))
    for year in _YEAR.findall(text):
        yield date(int(year), 1, 1), date(int(year), 12, 31)


def _days(year: int, month: int, day: int) -> list[Days]:
    """That day, or the whole month for day 0; nothing if there is no such date."""
    with suppress(ValueError):
        first = date(year, month, day or 1)
        if year < 2200:
            return [(first, first if day else (first + timedelta(31)).replace(day=1) - timedelta(1))]
    return []


def _from_today(text: str, today: date) -> Iterator[Days]:
    for word in _NEAR.findall(text):
        day = today - timedelta(1) if word in ("yesterday", "last night") else today
        yield day, day
    for name in _WEEKDAY.findall(text):
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(name)) % 7 or 7)
        yield day, day
    for which, unit in _RECENT.findall(text):
        start = _start_of(unit, today)
        eve = start - timedelta(1)
        past = today - timedelta(_UNIT_DAYS[unit])
        yield {"this": (start, today), "last": (_start_of(unit, eve), eve), "past": (past, today)}[which]
    for number, unit in _AGO.findall(text):
        day = today - timedelta(_UNIT_DAYS[unit] * (int(number) if number.isdigit() else _NUMBERS.index(number) + 1))
        slack = timedelta(_UNIT_DAYS[unit] // 2)
        yield day - slack, day + slack


def _start_of(unit: str, day: date) -> date:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": date(day.year, 1, 1)}
    return starts[unit]


def _midnight(day: date) -> float:
    return datetime(day.year, day.month, day.day).timestamp()
