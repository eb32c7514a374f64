"""Records as a person reads them at a terminal."""

from collections.abc import Callable
from typing import Any

from kbhooks.cli.output import Line, say, warn
from kbhooks.core.errors import KbError
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.core.text import operand

_COLOURS = {
    "confirmed": "green",
    "verified": "green",
    "unverified": "dim",
    "stale": "yellow",
    "failing": "red",
}


def headline(hit: dict[str, Any], words: str = "", shown: Callable[[str, int], str] = masked_line) -> Line:
    """The id, the label, and the words or else the kind, the date and the title."""
    origin = f"unlanded in {hit['unlanded']}" if hit.get("unlanded") else hit.get("store", "")
    facts = ", ".join(filter(None, (hit["kind"], hit["date"], origin)))
    proof = f"; {hit['label_detail']}" if hit["label"] == "verified" else ""
    words = words or f"({facts}) {shown(hit['title'], 150)}{proof}"
    return [
        (shown(hit["id"], 0), "bold"),
        (f" [{hit['label']}] ", _COLOURS[hit["label"]]),
        (shown(words, 500), ""),
    ]


def say_record(shown: dict[str, Any]) -> None:
    say(headline(shown), verbatim=True)
    rule = "; ".join(f"{key} {_flat(value)}" for key, value in shown["rule"].items())
    rows = [
        ("status", shown["retirement"]),
        ("problem", shown["problem"]),
        ("summary", shown["summary"]),
        *(("symptom", one) for one in shown["symptoms"]),
        *(("cue", one) for one in shown["cues"]),
        (shown["label"], "" if shown["label"] == "verified" else shown.get("label_detail", "")),
        ("output", shown["proof"].get("output", "") if shown["label"] == "failing" else ""),
        ("proof", "" if shown["label"] in ("verified", "failing") else shown["proof"].get("command", "")),
        ("repository", shown["repository"]),
        ("sources", ", ".join(shown["sources"])),
        ("rule", rule),
        ("decided by", shown["decided_by"]),
        ("written", described_author(shown["written_by"])),
        ("supersedes", ", ".join(shown["supersedes"])),
        *(("retracted", f'"{one["wrong"]}" {one["date"]}') for one in shown["retracted"]),
        ("tags", ", ".join(shown["tags"])),
        ("revision", shown.get("revision", "")),
        ("path", shown["path"]),
    ]
    for name, value in rows:
        if value:
            say_row(name, value)
    say_evidence(shown["evidence"])
    if shown["next"]:
        say_row("if it still holds", shown["next"])
    if body := shown["body"].strip("\n"):
        say(f"\n{body}", verbatim=True)


def described_author(author: dict[str, str]) -> str:
    forms = {"runtime": "by {}", "branch": "on the branch {}", "goal": 'for "{}"'}
    return " ".join(form.format(author[key]) for key, form in forms.items() if author.get(key))


def say_evidence(evidence: list[dict[str, Any]]) -> None:
    for entry in evidence:
        now = f", now {entry['now']}" if entry["now"] and entry["state"] in ("moved", "changed") else ""
        say_row("evidence", f"{entry['at']} {entry['state']}" + (now if entry["now"] != entry["at"] else ""))
        say_diff(entry["diff"] or [f"  {line}" for line in entry.get("lines", ())])


def say_diff(lines: list[str]) -> None:
    for line in lines:
        say([("    " + line, {"-": "red", "+": "green"}.get(line[:1], "dim"))], verbatim=True)


def say_restored(successors: list[str], displaced: str) -> None:
    for one in successors:
        say(f"{one} no longer replaces it. If that is wrong: kbhooks retire {operand(one)} --reason R")
    if displaced:
        say(f"The text that this replaced is in {displaced}")


def warn_skipped(error: KbError) -> None:
    warn(f"skipped: {error.message}")


def say_row(name: str, value: str) -> None:
    say([(f"{name}: ", "dim"), (masked_line(value), "")], verbatim=True)


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_flat(item)}" for key, item in value.items())
    return " or ".join(map(_flat, value)) if isinstance(value, list) else str(value)
