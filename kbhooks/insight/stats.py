"""What the usage log says about the live records, the rules and the write-backs."""

from collections import Counter, defaultdict
from typing import Any

from kbhooks.insight.counts import firing_fields
from kbhooks.insight.transcripts import day_of
from kbhooks.project import logs
from kbhooks.project.project import Project
from kbhooks.recall.failure import fixes_for
from kbhooks.records.record import Record
from kbhooks.signs.repeats import repeated_failures

PAYMENTS = ("add", "correct", "reuse", "skip")
_REASONS = 5


def stats(project: Project, records: list[Record]) -> dict[str, Any]:
    log = logs.entries(project, logs.USAGE)
    days: dict[str, Counter[str]] = defaultdict(Counter)
    # For each of recall, reuse, rule and met: the ids that it names, each with a count by day.
    uses: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for entry in log:
        what, day = str(entry.get("what")), day_of(entry["time"])
        ids = entry["ids"] if isinstance(entry.get("ids"), list) else [entry.get("id")]
        days[what][day] += len(ids)
        for record_id in ids:
            uses[what][str(record_id)][day] += 1

    rows = [_row(record.id, uses) for record in records]
    seen = sorted(
        (row for row in rows if row["last"]), key=lambda row: (-row["reused"], -row["recalled"], row["id"])
    )
    rules = [{"id": row["id"], **firing_fields(uses["rule"][row["id"]])} for row in seen if row["fired"]]
    return {
        "since": day_of(log[0]["time"]) if log else None,
        "sessions": len({str(entry["session"]) for entry in log if entry.get("session")}),
        "records": seen,
        "never_seen": sorted(row["id"] for row in rows if not row["last"]),
        "recalled_per_day": dict(sorted(days["recall"].items())),
        "reused_per_day": dict(sorted(days["reuse"].items())),
        "rules": sorted(rules, key=lambda rule: -rule["busiest_day"]),
        "guard": firing_fields(days["guard"]) | {"lifted": days["here"].total()},
        "write_backs": _write_backs(log),
        "repeated_failures": _repeated(project, log, records),
    }


def _row(record_id: str, uses: dict[str, dict[str, Counter[str]]]) -> dict[str, Any]:
    names = {"recalled": "recall", "reused": "reuse", "fired": "rule", "met_again": "met"}
    days = {name: uses[what].get(record_id) or Counter() for name, what in names.items()}
    last = max((day for counts in days.values() for day in counts), default="")
    return {"id": record_id, **{name: counts.total() for name, counts in days.items()}, "last": last}


def _repeated(project: Project, log: list[dict[str, Any]], records: list[Record]) -> list[dict[str, Any]]:
    live = {record.id for record in records}
    recorded = {
        str(one.get("failure")): one["id"]
        for one in log
        if str(one.get("id")) in live and one.get("what") == "met"
    }
    rows = []
    for key, met in repeated_failures(project).items():
        error = next(str(entry["line"]) for entry in reversed(met) if "line" in entry)
        last = day_of(max(entry["time"] for entry in met))
        record_id = recorded.get(key) or _written_since(project, error)
        rows.append({"error": error, "sessions": len(met), "last": last, "record": record_id})
    return rows


def _written_since(project: Project, error: str) -> str | None:
    """A record that has this line as its symptom, though no session has met the two together yet."""
    sure, _ = fixes_for(project, "", [error], "result")
    return sure[0].id if sure else None


def _write_backs(log: list[dict[str, Any]]) -> dict[str, Any]:
    counts = Counter(str(entry.get("what")) for entry in log)
    made = sum(counts[how] for how in PAYMENTS)
    reasons = Counter(str(entry.get("reason", "")) for entry in log if entry.get("what") == "skip")
    return {
        **{how: counts[how] for how in PAYMENTS},
        "held": counts["held"],
        "skip_rate": round(counts["skip"] / made, 3) if made else None,
        "skip_reasons": dict(reasons.most_common(_REASONS)),
    }
