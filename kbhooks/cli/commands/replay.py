from typing import Any

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.progress import progress
from kbhooks.cli.trigger_options import trigger_options
from kbhooks.core.text import counted, one_line, some_of
from kbhooks.insight.counts import NOISY_A_DAY

_DAYS_SHOWN = 14


@click.command("replay")
@click.argument("places", metavar="[TRANSCRIPT|FOLDER]...", nargs=-1, type=click.Path(readable=False))
@trigger_options
@click.option("--samples", type=click.IntRange(0), default=3, show_default=True, help="For each rule.")
@json_option
def command(places: tuple[str, ...], samples: int, as_json: bool, **rule_options: Any) -> None:
    """Count how often each rule, the guard and recall would have fired in past sessions.

    It reads this repository's Claude Code and Codex transcripts, or the given ones. The --when options
    try a rule that is not saved yet.

    \b
    Example:
      kbhooks replay --when-command "alembic upgrade*"
    """
    from kbhooks.insight.replay import replay, unsaved_rule
    from kbhooks.insight.transcripts import transcripts, what_was_read

    project = current_project()
    unsaved = unsaved_rule(rule_options)
    with progress("Replaying transcripts") as advance:
        found = replay(project, transcripts(project, list(places)), unsaved, samples, advance)
    if as_json:
        say_json(found)
        return
    say(what_was_read(found))
    if not found["sessions"]:
        return
    for rule in found["rules"]:
        if rule["matches"]:
            _say_count(f"rule {rule['id']} ({rule['then']})", rule)
            if rule["firings"] != rule["matches"] or rule["firings"] != rule["interruptions"]:
                matched, reached = counted(rule["matches"], "call"), counted(rule["interruptions"], "time")
                say(f"  it matched {matched} and would have reached the agent {reached}")
    _say_count("guard", found["guard"])
    _say_count("recall", found["recall"])
    if recalled := [f"{record_id} ({count})" for record_id, count in found["recall"]["records"].items()]:
        say(f"  records: {some_of(recalled)}")
    if quiet := [rule["id"] for rule in found["rules"] if not rule["matches"]]:
        say(f"\nRules with 0 firings: {some_of(quiet, 20)}")


def _say_count(name: str, count: dict[str, Any]) -> None:
    flag = f"  noisy: {NOISY_A_DAY} or more in a day" if count["noisy"] else ""
    say([(f"\n{one_line(name)}", "bold"), (f": {counted(count['firings'], 'firing')}", ""), (flag, "red")])
    days = count["per_day"]
    for day in sorted(sorted(days, key=days.get, reverse=True)[:_DAYS_SHOWN]):
        say(f"  {day}  {days[day]:,}")
    if len(days) > _DAYS_SHOWN:
        say(f"  and {counted(len(days) - _DAYS_SHOWN, 'other day')} with no more than these")
    for sample in count["samples"]:
        say([("  sample: ", "dim"), (sample["text"], "")])
