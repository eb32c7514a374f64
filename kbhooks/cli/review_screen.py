"""`review` at a terminal: an item, one key, and the questions that the key needs."""

from functools import partial
from typing import Any

import click

from kbhooks.actions.confirmed.copies import unwatch
from kbhooks.actions.confirmed.stakes import Stake
from kbhooks.actions.show import show_fields
from kbhooks.cli.commands.verify import consent_to_proof
from kbhooks.cli.output import complain, say
from kbhooks.cli.record_text import (
    described_author,
    headline,
    say_diff,
    say_evidence,
    say_record,
    say_restored,
    say_row,
)
from kbhooks.core.errors import KbError, explained
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.core.text import counted
from kbhooks.labels.diff import IN_PLACE
from kbhooks.review import decisions
from kbhooks.review.decisions import CITE, CONFIRM, EDIT, RESTORE, RETIRE, VERIFY
from kbhooks.review.fields import item_fields
from kbhooks.review.item import FAILING, STALE, Item
from kbhooks.review.progress import note_decided
from kbhooks.review.queue import Queue

PASS, QUIT = "pass", "quit"
_KEYS = {CONFIRM: "c", EDIT: "e", CITE: "a", VERIFY: "v", RETIRE: "r", RESTORE: "u", PASS: "p", QUIT: "q"}
# After any other, the record is shown again, so that it can be confirmed as it now reads.
_FINAL = {CONFIRM: "confirmed", RETIRE: "retired", RESTORE: "restored"}

Fields = dict[str, Any]


def say_listed(fields: Fields) -> None:
    _say_heading(fields)
    _say_why(fields)
    say_evidence([entry for entry in fields["evidence"] if entry["diff"]])
    say()


def go_through(queue: Queue) -> None:
    for place, item in enumerate(queue.items):
        try:
            _review(queue, item, f"{place + 1} of {len(queue.items)}")
        except (click.Abort, KeyboardInterrupt, EOFError):
            say(f"\n{counted(len(queue.items) - place, 'record')} left; `kbhooks review` goes on from here")
            return


def _review(queue: Queue, item: Item, place: str) -> None:
    item, shown = _look(queue, item)
    if not queue.is_due(item):
        return
    _say_item(queue, item, shown, place)
    while True:
        choice = _choose([*decisions.open_to(item, shown), PASS, QUIT])
        if choice == QUIT:
            raise click.Abort
        if choice == PASS:
            queue.pass_over(item)
            return
        item, now = _look(queue, item)
        if now != shown:
            say([("It has changed since it was shown, so nothing was done.", "yellow")])
        elif _act(queue, item, shown, choice) and choice in _FINAL:
            say(f"{_FINAL[choice]} {item.listed.id}")
            # The text that comes back may be stale or failing, which nobody has judged yet.
            if not (item := queue.refreshed(item)).has(STALE, FAILING):
                queue.pass_over(item)
                return
        item, now = _look(queue, item)
        if now != shown:
            _say_item(queue, item, shown := now, place)


def _look(queue: Queue, item: Item) -> tuple[Item, Fields]:
    """The item as it is now, and all that is shown of it."""
    item = queue.refreshed(item)
    fields = item_fields(queue, item._replace(listed=item.record))
    whole = show_fields(item.project, item.record.id) if item.is_live else {}
    return item, whole | fields | {"faults": decisions.faults_of(item)}


def _say_item(queue: Queue, item: Item, shown: Fields, place: str) -> None:
    say("", [(f"---- {place} ----", "bold")])
    if item.is_live:
        # The reasons give the label's cause, and a key takes the place of the command.
        is_told = shown["label"] in ("stale", "failing")
        say_record(shown | {"next": "", "label_detail": "" if is_told else shown.get("label_detail", "")})
        say()
    else:
        _say_heading(shown)
    _say_why(shown)
    for fault in shown["faults"]:
        say_row("mend before confirming", fault)
    for twin, fields in zip(item.twins, shown["twins"], strict=True):
        say(headline(fields), verbatim=True)
        say_row("  summary", twin.summary)
        say_row("  apply", masked_line(twin.apply, 500))
    if item.is_orphan:
        say("Its worktree is gone. A decision changes the copy that was kept; see `kbhooks status`.")
    elif item.record.origin.unlanded and item.project.tree != queue.project.tree:
        worktree = queue.project.display(item.project.tree)
        say(f"A decision changes the copy in {worktree}, and lands with that worktree.")


def _say_heading(fields: Fields) -> None:
    say(headline(fields), verbatim=True)
    if author := described_author(fields["author"]):
        say_row("written", author)


def _say_why(fields: Fields) -> None:
    if not described_author(fields["author"]) and fields["author"]["committer"]:
        say_row("first committed by", fields["author"]["committer"])
    for reason in fields["reasons"]:
        say([(f"{reason['name']}: ", "yellow"), (masked_line(reason["detail"]), "")], verbatim=True)
    if fields["confirmed_diff"]:
        say([("since it was confirmed:", "dim")])
        say_diff(fields["confirmed_diff"])


def _act(queue: Queue, item: Item, shown: Fields, choice: str) -> bool:
    """Whether anything was changed. A refusal is shown, and the review goes on."""
    unwatch([Stake(item.project, item.record, "", item.is_live)])
    try:
        if choice == CONFIRM:
            files = decisions.confirm_item(item)
        elif choice == EDIT:
            files = decisions.edit_item(item, lambda draft: click.edit(filename=draft))
        elif choice == RETIRE:
            files = _retire(item)
        elif choice == RESTORE:
            files, successors, displaced = decisions.restore_item(item)
            say_restored(successors, displaced)
        else:
            files = _cite(item, shown) if choice == CITE else _verify(item, None)
    except click.ClickException as error:
        complain(KbError(error.message, "set VISUAL or EDITOR to an editor that works"))
    except (KbError, OSError) as error:
        complain(error if isinstance(error, KbError) else explained(error))
    else:
        note_decided(queue.project, files)
        return bool(files)
    return False


def _retire(item: Item) -> list[str]:
    if not (reason := _ask("Why does it no longer hold? (nothing to go back)")):
        return []
    successors = (one for one in item.twins if click.confirm(f"Does {masked_line(one.id)} replace it?", True))
    return decisions.retire_item(item, reason, next(successors, None))


def _cite(item: Item, shown: Fields) -> list[str]:
    """Lines that can be followed are cited where the screen has shown them. The human names any others."""
    evidence = []
    for entry in shown["evidence"]:
        is_placed = entry["diff"] or entry["state"] in IN_PLACE
        question = f"Where is {masked_line(entry['at'])} now? (PATH:L1-L2, or nothing to go back)"
        evidence.append((is_placed and entry["now"]) or _ask(question))
        if not evidence[-1]:
            return []
    return _verify(item, evidence)


def _verify(item: Item, evidence: list[str] | None) -> list[str]:
    may_run = partial(consent_to_proof, yes=False, as_json=False)
    files, done = decisions.verify_item(item, evidence, may_run)
    if done.refusal:
        complain(done.refusal)
    elif done.record.proof:
        say(f"the proof {'fails' if done.record.proof.exit_code else 'passes'}")
    return files


def _ask(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False)).strip()


def _choose(offered: list[str]) -> str:
    by_key = {_KEYS[name]: name for name in offered}
    while True:
        click.echo("  ".join(f"[{key}] {name}" for key, name in by_key.items()) + " > ", nl=False)
        # It drops a key that was pressed before the prompt, which was not meant for this record.
        if not (key := click.getchar()):
            raise EOFError
        say(choice := by_key.get(key.strip().lower(), ""))
        if choice:
            return choice
