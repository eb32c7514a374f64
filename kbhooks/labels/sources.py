"""Whether what a page was compiled from has changed, and the register of raw/."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_bytes, read_optional, relative_to
from kbhooks.labels.absence import Absence
from kbhooks.labels.reformatted import is_same_claim, is_same_source
from kbhooks.project.project import Project
from kbhooks.records.kinds import KINDS, RAW_FOLDER
from kbhooks.records.note import texts_of
from kbhooks.records.record import Record
from kbhooks.records.stores import Store, own_store, stores_of

# One small file for each source, so that two branches that both ingest never conflict.
REGISTER = f"{RAW_FOLDER}/.register"
# Prettier takes the config that is nearest to a file, so this needs no line in any file of the team's.
UNFORMATTED = f"{RAW_FOLDER}/.prettierrc"
UNFORMATTED_TEXT = (
    "# Sources stay as they were ingested: Prettier formats none of their bytes.\nrangeEnd: 0\n"
)
_MOST_PAGES = 2000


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
    names = names_in(os.path.join(store.folder, REGISTER))
    return [name.removesuffix(".yaml") for name in names if name.endswith(".yaml")]


def raw_files(store: Store) -> list[str]:
    """The name within raw/ of each file there, however it came."""
    top = os.path.join(store.folder, RAW_FOLDER)
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(top) for name in names)
    names = (relative_to(path, top) or "" for path in paths)
    return sorted(name for name in names if "/." not in "/" + name)


def raw_change(project: Project, store: Store, file: str, entry: dict[str, str]) -> str:
    """What became of a file in raw/ that had this `hash` and `gist`; "" if nothing did."""
    try:
        content = read_bytes(path := store.path_of(f"{RAW_FOLDER}/{file}"), limits.SOURCE_BYTES)
    except FileNotFoundError:
        return "is gone"
    except (OSError, KbError, ValueError):
        return "cannot be read"
    return "" if is_same_source(project, path, content, entry) else "changed"


class Sources:
    """The sources as the reader's tree has them."""

    def __init__(self, project: Project, is_live: Callable[[Record], bool]) -> None:
        self._project = project
        self._is_live = is_live
        self._stores = stores_of(project)
        if project.worktree_key:
            # Then only the base's copy counts.
            with suppress(KbError):
                self._stores.insert(0, own_store(project))
        self._seen: dict[tuple[str, str, str, str], tuple[str, Record | None]] = {}

    def change(self, page: Record) -> str:
        """The first change among the page's sources, their sources and so on; "" if there is none."""
        waiting, visited = [page], {(page.origin.store, page.name)}
        for citing in waiting:
            for source in citing.entries("sources"):
                store, expected = source.get("store", citing.origin.store), source.get("hash", "")
                at = source.get("at") or source.get("id", "")
                key = (store, at if expected else self._meant(store, at), expected, source.get("gist", ""))
                if key not in self._seen:
                    self._seen[key] = self._check(*key)
                change, cited = self._seen[key]
                if change:
                    through = "" if citing is page else f", which {citing.id} cites,"
                    return f"its source {source.get('id') or key[1]}{through} {change}"
                if cited and (cited.origin.store, cited.name) not in visited and len(visited) < _MOST_PAGES:
                    visited.add((cited.origin.store, cited.name))
                    waiting.append(cited)
        return ""

    def _meant(self, store_name: str, typed: str) -> str:
        """The ingested file or the record that a source written by hand names; "" for anything else."""
        name = typed.strip("[] ").replace("\\", "/")
        name = (self._project.in_store(name) or name).removeprefix(RAW_FOLDER + "/")
        file = name.rpartition("/")[2].removesuffix(".md") + ".md"
        notes = [f"{kind.folder}/{file}" for kind in (KINDS["page"], *KINDS.values())]
        for store in self._stores if "://" not in name else ():
            if store.name == store_name:
                if files := [one for one in registered(store) if name in (one, source_id(one))]:
                    return f"{RAW_FOLDER}/{files[0]}"
                if found := [note for note in notes if os.path.isfile(os.path.join(store.folder, note))]:
                    return found[0]
        return ""

    def _check(self, store_name: str, at: str, expected: str, gist: str) -> tuple[str, Record | None]:
        if not at:
            return "", None
        stores = [store for store in self._stores if store.name == store_name]
        stores = [store for store in stores if os.path.lexists(os.path.join(store.folder, at))]
        if not stores:
            return "" if not store_name and self._never_had(at) else "is gone", None
        store, entry = stores[0], {"hash": expected, "gist": gist}
        if at.startswith(RAW_FOLDER + "/"):
            file = at.partition("/")[2]
            noted = registration(store, file)
            if noted.get("replaced_by"):
                return f"was replaced by {noted['replaced_by']}", None
            change = raw_change(self._project, store, file, entry if expected else noted)
            return "" if change and not store_name and self._never_had(at) else change, None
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
        if not all(self._is_live(copy) for copy in (cited, *others) if copy):
            return "was retired", None
        is_same = not expected or cited.has_claim(expected) or is_same_claim(self._project, cited, entry)
        return ("", cited) if is_same else ("changed", None)

    def _never_had(self, at: str) -> bool:
        return bool(Absence(self._project).reason(f"{self._project.store_folder}/{at}"))
