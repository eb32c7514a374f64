"""What the human can do about an item. Each action returns the files that it has changed."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from kbhooks.actions.amendment import as_at_home, verdict_file
from kbhooks.actions.confirm import confirm
from kbhooks.actions.confirmed.copies import content_of, displaced_file, drafts_folder
from kbhooks.actions.confirmed.restore import restore
from kbhooks.actions.retire import retire
from kbhooks.actions.validation import lint_errors
from kbhooks.actions.verify import MayRun, Renewal, Verified, verify_all
from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import private_folder, read_bytes, remove, write_atomic
from kbhooks.core.secrets.scanner import find_secrets
from kbhooks.labels.citations import sources_to_renew
from kbhooks.labels.diff import has_changed
from kbhooks.labels.evidence import NOT_HERE
from kbhooks.labels.proofs import TIMEOUT_SECONDS
from kbhooks.labels.subject import Subjects
from kbhooks.recall.catalog import get_record, labeller
from kbhooks.records import unlanded
from kbhooks.records.record import Record
from kbhooks.records.write import ChangedMeanwhile, checked_note, sole_writer
from kbhooks.review.item import FAILING, OVERRULED, Item
from kbhooks.review.overruled import texts_of

CONFIRM, EDIT, CITE, VERIFY, RETIRE, RESTORE = "confirm", "edit", "cite again", "verify", "retire", "restore"


class Undone(NamedTuple):
    files: list[str]
    # As `restore` reports them.
    successors: list[str]
    displaced: str


def open_to(item: Item, shown: dict[str, Any]) -> list[str]:
    """Those that would work. `shown` is what `show` says of it."""
    record = item.record
    is_sound = item.is_live and not (record.problem and record.is_editable)
    subject = Subjects(item.project).of(record)
    is_checkable = is_sound and record.is_editable and subject and not item.is_orphan
    evidence = shown["evidence"]
    needs_citing = has_changed(evidence) or _sources(item)
    # A confirmation ends these only for a record that nobody can cite again.
    stays_stale = record.is_editable and (needs_citing or "stale" in record.statuses)
    works = {
        CONFIRM: is_sound and not (item.has(FAILING) or stays_stale or shown["faults"]),
        EDIT: item.is_live,
        CITE: is_checkable and needs_citing and all(entry["state"] != NOT_HERE for entry in evidence),
        VERIFY: is_checkable and item.has(FAILING),
        RETIRE: is_sound,
        RESTORE: item.has(OVERRULED) and (_has_copy(item) or _text_in_git(item)),
    }
    return [name for name, would_work in works.items() if would_work]


def faults_of(item: Item) -> list[str]:
    """What lint would refuse the review's commit for, and with it every other decision."""
    if not item.is_live or not item.record.is_editable or item.record.problem:
        return []
    return _faults(item, item.project.decode(content_of(own_file(item))))


def confirm_item(item: Item) -> list[str]:
    return [verdict_file(item.project, confirm(item.project, item.record, at_terminal=True))]


def retire_item(item: Item, reason: str, by: Record | None) -> list[str]:
    with _watching(*(verdict_file(item.project, one) for one in (item.record, by) if one)) as changed:
        retire(item.project, item.record.id, reason, by.id if by else "")
    return changed


def _sources(item: Item) -> list[str]:
    return sources_to_renew(labeller(item.project).sources, item.record)


def verify_item(item: Item, evidence: Sequence[str] | None, may_run: MayRun) -> tuple[list[str], Verified]:
    """It cites these lines and the sources again, although the proof may not run. None only runs that."""
    subject = Subjects(item.project).of(item.record) or item.project
    lines = [os.path.join(subject.tree, at) for at in evidence or ()]
    renewal = Renewal("", lines, [] if evidence is None else _sources(item))
    with _watching(own_file(item)) as changed:
        done = next(verify_all(item.project, [item.record.id], renewal, TIMEOUT_SECONDS, may_run))
    return changed, done


def edit_item(item: Item, editor: Callable[[str], None]) -> list[str]:
    """The editor gets a draft, so that no agent reads and no commit takes a faulty edit.

    A draft that is refused stays, and the next edit of the same text goes on with it.
    """
    project, record, file = item.project, item.record, own_file(item)
    before = content_of(file)
    folder = drafts_folder(project, record)
    draft = os.path.join(folder, f"{digest(os.fsencode(file) + before, 8)}-{os.path.basename(file)}")
    if not os.path.exists(draft):
        private_folder(folder)
        write_atomic(draft, before)
    try:
        editor(draft)
        if (after := read_bytes(draft, limits.NOTE_BYTES)) == before:
            return []
        _check(item, project.decode(before), project.decode(after))
        with sole_writer(project, record):
            if content_of(file) != before:
                raise ChangedMeanwhile(record)
            _save(item, file, after)
        return [file]
    except KbError as error:
        raise KbError(f"the edit was not saved: {error.message}", f"your text is in {draft}") from None
    finally:
        if content_of(draft) == content_of(file):
            remove(draft)


def restore_item(item: Item) -> Undone:
    if item.copy and _has_copy(item):
        with _watching(*item.copy.places(), verdict_file(item.project, item.record)) as changed:
            done = restore(item.project, item.copy.id if item.copy.part else item.copy.path)
        others = [get_record(done.project, one).path for one in done.successors]
        return Undone([*changed, *others], done.successors, done.displaced)
    file = own_file(item)
    private_folder(os.path.dirname(displaced := displaced_file(item.project, file)))
    with sole_writer(item.project, item.record):
        write_atomic(displaced, content_of(file))
        _save(item, file, _text_in_git(item))
    return Undone([file], [], displaced)


def own_file(item: Item) -> str:
    """The file with its text that is the reviewer's to change: in a worktree, the copy there."""
    return verdict_file(item.project, item.record) if item.record.is_editable else item.record.path


@contextmanager
def _watching(*files: str) -> Iterator[list[str]]:
    """A list that gets those of these files which have changed meanwhile."""
    before, changed = {file: content_of(file) for file in files}, list[str]()
    yield changed
    changed += [file for file, content in before.items() if content_of(file) != content]


def _has_copy(item: Item) -> bool:
    return bool(item.copy and item.copy.change())


def _text_in_git(item: Item) -> bytes:
    """Empty too if putting it back would not do: while another record supersedes this one."""
    record = item.record
    would_do = record.is_editable and (item.is_live or record.statuses == ["retired"])
    return texts_of(item, own_file(item))[0] if would_do else b""


def _check(item: Item, before: str, after: str) -> None:
    """An edit need not mend the faults that the record had already."""
    record = as_at_home(item.project, item.record)[1]
    for line, kind in find_secrets(after):
        raise KbError(f"line {line} holds what looks like a secret ({kind})")
    checked_note(after, record.name)
    if record.is_editable:
        old, new = _faults(item, before), _faults(item, after)
        if errors := [error for error in new if error not in old]:
            raise KbError("; ".join(errors))


def _faults(item: Item, text: str) -> list[str]:
    project, record = as_at_home(item.project, item.record)
    return lint_errors(project, record.origin.store, record.name, text, [])


def _save(item: Item, file: str, content: bytes) -> None:
    write_atomic(os.path.realpath(file), content)
    unlanded.keep(as_at_home(item.project, item.record)[0], file)
