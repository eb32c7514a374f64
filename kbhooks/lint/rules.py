"""Every rule that holds in a project: those of lint, those of the hooks, and the store's own."""

from collections.abc import Iterator
from typing import NamedTuple

from kbhooks.core.text import one_line
from kbhooks.lint.table import HOOK_RULES, LINT_RULES
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records
from kbhooks.records.trigger import read_trigger


class Listed(NamedTuple):
    id: str
    # lint, hook or record.
    source: str
    # What breaking it brings: a severity, or a hook's mode or action; `off` if it is switched off.
    severity: str
    description: str
    fixable: bool = False


def all_rules(project: Project | None) -> list[Listed]:
    """Outside a project, the rules as they are by default."""
    ignored = project.config.lint_ignore if project else []
    return [
        *(
            Listed(rule.id, "lint", "off" if rule.id in ignored else rule.severity, rule.says, rule.fixes)
            for rule in LINT_RULES
        ),
        *(
            Listed(rule.id, "hook", rule.mode(project) if project else rule.default, rule.says)
            for rule in HOOK_RULES
        ),
        *(_triggered(project) if project else ()),
    ]


def _triggered(project: Project) -> Iterator[Listed]:
    for record in all_records(project, bodies=False):
        try:
            trigger = read_trigger(record.meta)
        except ValueError:
            continue  # The rule `trigger` reports it.
        if trigger:
            conditions = ", ".join(
                f"{key} {field} `{pattern}`" for _, key, field, pattern in trigger.watches()
            )
            yield Listed(record.id, "record", trigger.then, one_line(f"{record.title} ({conditions})", 400))
