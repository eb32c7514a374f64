"""The confirmed records that a tool call touches, by kbhooks' commands or by hand."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from kbhooks.actions.confirmed.stakes import (
    DELETE,
    FORGET,
    MOST_COPIES,
    OVERRULE,
    Stake,
    is_confirmed,
    named_in,
    stakes_of,
)
from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.events import Decision, Event
from kbhooks.core.files import read_bytes, relative_to
from kbhooks.core.paths import resolved
from kbhooks.core.text import one_line, slashed
from kbhooks.guard.shell.reading import REMOVES, Reading, Write, is_known
from kbhooks.project.project import Project, find_project, project_or_personal
from kbhooks.records.kinds import VERDICTS_FOLDER
from kbhooks.records.stores.joined import stores_in_tree, stores_of
from kbhooks.records.stores.store import Store, is_verdict_name, note_names
from kbhooks.session.state import Session

if TYPE_CHECKING:
    from kbhooks.recall.index.database import Index
    from kbhooks.records.record import Record

_MOST_NAMED = 5
# They leave what a note says, and so its seal, as it is.
_KEEPERS = ("touch", "chmod", "chown", "prettier", "mdformat", "markdownlint", "dprint", "deno", "biome")
# New text that consists of keys which no seal covers.
_UNSEALED = r"(?:(?:tags|applies_when|symptoms|updated):.*\n?(?: *- .*\n?)*)+"
_SUPERSEDES = r"(?m)^supersedes:(.*(?:\n *- .*)*)"


def ask_and_watch(
    event: Event,
    project: Project,
    session: Session,
    reading: Reading,
    commands: list[tuple[str, list[str]]],
    writes: list[Write],
    *,
    anywhere: bool,
) -> Decision | None:
    """`anywhere`: the call does not show which notes it writes."""
    stakes: list[Stake] = []
    for folder, words in commands:
        ids, options = named_in(words)
        there = project_or_personal(folder) if is_known(folder) else project
        # The command will take its own copy, unless a sandbox keeps it from the state folder.
        anywhere |= not all(map(is_known, ids))
        stakes += stakes_of(there, words[0], list(filter(is_known, ids)), options) if there else ()
    for write in dict.fromkeys(writes):
        stakes += _by_hand(project, write, reading.content)
    if writes and (lists := re.findall(_SUPERSEDES, reading.content)):
        ids = re.findall(r"\w[\w./#-]*", " ".join(lists))
        stakes += stakes_of(project_or_personal(os.path.dirname(writes[0][0])) or project, "add", ids, {})
    stakes = [*(_all_confirmed(project) if anywhere else ()), *stakes]
    if not stakes:
        return None
    from kbhooks.actions.confirmed.copies import watch

    if session.is_stored:
        watch(stakes, session.token, project)
    # A retired record has no say any more, but its text can still be lost.
    lines = [
        _line(stake) for stake in stakes if stake.verb in (FORGET, DELETE) or (stake.verb and stake.is_live)
    ]
    if not (lines and event.abilities.asks) or event.is_unattended:
        return None
    lines = list(dict.fromkeys(lines))
    more = f"; and {len(lines) - _MOST_NAMED} more" if len(lines) > _MOST_NAMED else ""
    what = "; ".join(lines[:_MOST_NAMED]) + more
    return Decision("ask", f"kbhooks: let the agent {what}? Only a human can approve this.")


def _line(stake: Stake) -> str:
    record = stake.record
    vouched = record.confirmation
    by = f" by {one_line(vouched.by, 40)} on {vouched.day}" if vouched else ""
    ending = ", which leaves no copy" if stake.verb == FORGET else ""
    return f'{stake.verb} {one_line(record.id, 120)} ("{one_line(record.title, 80)}", confirmed{by}){ending}'


def _by_hand(project: Project, write: Write, content: str) -> Iterator[Stake]:
    given, how, by = write
    # Taking a link away leaves what it leads to.
    path = resolved(os.path.normpath(given), follow=False) if how == REMOVES else resolved(given)
    is_folder = os.path.isdir(path)
    if not (is_folder or _may_be_confirmed(path) or _has_verdicts(project, path)):
        return
    is_gone = how == REMOVES or by in ("git mv", "git rm")
    is_kept = is_folder or by.startswith(_KEEPERS)
    # A worktree's own files are in no store of a reader outside it.
    for reader in filter(None, (find_project(os.path.dirname(path)), project)):
        files = _files_under(reader, path)
        records = _confirmed_among(reader, files)
        if not (records or (files and _has_verdicts(reader, path))):
            continue
        from kbhooks.recall.index.access import ask_index

        places = {(store.name, name) for store, name in files.values()}
        found = ask_index(reader, partial(_at_stake, records, places))
        for record, is_live in found.items():
            if (record.origin.store, record.name) not in places:
                verb = "" if is_kept and not is_gone else OVERRULE
            else:
                # A call does not show which lesson of a file it changes, and most add one. The stop knows.
                is_spared = is_kept or record.part or _keeps_its_word(record, content)
                verb = DELETE if is_gone else "" if is_spared else "edit"
            yield Stake(reader, record, verb, is_live)
        if found:
            return


def _has_verdicts(project: Project, path: str) -> bool:
    """Whether the file may be one, or be confirmed by one. It spares the index."""
    stores = stores_of(project) if os.path.lexists(path) or is_verdict_name(slashed(path)) else []
    return any(os.path.isdir(os.path.join(store.folder, VERDICTS_FOLDER)) for store in stores)


def _at_stake(records: list[Record], places: set[tuple[str, str]], index: Index) -> dict[Record, bool]:
    """The records, and those confirmed by a verdict that are in these places or have a verdict there."""
    from kbhooks.recall.catalog import vouched_for
    from kbhooks.records.verdicts import file_key, key_of

    # A new verdict can retire what an older one confirms.
    keys = {file_key(name) for _, name in places if is_verdict_name(name)}
    found = {record: index.is_live(record) for record in records}
    for record, is_live in vouched_for(index, {name for _, name in places}, MOST_COPIES).items():
        is_judged = not keys.isdisjoint((key_of(record), file_key(record.name)))
        is_touched = is_judged or (record.origin.store, record.name) in places
        if is_touched and is_confirmed(index.project, record):
            found[record] = is_live
    return found


def _files_under(project: Project, path: str) -> dict[str, tuple[Store, str]]:
    return {
        file: (store, name)
        for store in (*stores_in_tree(project), *stores_of(project))
        if not store.unlanded
        and (relative_to(path, store.folder) is not None or relative_to(store.folder, path))
        for name in (note_names(store) if os.path.isdir(path) else [relative_to(path, store.folder) or ""])
        if relative_to(file := os.path.join(store.folder, name), path) is not None and store.holds(name)
    }


def _confirmed_among(project: Project, files: dict[str, tuple[Store, str]]) -> list[Record]:
    """Those that hold their confirmation themselves."""
    notes = (file for file, (_, name) in files.items() if not is_verdict_name(name))
    if not (likely := list(islice(filter(_may_be_confirmed, notes), MOST_COPIES))):
        return []
    from kbhooks.records.parse import record_or_none

    records = (record_or_none(*files[file]) for file in likely)
    return [record for record in records if record and is_confirmed(project, record)]


def _may_be_confirmed(path: str) -> bool:
    """It spares the parsers. UTF-16 has a zero beside each letter."""
    with suppress(OSError, KbError):
        text = read_bytes(path, limits.NOTE_BYTES).replace(b"\0", b"")
        return b"confirmed" in text and b"seal" in text
    return False


def _keeps_its_word(record: Record, content: str) -> bool:
    """A call shows its new text only: a whole note, or some lines of one."""
    from kbhooks.records.parse import parse_note

    with suppress(KbError):
        new = parse_note(content.replace("\r\n", "\n"), record.name, record.origin)
        if new:
            new.verdicts = record.verdicts
        if new and new.confirmation and new.confirmation.holds:
            return all(new.meta.get(key) == record.meta.get(key) for key in ("status", "proof", "sources"))
    return bool(re.fullmatch(_UNSEALED, content.strip()))


def _all_confirmed(project: Project) -> list[Stake]:
    from kbhooks.recall.catalog import vouched_for
    from kbhooks.recall.index.access import FOLLOW_UP_SECONDS, ask_index

    def confirmed(index: Index) -> list[Record]:
        # The key of these facts starts with 2 for a record that has a confirmation.
        rows = index.rows("SELECT note FROM facts WHERE kind IN ('listed', 'preference') AND key >= '2'")
        return index.live_among([note for (note,) in rows[:MOST_COPIES]]) + [
            one for one, is_live in vouched_for(index, None, MOST_COPIES).items() if is_live
        ]

    records = ask_index(project, confirmed, seconds=FOLLOW_UP_SECONDS)
    return [Stake(project, record, "", True) for record in records if is_confirmed(project, record)]
