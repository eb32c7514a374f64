"""Printing what `install` or `uninstall` changes."""

from kbhooks.cli.output import say
from kbhooks.install.install import Plan

_COLOURS = {"create": "green", "update": "yellow", "remove": "red"}


def show_plan(plan: Plan, *, done: bool) -> None:
    installation = plan.installation
    place = "your home folder" if installation.scope == "user" else installation.project.root
    say(f"In {place} ({installation.scope} scope):" if plan.visible else f"Nothing to change in {place}.")
    for change in plan.visible:
        verb = f"{change.verb}d" if done else f"would {change.verb}"
        say([(f"  {verb} ", _COLOURS[change.verb]), (change.name, "")])
    for note in plan.notes:
        say(note)


def plan_fields(plan: Plan, dry_run: bool) -> dict[str, object]:
    return {
        "scope": plan.installation.scope,
        "dry_run": dry_run,
        "changes": [{"action": change.verb, "path": change.path} for change in plan.visible],
        "notes": plan.notes,
    }
