"""The triggered rule that would prevent a recorded failure, where the command shows the trap."""

from __future__ import annotations

from kbhooks.project.project import Project
from kbhooks.records.record import Record
from kbhooks.session.signs import Sign

CAME_BACK = "A failure came back although it has a record. A rule would come before the mistake:"


def rule_for(project: Project, record: Record, failure: Sign, cwd: str) -> str:
    """An `add` that is ready to run. Empty if nothing in the command tells, or a rule watches it already."""
    command = failure["command"]
    named = _named_in(failure["line"]).intersection(command.split()) if failure["is_misuse"] else set()
    # What is known to work: the session's own next try, or a command that the record gives.
    known = [failure.get("worked", ""), *record.apply.split("`")[1::2]]
    known = [one for one in known if not set(one.split()).isdisjoint(command.split())]
    if not (named or known) or record.meta.get("when"):
        return ""
    from kbhooks.recall.index.watchlist import Watchlist
    from kbhooks.records.command_patterns import CommandPattern, Spelling
    from kbhooks.signs.drafts import add_command, without_filters
    from kbhooks.signs.tries import jobs_of, retries

    def meets(pattern: str, text: str) -> bool:
        return any(
            CommandPattern(pattern).matches(Spelling(words)) for words in _commands(project, text, cwd)
        )

    bare = without_filters(command)
    working = [one for one in known if without_filters(one) != bare and retries(project, command, one, cwd)]
    watched = [
        pattern
        for _, key, field, pattern, _ in Watchlist(project).watches
        if (key, field) == ("when", "command")
    ]
    if not (named or working) or any(meets(pattern, command) for pattern in watched):
        return ""
    job = [name for name, _ in jobs_of(project, command, cwd)][-1:]
    pattern = _pattern(
        _commands(project, command, cwd), named, "".join(job).split(), " ".join(working).split()
    )
    if not pattern or not meets(pattern, command):
        return ""
    # A rule cannot see variables or a missing wrapper, and must not refuse the very fix. Nor a program
    # that only this machine lacks.
    is_sure = not any(meets(pattern, one) for one in working) and "not found" not in failure["line"].lower()
    options = [
        ("summary", f"`{bare}` fails with: {failure['line']}"),
        (
            "apply",
            f"Run `{without_filters(working[0])}` instead." if working else record.apply or record.summary,
        ),
        ("source", record.id),
        ("when-command", pattern),
        ("then", "refuse" if is_sure else "remind"),
    ]
    return add_command("solution", f"Before running {pattern}", options) + " --distinct"


def _named_in(line: str) -> set[str]:
    """What a complaint points at: the words in quotes, and its last one."""
    quoted = line.replace('"', "'").replace("`", "'").split("'")[1::2]
    return {*quoted, line.split()[-1], *(line.split(": ")[-2:-1])}


def _commands(project: Project, command: str, cwd: str) -> list[list[str]]:
    from kbhooks.core.events import ToolCall
    from kbhooks.guard.calls import read_call

    return list(filter(None, read_call(ToolCall("shell", text=command), cwd, project, past=True).commands))


def _pattern(commands: list[list[str]], named: set[str], job: list[str], working: list[str]) -> str:
    """The program, its subcommand, and a flag that was objected to or that the working form leaves out."""
    from kbhooks.signs.output import only_shows

    wanted = named or set(job[-1:])
    holding = [
        words
        for words in commands
        if wanted.intersection(words) and words[0] != "env" and not only_shows(words)
    ]
    # A wrapper may be the trap, unless the working form has it too.
    words = next((words for words in holding if words[0] not in working), (holding or [[]])[-1])
    opening = []
    for word in words:
        if (
            not word.replace("-", "").replace(":", "").replace("_", "").replace(".", "").isalnum()
            or word[0] == "-"
        ):
            break
        opening.append(word)
        if word in wanted:
            break
    flags = [
        word
        for word in words
        if word.startswith("-") and (word in named or (working and not named and word not in working))
    ]
    return " ".join([*opening, *(f"*{flag}*" for flag in flags[:1])]) if opening else ""
