"""Whether a tool call matches a record's `when`, `first` or `after`. Nothing here keeps state."""

from __future__ import annotations

import os

from kbhooks.core.globs import longest_literal, matches, matches_path
from kbhooks.core.project import STORE_FOLDER
from kbhooks.records.trigger import command_line, command_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.core.project import Project
    from kbhooks.guard.calls import Reading
    from kbhooks.guard.policy import Verdict
    from kbhooks.records.trigger import Trigger

_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")


class Action:
    """What a tool call does, under the names that triggers use: command, path, content and read."""

    def __init__(self, reading: Reading, project: Project, verdict: Verdict | None = None) -> None:
        if verdict is None:
            from kbhooks.guard.policy import judge

            verdict = judge(project, reading)
        paths = [relative for _, relative in verdict.changed]
        places = [project.place_of(path) for path in reading.reads]
        # A record must be free to quote what its rule forbids, and a scratch file is not the project's.
        writes_project = any(not path.startswith(STORE_FOLDER + "/") for path in paths)
        self.values = {
            "command": [command_line(form) for words in reading.commands for form in _forms(words)],
            "path": paths,
            "content": [reading.content] if reading.content and writes_project else [],
            "read": [place[1] if place else path for place, path in zip(places, reading.reads, strict=True)],
        }
        self._texts = {field: "\n".join(values) for field, values in self.values.items()}

    def position(self, field: str, patterns: list[str]) -> int | None:
        """The place, in running order, of the first value of `field` that one of the patterns matches."""
        for place, value in enumerate(self.values[field]):
            if any(_MATCHERS[field](pattern, value) for pattern in patterns):
                return place
        return None

    def matched(self, watches: list[tuple[str, str, str, str, str]]) -> list[tuple[str, str, str]]:
        """The (key, field, record id) of each watched pattern that this action matches."""
        texts = self._texts
        return [
            (key, field, record_id)
            for literal, key, field, pattern, record_id in watches
            if literal in texts[field] and self.position(field, [pattern]) is not None
        ]


def fires(trigger: Trigger, action: Action) -> bool:
    return all(action.position(field, patterns) is not None for field, patterns in trigger.when.items())


def step_name(key: str, field: str, record_id: str) -> str:
    """How a session remembers that a record's `first` or `after` happened, without keeping the command."""
    return f"{key}.{field}.{record_id}"


def missing_first(record_id: str, trigger: Trigger, action: Action, steps: list[str]) -> dict[str, list[str]]:
    """The parts of `first` that neither the steps taken so far nor this very action see to."""
    missing = {
        field: patterns
        for field, patterns in trigger.first.items()
        if step_name("first", field, record_id) not in steps
    }
    if "command" in missing:
        # `pg_dump ... && alembic upgrade` takes its own first step.
        first = action.position("command", missing["command"])
        guarded = action.position("command", trigger.when.get("command", []))
        if first is not None and (guarded is None or first <= guarded):
            del missing["command"]
    return missing


def _forms(words: list[str]) -> list[list[str]]:
    """A command's words, and for git also without the options that come before its subcommand."""
    at = 1
    while words[:1] == ["git"] and at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _GIT_OPTIONS_WITH_VALUE else 1
    return [words] if at == 1 else [words, ["git", *words[at:]]]


def _matches_command(pattern: str, line: str) -> bool:
    wanted = command_pattern(pattern)
    return matches(wanted, line) or matches(wanted + " *", line) or matches(wanted.removesuffix(" *"), line)


def _matches_content(pattern: str, content: str) -> bool:
    literal = longest_literal(pattern)
    pieces = [content] if "\n" in pattern else content.split("\n")
    return any(literal in piece and matches(f"*{pattern}*", piece) for piece in pieces)


def _matches_read(pattern: str, path: str) -> bool:
    return matches_path(os.path.expanduser(pattern), path.lstrip("/"))


_MATCHERS = {
    "command": _matches_command,
    "path": matches_path,
    "content": _matches_content,
    "read": _matches_read,
}
