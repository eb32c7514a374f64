"""Checks on whether the project's own tests run the code that they should."""

from collections.abc import Iterator

from kbhooks.doctor.check import WARNING, Check
from kbhooks.project.collectors import missing_exclusions
from kbhooks.project.editable import danger_of, stray_environments
from kbhooks.project.packages import packages_in, setup_command
from kbhooks.project.project import Project


def check_environment(project: Project) -> Iterator[Check]:
    if not project.worktree:
        return
    for problem, fix in missing_exclusions(project):
        yield Check(WARNING, "tests", problem, fix)
    # From the shared checkout, all worktrees are looked at.
    others = project.worktree.linked_trees() if project.tree == project.root else []
    strays: dict[str, str] = {}
    for top in (project.tree, *(tree.top for tree in others)):
        for environment in stray_environments(project, top):
            strays.setdefault(environment, top)
    for environment, top in strays.items():
        python = [package for package in packages_in(top) if package.manager.language == "python"]
        command = project.config.start_setup or setup_command(python)
        fix = "use an environment of that tree's own" + (f", which this makes: {command}" if command else "")
        yield Check(WARNING, "python", f"in {top}: {danger_of(environment)}", fix)
