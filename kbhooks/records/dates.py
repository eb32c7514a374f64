"""Dates as people spell them."""

from __future__ import annotations

import datetime
from contextlib import suppress

_LONGEST = 60


def spelled_date(text: str) -> str:
    """YYYY-MM-DD; "" unless the text gives a day, a month and a year that can be read in only one way."""
    return readings[0] if len(readings := readings_of(text)) == 1 else ""


def readings_of(text: str) -> list[str]:
    """Every day that the text could mean: two for 01/02/2026, none for `yesterday` or `March 2026`."""
    from dateutil import parser

    text = text.strip().translate({ord("年"): "-", ord("月"): "-", ord("日"): None})
    if len(text) > _LONGEST:
        return []
    year_first = text[:4].isdecimal()
    orders = [(False, True)] if year_first else [(False, False), (True, False), (False, True)]
    days = set()
    for day_first, year_leads in orders:
        try:
            # A part that the text leaves out would come from the default, and so differ between the two.
            one, other = (
                parser.parse(text, default=default, dayfirst=day_first, yearfirst=year_leads, ignoretz=True)
                for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2))
            )
        except (ValueError, ArithmeticError):
            continue
        if one.date() == other.date():
            days.add(one.date().isoformat())
    return sorted(days)


def iso_date(text: str) -> str:
    """The day that the text names, as YYYY-MM-DD; "" if it names none, or could name two."""
    with suppress(ValueError):
        if datetime.date.fromisoformat(text[:10]).isoformat() == text[:10]:
            return text[:10]
    if not any(map(str.isdecimal, text[:60])):
        return ""
    return spelled_date(text)


def today() -> str:
    return datetime.date.today().isoformat()
