import shlex
from dataclasses import asdict

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, one_line


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Show every worktree: its thread, commits ahead, uncommitted changes and place in the queue.

    \b
    Example:
      kbhooks status
    """
    from kbhooks.records import unlanded
    from kbhooks.worktrees.remote.standing import notices
    from kbhooks.worktrees.removal import removed
    from kbhooks.worktrees.status import statuses

    project = current_project()
    found = statuses(project)
    unlanded.refresh_all(project)
    orphans = unlanded.orphans(project)
    stores = notices(project)
    if as_json:
        left = [{"name": name, "records": records} for name, records in orphans.items()]
        told = {"stores": [notice._asdict() for notice in stores]} if stores else {}
        say_json({"worktrees": [asdict(tree) for tree in found], "orphans": left} | told)
        return
    for notice in stores:
        say(notice.line())
    for tree in found:
        facts = [
            "landed" if tree.landed else f"{counted(tree.ahead, 'commit')} ahead of {tree.base or 'HEAD'}",
            tree.uncommitted and counted(len(tree.uncommitted), "uncommitted change"),
            tree.queue and f"number {tree.queue} in the queue",
        ]
        say([(tree.name, "bold"), (f": {', '.join(str(fact) for fact in facts if fact)}", "")])
        say([(f"  {tree.path}", "dim")])
        for label, text in (("goal", tree.goal), ("next", tree.next)):
            if text:
                say(f"  {label}: {one_line(text, 200)}")
    for name, records in orphans.items():
        way = f"to put them in the store: kbhooks drop {shlex.quote(name)}"
        say([(name, "bold"), (f": removed, with {counted(len(records), 'unlanded record')}; {way}", "")])
    for kept in (kept for kept in removed.every(project) if kept.is_unfinished):
        say([(kept.name, "bold"), (f": dropped unfinished; to bring it back: {kept.command}", "")])
    if not found and not orphans:
        say("no worktrees; to make one: kbhooks start NAME")
