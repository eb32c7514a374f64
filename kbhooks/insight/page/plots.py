"""The numbers behind the report's plots. Places are fractions of the plot, from its bottom left."""

from collections import Counter
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

_LEAST_DAYS, _MOST_DAYS = 14, 60


def growth(days: list[str], today: date) -> dict[str, Any] | None:
    """How many of the records existed on each day. Those with no usable day count from the start."""
    added = Counter(min(day, today) for day in map(_date, days) if day)
    if not added:
        return None
    first = min(*added, today - timedelta(_LEAST_DAYS))
    dates = sorted(added)
    totals = list(accumulate((added[day] for day in dates), initial=len(days) - added.total()))
    top = _round_up(len(days))
    places = [0, *((day - first) / (today - first) for day in dates)]
    return {
        "top": top,
        "first": first,
        "last": today,
        "steps": [(place, total / top) for place, total in zip(places, totals, strict=True)],
        "rows": list({f"{day:%Y-%m}": total for day, total in zip(dates, totals[1:], strict=True)}.items()),
    }


def daily_use(recalled: dict[str, int], reused: dict[str, int], today: date) -> dict[str, Any] | None:
    """Recalls and reuses on each of the days up to the last on which there were any."""
    known = [day for day in map(_date, [*recalled, *reused]) if day]
    if not known:
        return None
    last = min(max(known), today)
    count = min(max((last - min(known)).days + 1, _LEAST_DAYS), _MOST_DAYS)
    days = [str(last - timedelta(back)) for back in reversed(range(count))]
    rows = [(day, recalled.get(day, 0), reused.get(day, 0)) for day in days]
    return {
        "top": _round_up(max(max(row[1:]) for row in rows)),
        "first": days[0],
        "last": days[-1],
        "rows": rows,
    }


def _date(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def _round_up(count: int) -> int:
    """A round number at or above the count, whose half is whole too."""
    scale: int = 10 ** max(len(str(count)) - 2, 0)
    return next(
        step * scale for step in (2, 4, 6, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100) if step * scale >= count
    )
