from __future__ import annotations

import os
import shlex
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from kbhooks.cli.options import current_project, current_repository, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, one_line, some_of

if TYPE_CHECKING:
    from kbhooks.worktrees.status import RepositoryStatus


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Show every worktree: its thread, commits ahead, uncommitted changes and place in the queue.

    At a root of many repositories, it shows those of each.

    \b
    Example:
      kbhooks status
    """
    from kbhooks.worktrees.many.choice import NotSetUp
    from kbhooks.worktrees.remote.standing import notices
    from kbhooks.worktrees.status import repository_statuses

    try:
        project = current_repository()
    except NotSetUp:
        project = current_project()
    found = [] if project.is_personal else repository_statuses(project)
    inner = [one for one in found if one.name]
    stores = notices(project)
    if as_json:
        return say_json(_fields(found) | ({"stores": [one._asdict() for one in stores]} if stores else {}))
    for notice in stores:
        say(notice.line())
    for one in found:
        _show(one)
    busy = [one for one in found if one.worktrees or one.orphans]
    if project.is_personal:
        names = some_of([store["name"] for store in project.config.stores])
        say(f"no project here, so only your own stores are recalled: {names}; for worktrees: kbhooks install")
    elif inner:
        way = "to make one: cd REPOSITORY && kbhooks start NAME"
        say(f"{len(inner) - len(busy)} of {len(inner)} repositories have no worktrees; {way}")
    elif not busy:
        say("no worktrees; to make one: kbhooks start NAME")
    return None


def _fields(found: list[RepositoryStatus]) -> dict[str, object]:
    trees, orphans, repositories = [], [], []
    for one in found:
        mark = {"repository": one.name} if one.name else {}
        trees += [asdict(tree) | mark for tree in one.worktrees]
        orphans += [{"name": name, "records": records, **mark} for name, records in one.orphans.items()]
        faults = [{"message": fault.message, "fix": fault.hint} for fault in one.faults]
        repositories += [{"name": one.name, "path": one.path, "faults": faults}] if one.name else []
    return {"worktrees": trees, "orphans": orphans} | ({"repositories": repositories} if repositories else {})


def _show(repository: RepositoryStatus) -> None:
    from kbhooks.worktrees.many.choice import run_in

    def line(name: str, text: str, way: str = "") -> None:
        way = run_in(repository.path, way, os.getcwd()) if way and repository.name else way
        say([(" ".join(filter(None, [repository.name, name])), "bold"), (f": {text}{way}", "")])

    for tree in repository.worktrees:
        facts = [
            "landed" if tree.landed else f"{counted(tree.ahead, 'commit')} ahead of {tree.base or 'HEAD'}",
            tree.uncommitted and counted(len(tree.uncommitted), "uncommitted change"),
            tree.queue and f"number {tree.queue} in the queue",
        ]
        line(tree.name, ", ".join(str(fact) for fact in facts if fact))
        say([(f"  {tree.path}", "dim")])
        for label, text in (("goal", tree.goal), ("next", tree.next)):
            if text:
                say(f"  {label}: {one_line(text, 200)}")
    for name, records in repository.orphans.items():
        left = f"removed, with {counted(len(records), 'unlanded record')}"
        line(name, f"{left}; to put them in the store: ", f"kbhooks drop {shlex.quote(name)}")
    for name, way in repository.unfinished.items():
        line(name, "dropped unfinished; to bring it back: ", way)
    for fault in repository.faults:
        line("", f"{one_line(fault.message)}; in that repository: {fault.hint}")
