"""Checks of what notes link to, and of what links to them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote

from kbhooks.claims.copies import files_under
from kbhooks.core.files import relative_to
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.git.worktree import worktree_at, worktree_of
from kbhooks.labels.absence import Absence
from kbhooks.lint.findings import NOTICE, WARNING, Problem, Repair
from kbhooks.project.project import Project
from kbhooks.records.ids import slug
from kbhooks.records.markdown import Link, links
from kbhooks.records.record import UNWRITTEN
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import Store, note_names

if TYPE_CHECKING:
    from kbhooks.lint.survey import NoteFile, Survey


def dead_links(survey: Survey) -> Iterator[Problem]:
    targets = _Targets(survey)
    for note in survey.notes:
        for link in links(note.record.body):
            if link.may_be_code or targets.of(note, link):
                continue
            home = targets.home(note.store)
            named = targets.named(link.target.rpartition("/")[2])
            moved = [path for path in named if targets.home(survey.files[path][0]) == home]
            line, shown = note.body_line(link.offset), masked_line(link.target, 120)
            if link.is_wiki:
                yield note.problem(line, f"[[{shown}]] names no record; mend or remove the link")
            elif relative_to(_beside(note, link), home) is None:
                # What lies beside a repository differs from one machine to the next, so it blocks nothing.
                yield note.problem(line, f"{shown} does not exist on this machine", NOTICE)
            elif len(moved) == 1:
                path = os.path.relpath(moved[0], os.path.dirname(note.record.path)).replace(os.sep, "/")
                yield note.problem(line, f"{shown} is now at {path}", repair=_relink(note, link, path))
            elif link.target in note.record.texts(UNWRITTEN):
                yield note.problem(line, f"{shown} does not exist yet; write it, or remove the link", WARNING)
            else:
                yield note.problem(line, f"{shown} does not exist; mend or remove the link")


def retired_links(survey: Survey) -> Iterator[Problem]:
    targets = _Targets(survey)
    for note in survey.notes:
        for link in links(note.record.body):
            linked = [other.record for other in map(survey.note_at, targets.of(note, link)) if other]
            if not linked or any(map(survey.is_live, linked)):
                continue
            old = linked[0]
            successor = old.entry("retired").get("by") or old.text("superseded_by")
            # A successor may well point back at what it replaced.
            if successor != note.record.id and set(old.names()).isdisjoint(note.record.supersedes):
                advice = f"link to {masked_line(successor, 120)}" if successor else "remove the link"
                yield note.problem(note.body_line(link.offset), f"{old.id} is retired; {advice}")


def orphan_pages(survey: Survey) -> Iterator[Problem]:
    pages = [note for note in survey.notes if note.record.kind == "page" and _is_in_a_wiki(note)]
    # The first page that is compiled from a source has nothing yet that could link to it.
    if not pages or (
        pages[0].record.entries("sources") and sum(note.record.kind == "page" for note in survey.live) == 1
    ):
        return
    targets, reached = _Targets(survey), set()
    for note in survey.live:
        paths = [path for link in links(note.record.body) for path in targets.of(note, link)]
        for source in note.record.entries("sources"):
            paths += targets.named(source.get("at", "").strip("[]"))
        reached |= set(paths) - {note.record.path}
    for page in pages:
        if page.record.path not in reached:
            yield page.problem(1, f"no record links to this page; write [[{page.record.id}]] in one", NOTICE)


class _Targets:
    """Finds the files that a link means. The cheap ways of naming a note are tried first."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.home = cache(self._home)
        self._absence = cache(lambda top: Absence(Project(top, worktree_at(top))))

    def of(self, note: NoteFile, link: Link) -> list[str]:
        if link.may_be_code:
            return self.named(link.target)
        home, beside = self.home(note.store), _beside(note, link)
        starts = () if link.target.startswith("../") else (home, note.store.folder)
        paths = [beside, *(os.path.normpath(os.path.join(one, link.target.lstrip("/"))) for one in starts)]
        files = (file for path in paths for file in (path, path + ".md") if os.path.exists(file))
        if (not link.is_wiki or not starts) and (file := next(files, "")):
            return [file]
        if link.is_wiki:
            key = _key(link.target)
            return self.named(key) or self._by_title.get(slug(key)) or self._elsewhere.get(key, [])
        for path in paths[:2]:
            if self._absence(home).reason(path):
                return [path]
        # Obsidian finds a bare file name anywhere in the vault.
        is_bare = note.store.is_vault and "/" not in link.target
        return self.named(link.target) or self._elsewhere.get(_key(link.target), []) if is_bare else []

    def named(self, name: str) -> list[str]:
        """The notes whose path ends with this name."""
        return self._by_name.get(_key(name), [])

    def _home(self, store: Store) -> str:
        """The top of what travels with the store's notes, from which their links may start."""
        if not store.place:
            return store.home or self._survey.project.tree
        holder = worktree_of(store.folder)
        return holder.top if holder else store.folder if store.file else _with_sources(store)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _by_ending(
            {path: f"{store.name or 'kb'}/{name}" for path, (store, name) in self._survey.files.items()}
        )

    @cached_property
    def _by_title(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for record in (note.record for note in self._survey.everything):
            for name in {record.title, record.stem, *record.texts("aliases"), *record.texts("permalink")}:
                found.setdefault(slug(name), []).append(record.path)
        return found

    @cached_property
    def _elsewhere(self) -> dict[str, list[str]]:
        """Sources and attachments, and the records that only the base or another worktree has."""
        names: dict[str, str] = {}
        for store in self._survey.stores:
            is_inner = os.path.basename(store.path) == "wiki" and relative_to(store.path, self.home(store))
            top = os.path.dirname(store.path) if is_inner and not store.place else _with_sources(store)
            files = (*files_under(top), *files_under(store.raw))
            names |= {path: relative_to(path, top) or "" for path in files}
        own = {store.path for store in self._survey.stores}
        for store in stores_of(self._survey.project):
            if store.path not in own:
                names |= {os.path.join(store.folder, name): name for name in note_names(store)}
        return _by_ending(names)


def _with_sources(store: Store) -> str:
    return store.path if store.file else os.path.commonpath([store.folder, store.raw])


def _beside(note: NoteFile, link: Link) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(note.record.path), link.target.lstrip("/")))


def _by_ending(names: dict[str, str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path, name in names.items():
        parts = _key(name).split("/")
        for start in range(len(parts)):
            found.setdefault("/".join(parts[start:]), []).append(path)
    return found


def _key(name: str) -> str:
    return name.casefold().lstrip("./").removesuffix(".md")


def _is_in_a_wiki(note: NoteFile) -> bool:
    """Plain documents are read as pages too, and nobody expects those to link to each other."""
    return not note.record.foreign or note.store.is_vault or note.record.name.startswith("wiki/")


def _relink(note: NoteFile, link: Link, path: str) -> Repair | None:
    # A seal covers the body, and mending a link is not worth a label.
    if not link.target.endswith(".md") or "proof" in note.record.meta or "confirmed" in note.record.meta:
        return None
    _, mark, heading = link.written.partition("#")
    old = f"]({link.written})"
    return Repair({}, (old, f"]({quote(path)}{mark}{heading})")) if old in note.record.body else None
