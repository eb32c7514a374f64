"""The second look at Markdown whose hash or seal no longer fits: has only its layout changed?

The `gist` that is stored beside the hash answers that. Where there is none, Git has the text that was hashed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes
from kbhooks.core.gist import gist, is_markdown
from kbhooks.project.project import Project
from kbhooks.records.record import Record

_FOLDER = "reformatted"
_VERSIONS = 30
_SECONDS = 5


def has_gist(path: str, size: int) -> bool:
    """A hook could not parse more in its time."""
    return is_markdown(path) and size <= limits.NOTE_BYTES


def committed_versions(folder: str, path: str) -> Iterator[bytes]:
    """The latest contents of the file at this path within the folder, newest first."""
    from kbhooks.git.run import Git, GitError

    git = Git(folder, timeout=_SECONDS)
    with suppress(GitError, ValueError):
        for commit in git.ask("log", f"-{_VERSIONS}", "--format=%H", "--", f":(literal){path}").split():
            yield git.run("cat-file", "blob", f"{commit}:./{path}").stdout


def second_look(
    project: Project,
    path: str,
    content: bytes | str,
    stored: list[str],
    noted: str,
    gist_if_it_fits: Callable[[bytes], str],
    look: Callable[[str], Any],
) -> Any:
    """What `look` says to the gist of the text that has the `stored` hashes; None if that is not known.

    The answer is kept while the file has this content, so a hook needs neither the parser nor Git again.
    """

    def answer() -> dict[str, Any]:
        earlier = map(gist_if_it_fits, committed_versions(*os.path.split(path)))
        wanted = noted or next(filter(None, earlier), "")
        return {"answer": look(wanted) if wanted else None}

    if not has_gist(path, len(content)):
        return None
    name = os.path.join(_FOLDER, digest("\0".join([project.display(path), noted, *stored])))
    return project.cached(name, [digest(content)], answer).get("answer")


def is_same_source(project: Project, path: str, content: bytes, entry: dict[str, str]) -> bool:
    """Whether a file in raw/ still says what it did when this `hash` and `gist` were noted."""
    expected = entry.get("hash", "")
    return expected in ("", source_hash(content)) or bool(
        second_look(
            project,
            path,
            content,
            [expected],
            entry.get("gist", ""),
            lambda old: gist(project.decode(old)) if source_hash(old) == expected else "",
            lambda wanted: source_fields(project, path, content).get("gist") == wanted,
        )
    )


def source_hash(content: bytes) -> str:
    """The same whichever line ends Git checked the file out with."""
    return digest(content.replace(b"\r\n", b"\n"), 32)


def source_fields(project: Project, path: str, content: bytes) -> dict[str, str]:
    """What is noted of a source, to tell later whether it has changed."""
    fields = {"hash": source_hash(content)}
    return fields | {"gist": gist(project.decode(content))} if has_gist(path, len(content)) else fields


def is_same_claim(project: Project, record: Record, entry: dict[str, str]) -> bool:
    """Whether a record, or one lesson in it, still says what it did when a page cited it."""
    expected = entry.get("hash", "")

    def gists(content: bytes, claim_hash: str = "") -> list[str]:
        from kbhooks.records.lessons.split import with_lessons

        notes = with_lessons(_parsed(project, record, content))
        return [one.gist() for one in notes if not claim_hash or one.has_claim(claim_hash)]

    content = _content(record)
    return bool(
        second_look(
            project,
            record.path,
            content,
            [expected],
            entry.get("gist", ""),
            lambda old: next(iter(gists(old, expected)), ""),
            lambda wanted: wanted in gists(content),
        )
    )


def is_still_sealed(project: Project, record: Record, key: str) -> bool:
    """For a `proof` or `confirmed` entry without a gist. One that has it was judged with its record."""
    judged, holder = record.vouching()
    if key == "confirmed" and holder is not judged:
        return _fits_verdict(project, judged, holder.entry(key))
    entry = record.entry(key)
    if not entry.get("seal") or entry.get("gist") or record.origin.revision:
        return False

    def gist_of(content: bytes, only_intact: bool) -> str:
        note = _parsed(project, record, content)
        is_of_use = note and (key in note.intact or not only_intact)
        return note.seal_gist(key, note.entry(key)) if note and is_of_use else ""

    content = _content(record)
    return bool(
        second_look(
            project,
            record.path,
            content,
            [key, entry["seal"]],
            "",
            lambda old: gist_of(old, True),
            lambda wanted: gist_of(content, False) == wanted,
        )
    )


def _fits_verdict(project: Project, record: Record, entry: dict[str, str]) -> bool:
    """A verdict has a gist, but the index reads the record without it."""

    def fits(wanted: str) -> bool:
        from kbhooks.records.lessons.split import with_lessons

        notes = (one for one in with_lessons(_parsed(project, record, content)) if one.part == record.part)
        return any(one.seal_gist("confirmed", entry) == wanted for one in notes)

    if not entry.get("gist") or record.origin.revision:
        return False
    content, stored = _content(record), [record.part, *entry.values()]
    return bool(second_look(project, record.path, content, stored, entry["gist"], lambda _: "", fits))


def _content(record: Record) -> bytes:
    with suppress(OSError, KbError):
        return read_bytes(record.path, limits.NOTE_BYTES)
    return b""


def _parsed(project: Project, record: Record, content: bytes) -> Record | None:
    from kbhooks.records.parse import parse_note

    with suppress(KbError):
        return parse_note(project.decode(content), record.name, record.origin)
    return None
