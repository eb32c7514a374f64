"""Checks on the repositories under a root, and on the one around a package, in a few lines for all."""

import os
import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from kbhooks.core.text import counted, some_of
from kbhooks.doctor.check import FAULT, OK, WARNING, Check
from kbhooks.doctor.repository import check_repository, refusal_of_git
from kbhooks.install.drift import drifted
from kbhooks.project.family import inner_repositories, is_root, repository_of
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.worktrees.many.choice import run_in


def check_repositories(project: Project) -> Iterator[Check]:
    if not (is_root(project) and project.is_own()):
        return
    if not (repositories := [*inner_repositories(project), *filter(None, [repository_of(project.root)])]):
        return
    # The time goes on waiting for Git.
    with ThreadPoolExecutor() as pool:
        findings = list(pool.map(_findings, repositories))
    trees = sum(len(one.worktree.linked_trees()) for one in repositories if one.worktree)
    own = sum(not one.lender for one in repositories)
    facts = f"{own} with a store, {counted(trees, 'worktree')}"
    yield Check(OK, "repositories", f"{len(repositories)} checked: {facts}")
    # What comes of the root's config is found in each that goes by it.
    alike: dict[Check, list[Project]] = {}
    for repository, checks in zip(repositories, findings, strict=True):
        for check in checks:
            alike.setdefault(check, []).append(repository)
    for check, (first, *others) in alike.items():
        names = some_of([project.display(one.root) for one in (first, *others)])
        is_command = check.fix.startswith(("kbhooks ", "git "))
        fix = run_in(first.root, check.fix, os.getcwd()) if is_command else f"in {names}: {check.fix}"
        yield check._replace(message=f"{names}: {check.message}", fix=check.fix and fix)


def _findings(repository: Project) -> list[Check]:
    if not repository.lender:
        repository.without_trace()
    if fault := refusal_of_git(repository):
        return [fault]
    checks = [check for check in check_repository(repository) if check.state != OK]
    if not repository.lender:
        config = repository.config
        checks += [Check(WARNING, "config", warning, "correct that key") for warning in config.warnings]
        checks += [Check(FAULT, "config", error.message, error.hint) for error in config.errors()]
        checks += [
            Check(FAULT, "files", f"{name}: {problem}", "kbhooks install --yes")
            for name, problem in drifted(repository)
        ]
    unlanded.refresh_all(repository)
    for name, records in unlanded.orphans(repository).items():
        message = f"the removed worktree {name} left {counted(len(records), 'unlanded record')}"
        checks.append(Check(WARNING, "store", message, f"kbhooks drop {shlex.quote(name)}"))
    return checks
