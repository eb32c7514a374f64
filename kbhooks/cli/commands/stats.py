from typing import Any

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, one_line, some_of


@click.command("stats")
@click.option(
    "--limit", type=click.IntRange(1), default=10, show_default=True, help="Rows in each list. JSON has all."
)
@json_option
def command(limit: int, as_json: bool) -> None:
    """Show which records are recalled, reused or never seen, which failures repeat, and how write-backs go.

    \b
    Example:
      kbhooks stats
    """
    from kbhooks.insight.stats import stats
    from kbhooks.recall.catalog import all_records

    project = current_project()
    usage = stats(project, all_records(project, bodies=False))
    if as_json:
        say_json(usage)
        return
    since = f"{counted(usage['sessions'], 'session')} on this machine since {usage['since']}."
    say(since if usage["since"] else "No use has been logged on this machine yet.")
    _say_records(usage["records"], limit)
    never_seen = usage["never_seen"]
    say(f"\nNever seen: {len(never_seen):,}" + (f" ({some_of(never_seen, limit)})" if never_seen else ""))
    for rule in usage["rules"]:
        if rule["noisy"]:
            say(
                [
                    ("Noisy:", "red"),
                    (f" {one_line(rule['id'])} fired {rule['busiest_day']:,} times in one day", ""),
                ]
            )
    guard = usage["guard"]
    say(f"Guard: fired {counted(guard['firings'], 'time')}, lifted {counted(guard['lifted'], 'time')}")
    _say_write_backs(usage["write_backs"])
    _say_failures(usage["repeated_failures"][:limit])


def _say_failures(rows: list[dict[str, Any]]) -> None:
    if rows:
        say([("\nsessions  last        failure that repeats", "bold")])
    for row in rows:
        record = one_line(row["record"] or "no record")
        say(f"{row['sessions']:8}  {row['last']}  {one_line(row['error'], 100)} ({record})")


def _say_records(rows: list[dict[str, Any]], limit: int) -> None:
    if rows:
        say([("\nrecalled  reused  fired  met again  last        record", "bold")])
    for row in rows[:limit]:
        counts = f"{row['recalled']:8}  {row['reused']:6}  {row['fired']:5}  {row['met_again']:9}"
        say(f"{counts}  {row['last']}  {one_line(row['id'])}")
    if len(rows) > limit:
        say(f"and {len(rows) - limit:,} more")


def _say_write_backs(counts: dict[str, Any]) -> None:
    rate = "" if counts["skip_rate"] is None else f" ({counts['skip_rate']:.0%})"
    say(
        f"Write-backs: {counts['add']} added, {counts['correct']} corrected, {counts['reuse']} reused, "
        f"{counts['skip']} skipped{rate}; {counted(counts['held'], 'stop')} held"
    )
    for reason, count in counts["skip_reasons"].items():
        say(f"  skipped {counted(count, 'time')}: {one_line(reason, 100)}")
