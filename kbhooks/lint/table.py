"""Every rule, as one table. A new one is a row here and two stores in fixtures/rules/."""

from collections.abc import Callable
from typing import NamedTuple

from kbhooks.lint.checks import claims, evidence, fields, links, setup
from kbhooks.lint.findings import ERROR, NOTICE, WARNING
from kbhooks.lint.survey import Check
from kbhooks.project.project import Project


class LintRule(NamedTuple):
    id: str
    # The worst that one of its findings can be.
    severity: str
    check: Check
    says: str
    # The worst for another tool's note; "" where the rule does not apply to those.
    foreign: str = NOTICE
    also_retired: bool = False
    fixes: bool = False


class HookRule(NamedTuple):
    id: str
    default: str
    mode: Callable[[Project], str]
    says: str


LINT_RULES = (
    LintRule("unreadable", ERROR, fields.unreadable, "A record is readable text, within the limits."),
    LintRule("newer-format", ERROR, fields.newer_format, "A record has a format that this version knows."),
    LintRule(
        "front-matter", ERROR, fields.front_matter, "Front matter is valid YAML and names a kind.", ERROR
    ),
    LintRule("required-field", ERROR, fields.required_fields, "A record has the fields of its kind.", ""),
    LintRule("date", ERROR, fields.dates, "Dates are valid and written YYYY-MM-DD.", "", fixes=True),
    LintRule("relative-date", ERROR, fields.relative_dates, 'Text gives dates, not "yesterday".'),
    LintRule("label-claimed", ERROR, fields.typed_labels, "Nobody types a label.", fixes=True),
    LintRule("trigger", ERROR, fields.triggers, "`when`, `then`, `first` and `after` make a valid rule."),
    LintRule("evidence-missing", ERROR, evidence.missing_evidence, "Cited lines exist in the repository."),
    LintRule("evidence-changed", NOTICE, evidence.changed_evidence, "Cited lines are unchanged."),
    LintRule(
        "evidence-moved", NOTICE, evidence.moved_evidence, "Citations name the right lines.", "", fixes=True
    ),
    LintRule("proof", NOTICE, evidence.proofs, "A proof passed, and on the record's present text.", ""),
    LintRule("source-changed", WARNING, evidence.changed_sources, "A page's sources are unchanged.", ""),
    LintRule("raw-edited", ERROR, evidence.edited_sources, "A file in raw/ is as it was ingested."),
    LintRule("dead-link", ERROR, links.dead_links, "Markdown and [[wiki]] links lead somewhere.", fixes=True),
    LintRule("retired-link", WARNING, links.retired_links, "No link leads to a retired record."),
    LintRule("orphan-page", NOTICE, links.orphan_pages, "Some record links to each page."),
    LintRule("duplicate", WARNING, claims.duplicates, "No two live records say the same."),
    LintRule("same-subject", WARNING, claims.same_subject, "One subject has one live decision or claim."),
    LintRule("retracted", ERROR, claims.retracted_wording, "A corrected claim appears nowhere.", WARNING),
    LintRule("secret", ERROR, claims.secrets, "No store holds a credential.", ERROR, also_retired=True),
    LintRule(
        "instructions-size", NOTICE, setup.instruction_size, "Always-loaded instruction files are short."
    ),
    LintRule("planted-drift", WARNING, setup.planted_files, "Planted files are whole and name what exists."),
    LintRule("config", ERROR, setup.config, "The config can be read, and its stores exist."),
    LintRule("config-key", WARNING, setup.config_keys, "The config has only known keys."),
)

HOOK_RULES = (
    HookRule(
        "shared-checkout",
        "refuse",
        lambda project: project.guard_mode,
        "An agent edits in a worktree, not in the shared checkout.",
    ),
    HookRule(
        "local-state",
        "refuse",
        lambda project: project.guard_mode,
        "An agent does not edit .kbhooks/local/.",
    ),
    HookRule(
        "write-back",
        "require",
        lambda project: project.write_back_mode,
        "A session that changed files, or investigated at length, writes back before it stops.",
    ),
)
