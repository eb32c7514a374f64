"""Running the rules, for the CLI, the stop hook, a commit and a landing alike."""

import os
from collections.abc import Callable, Iterator, Sequence

from kbhooks.core.globs import matches_path
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.lint.findings import ERROR, NOTICE, Finding, Problem, Repair, mildest
from kbhooks.lint.survey import Survey
from kbhooks.lint.table import LINT_RULES, LintRule
from kbhooks.project.project import Project
from kbhooks.records.stores.store import Store

Progress = Callable[[int, int], None]
_RULE_IDS = {rule.id for rule in LINT_RULES}


def lint(
    project: Project,
    paths: list[str] | None = None,
    *,
    errors_only: bool = False,
    progress: Progress | None = None,
    bare: Sequence[Store] = (),
) -> list[Finding]:
    """The findings in these absolute files and folders, or in every store and `bare` folder.

    `errors_only` is for callers that act on nothing else: it spares comparing with every other record.
    """
    survey = Survey(project, paths, errors_only=errors_only, bare=bare)
    return [finding for finding, _ in _run(survey, progress)]


def lint_staged(project: Project, also: list[str] | None = None) -> list[Finding]:
    """The errors in what is about to be committed, as it is staged, and in these further paths."""
    from kbhooks.lint.staged import is_merging, staged_content

    staged = staged_content(project, Survey(project).stores)
    # In a merge, the pre-commit framework also names files that come in unchanged.
    paths = [*staged, *(also if also and not is_merging(project) else ())]
    survey = Survey(project, paths, staged=staged, errors_only=True)
    return [finding for finding, _ in _run(survey)] if paths else []


def fix(project: Project, paths: list[str] | None = None, bare: Sequence[Store] = ()) -> list[Finding]:
    """Repair what is mechanical, and return the findings that were repaired."""
    from kbhooks.records.write import rewrite, sole_writer

    survey = Survey(project, paths, bare=bare)
    repairs: dict[str, list[Repair]] = {}
    fixed = []
    for finding, problem in _run(survey, rules=[rule for rule in LINT_RULES if rule.fixes]):
        if finding.fixable and problem.repair:
            repairs.setdefault(problem.path, []).append(problem.repair)
            fixed.append(finding)
    for note in survey.notes:
        changes: dict[str, object] = {}
        body = note.record.body
        for repair in repairs.get(note.record.path, []):
            changes |= repair.keys
            body = body.replace(*repair.replace) if repair.replace else body
        if note.record.path in repairs:
            with sole_writer(project, note.record):
                rewrite(note.record, changes, body)
    return fixed


def failing(findings: list[Finding]) -> list[Finding]:
    """Those for which `kbhooks lint` exits 1."""
    return [finding for finding in findings if finding.severity != NOTICE]


def _run(
    survey: Survey, progress: Progress | None = None, rules: list[LintRule] | None = None
) -> list[tuple[Finding, Problem]]:
    ignored = survey.config.lint_ignore
    rules = [
        rule
        for rule in rules or LINT_RULES
        if rule.id not in ignored and (rule.severity == ERROR or not survey.errors_only)
    ]
    found: dict[Finding, Problem] = {}
    for done, rule in enumerate(rules, 1):
        found.update(_findings(rule, survey))
        if progress:
            progress(done, len(rules))
    return sorted(found.items(), key=lambda pair: (pair[0].path, pair[0].line))


def _findings(rule: LintRule, survey: Survey) -> Iterator[tuple[Finding, Problem]]:
    for problem in rule.check(survey):
        note = survey.note_at(problem.path)
        is_foreign = bool(note and note.record.foreign)
        if (is_foreign and not rule.foreign) or not survey.covers(problem.path):
            continue
        severity = mildest(rule.severity, problem.severity, rule.foreign if is_foreign else ERROR)
        path = survey.project.display(problem.path)
        if (survey.errors_only and severity != ERROR) or is_ignored(survey.config.lint_ignore, rule.id, path):
            continue
        if note and not rule.also_retired and not survey.is_live(note.record):
            continue
        # Writing would replace a link, or lose what a damaged front matter holds.
        may_write = note and not is_foreign and not note.record.problem and not os.path.islink(problem.path)
        message = mask_secrets(problem.message)
        yield (
            Finding(rule.id, severity, path, problem.line, message, bool(problem.repair and may_write)),
            problem,
        )


def is_ignored(entries: list[str], rule: str, path: str) -> bool:
    """An entry of `lint.ignore` is a rule, `RULE:GLOB`, or a glob for every rule."""
    parts = (entry.partition(":") for entry in entries if entry not in _RULE_IDS)
    globs = (glob.strip() if colon else name for name, colon, glob in parts if not colon or name == rule)
    return rule in entries or any(matches_path(glob, path) for glob in globs)
