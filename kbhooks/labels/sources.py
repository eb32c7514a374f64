"""Whether what a page was compiled from has changed, and the register of raw/."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy

from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_bytes, read_optional, relative_to
from kbhooks.git.identity import address_of, place_digest
from kbhooks.labels.absence import Absence
from kbhooks.labels.reformatted import committed_versions, is_same_claim, is_same_source
from kbhooks.labels.subject import Subjects
from kbhooks.project.family import outer_projects
from kbhooks.project.project import Project
from kbhooks.records.kinds import KINDS, RAW_FOLDER, REGISTER_FOLDER
from kbhooks.records.note import texts_of
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import own_store, stores_of
from kbhooks.records.stores.store import Store

# One small file for each source, so that two branches that both ingest never conflict.
REGISTER = f"{RAW_FOLDER}/{REGISTER_FOLDER}"
# Prettier takes the config that is nearest to a file, so this needs no line in any file of the team's.
UNFORMATTED = f"{RAW_FOLDER}/.prettierrc"
UNFORMATTED_TEXT = (
    "# Sources stay as they were ingested: Prettier formats none of their bytes.\nrangeEnd: 0\n"
)
_MOST_PAGES = 2000
_GONE, _RETIRED = "is gone", "was retired"


def source_id(file: str) -> str:
    return os.path.splitext(file)[0]


def registration_name(file: str) -> str:
    return f"{REGISTER}/{file}.yaml"


def registration(store: Store, file: str) -> dict[str, str]:
    """The `date`, `origin`, `hash` and perhaps `gist` and `replaced_by` that `ingest` noted, if any."""
    from kbhooks.core import safeyaml

    try:
        fields = safeyaml.load(
            read_optional(store.path_of(registration_name(file)), limits.FRONT_MATTER_CHARS)
        )
    except (KbError, safeyaml.YamlError):
        return {}
    return texts_of(fields) if isinstance(fields, dict) else {}


def registered(store: Store) -> list[str]:
    """The name within raw/ of each source that was ingested, whether or not it is still there."""
    names = names_in(os.path.join(store.raw, REGISTER_FOLDER))
    return [name.removesuffix(".yaml") for name in names if name.endswith(".yaml")]


def raw_files(store: Store) -> list[str]:
    """The name within raw/ of each file there, however it came."""
    top = store.raw
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(top) for name in names)
    names = (relative_to(path, top) or "" for path in paths)
    return sorted(name for name in names if "/." not in "/" + name)


def raw_change(project: Project, store: Store, file: str, entry: dict[str, str]) -> str:
    """What became of a file in raw/ that had this `hash` and `gist`; "" if nothing did."""
    try:
        content = read_bytes(path := store.path_of(f"{RAW_FOLDER}/{file}"), limits.SOURCE_BYTES)
    except FileNotFoundError:
        return _GONE
    except (OSError, KbError, ValueError):
        return "cannot be read"
    return "" if is_same_source(project, path, content, entry) else "changed"


def _place(store: Store, at: str) -> str:
    folder, _, file = at.partition("/")
    return os.path.join(store.raw, file) if folder == RAW_FOLDER else os.path.join(store.folder, at)


def shared_place(store: Store) -> str:
    """What a store outside any repository is known by, whatever a project calls it; "" for any other."""
    if "url" in store.entry:
        return digest(address_of(store.place), 12)
    return place_digest(store.place) if store.place else ""


class Sources:
    """The sources of each page, as the project that the page is about has them."""

    def __init__(self, project: Project, subjects: Subjects, is_live: Callable[[Record], bool]) -> None:
        self._project = project
        self._subjects = subjects
        self._is_live = is_live
        self._views: dict[str, list[Store]] = {}
        self._seen: dict[tuple[tuple[Store, ...], str, str, str], tuple[str, Record | None]] = {}

    def change(self, page: Record) -> str:
        """The first change among the page's sources, their sources and so on; "" if there is none."""
        return next(self.changes(page), "")

    def changes(self, page: Record) -> Iterator[str]:
        waiting, visited = [page], {(page.origin.store, page.name)}
        for citing in waiting:
            for source in citing.entries("sources"):
                found = [self._look(copies, source) for copies in self.stores_meant(citing, source)]
                # Where a name fits several stores, the one that has the source as it was cited is meant.
                change, cited = min(
                    found, key=lambda one: (bool(one[0]), one[0] == _GONE), default=("", None)
                )
                if change:
                    through = "" if citing is page else f", which {citing.id} cites,"
                    yield f"its source {source.get('id') or source.get('at')}{through} {change}"
                if cited and (cited.origin.store, cited.name) not in visited and len(visited) < _MOST_PAGES:
                    visited.add((cited.origin.store, cited.name))
                    waiting.append(cited)

    def stores_meant(self, page: Record, source: dict[str, str]) -> list[tuple[Store, ...]]:
        """Each store that an entry may lie in, with its copies in worktrees. None if it cannot be seen."""
        holder = self._subjects.holder(page)
        if "store" not in source:
            stores = self._view(holder or self._project)
            return [tuple(one for one in stores if one.name == page.origin.store)]
        name, place = source["store"], source.get("place")
        shared = [one for one in self._view(self._project) if one.place and one.name != page.origin.store]
        for store in shared if place else ():
            if shared_place(store) == place:
                return [(store,)]
        writer = self._subjects.of(page) if page.repository else holder
        if writer is None and page.repository:
            return []
        meant: dict[str, tuple[Store, ...]] = {}
        for project in (writer, *outer_projects(writer)) if writer else (self._project,):
            for store in stores_of(project):
                is_named = store.name == name or (name and name in store.aliases)
                if is_named and not store.unlanded and not (place and store.place):
                    here = self._as_read(project, store).name
                    meant.setdefault(here, tuple(one for one in self._view(project) if one.name == here))
        meant.pop(page.origin.store, None)
        if page.repository or (holder and (holder is self._project or page.origin.scope)):
            return list(meant.values())
        # Any project may have written it, so only one that has the very source is known to be meant.
        meant |= {"": tuple(one for one in self._view(self._project) if not (one.name or name))}
        return [one for one in meant.values() if one and (one[0].place or self._was_cited(one, source))]

    def _was_cited(self, copies: tuple[Store, ...], source: dict[str, str]) -> bool:
        at = source.get("at", "")
        if at.startswith(RAW_FOLDER + "/"):
            return any(
                registration(one, at.partition("/")[2]).get("hash") == source.get("hash") for one in copies
            )
        from kbhooks.records.parse import parse_note

        texts = (self._project.decode(old) for old in committed_versions(copies[0].folder, at))
        with suppress(KbError):
            return self._look(copies, source)[0] in ("", _RETIRED) or any(
                (note := parse_note(text, at)) and note.has_claim(source.get("hash", "")) for text in texts
            )
        return False

    def _view(self, project: Project) -> list[Store]:
        """Its stores, under the names that the reader has for them."""
        if project.tree not in self._views:
            stores = stores_of(project)
            if project.worktree_key:
                # Then only the base's copy counts.
                with suppress(KbError):
                    stores.insert(0, own_store(project))
            self._views[project.tree] = [self._as_read(project, store) for store in stores]
        return self._views[project.tree]

    def _as_read(self, project: Project, store: Store) -> Store:
        if project is self._project:
            return store
        path = store.path if store.name else project.store
        known = next((one for one in self._view(self._project) if one.path == path), None)
        store = copy(store)
        if known:
            store.name, store.home, store.scope = known.name, known.home, known.scope
        else:
            store.name, store.home = path, store.home or ("" if store.place else project.root)
        return store

    def _look(self, copies: tuple[Store, ...], source: dict[str, str]) -> tuple[str, Record | None]:
        at, expected = source.get("at") or source.get("id", ""), source.get("hash", "")
        key = (copies, at if expected else self._meant(copies, at), expected, source.get("gist", ""))
        if key not in self._seen:
            self._seen[key] = self._check(*key)
        return self._seen[key]

    def _meant(self, copies: tuple[Store, ...], typed: str) -> str:
        """The ingested file or the record that a source written by hand names; "" for anything else."""
        name = typed.strip("[] ").replace("\\", "/")
        name = (self._project.in_store(name) or name).removeprefix(RAW_FOLDER + "/")
        file = name.rpartition("/")[2].removesuffix(".md") + ".md"
        notes = [f"{kind.folder}/{file}" for kind in (KINDS["page"], *KINDS.values())]
        for store in copies if "://" not in name else ():
            if files := [one for one in registered(store) if name in (one, source_id(one))]:
                return f"{RAW_FOLDER}/{files[0]}"
            if found := [note for note in notes if os.path.isfile(os.path.join(store.folder, note))]:
                return found[0]
        return ""

    def _check(
        self, copies: tuple[Store, ...], at: str, expected: str, gist: str
    ) -> tuple[str, Record | None]:
        if not at or not copies:
            return "", None
        stores = [store for store in copies if os.path.lexists(_place(store, at))]
        if not stores:
            return "" if self._never_had(copies[0], at) else _GONE, None
        store, entry = stores[0], {"hash": expected, "gist": gist}
        if at.startswith(RAW_FOLDER + "/"):
            file = at.partition("/")[2]
            noted = registration(store, file)
            if noted.get("replaced_by"):
                return f"was replaced by {noted['replaced_by']}", None
            change = raw_change(self._project, store, file, entry if expected else noted)
            return "" if change and self._never_had(copies[0], at) else change, None
        from kbhooks.records.parse import read_record

        try:
            # A retirement on the base counts in a worktree too.
            cited, *others = (
                read_record(one, at, self._project.decode)
                for one in stores
                if one is store or not one.unlanded
            )
        except (OSError, KbError):
            cited = None
        if cited is None:
            return "cannot be read", None
        if expected and not cited.has_claim(expected):
            from kbhooks.records.lessons.split import with_lessons

            # One lesson of a file is known by its text, whatever becomes of its neighbours.
            cited = next((one for one in with_lessons(cited) if one.has_claim(expected)), cited)
        if not all(self._is_live(one) for one in (cited, *others) if one):
            return _RETIRED, None
        is_same = not expected or cited.has_claim(expected) or is_same_claim(self._project, cited, entry)
        return ("", cited) if is_same else ("changed", None)

    def _never_had(self, store: Store, at: str) -> bool:
        holder = self._subjects.checkouts.at(store.home) if store.home else self._project
        return not store.place and bool(Absence(holder).reason(_place(store, at)))
