"""Where in the repository a retracted claim still stands."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from kbhooks.claims.retractions import KEY, Retraction, retractions_of
from kbhooks.claims.words import fold, term_of
from kbhooks.core import limits
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.files import relative_to
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import one_line
from kbhooks.git.run import Git
from kbhooks.git.worktree import worktree_at
from kbhooks.project.family import inner_repositories
from kbhooks.project.project import SETTINGS_FOLDER, Project
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.records.record import WRITTEN_BY, Record
from kbhooks.records.stores.joined import stores_in_tree
from kbhooks.records.stores.store import Store
from kbhooks.runtimes.registry import INSTRUCTION_FILES

_DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc", ".txt", ".cursorrules")
_OWN_LIST = re.compile(rf"(?im)^(?:{KEY}|{WRITTEN_BY}):.*(?:\n(?:[ \t].*|- .*)?$)*")
_LETTERS = re.compile("[a-z]+")
# Up to this many claims, trying each on every text is quicker than looking them up by its words.
_FEW_CLAIMS = 8


class Copy(NamedTuple):
    path: str
    line: int
    text: str
    # A source in raw/ is never edited.
    is_source: bool


class Claims:
    """The retractions of many records, to be looked for in many texts."""

    def __init__(self, records: Iterable[Record]) -> None:
        claims = [claim for record in records for claim in retractions_of(record)]
        self._by_anchor: dict[str, list[Retraction]] = {}
        self._unanchored: list[Retraction] = []
        self._stems: dict[str, str] = {}
        for claim in claims:
            anchors = claim.anchors() if len(claims) > _FEW_CLAIMS else []
            self._unanchored += [] if anchors else [claim]
            for anchor in anchors:
                self._by_anchor.setdefault(anchor, []).append(claim)

    def __bool__(self) -> bool:
        return bool(self._by_anchor or self._unanchored)

    def in_text(self, text: str) -> Iterator[tuple[int, Retraction]]:
        text, candidates = _without_own_list(text), list(self._unanchored)
        if self._by_anchor:
            words = set(_LETTERS.findall(fold(text)))
            self._stems.update((word, term_of(word)) for word in words.difference(self._stems))
            for anchor in sorted(self._by_anchor.keys() & map(self._stems.get, words)):
                candidates += self._by_anchor[anchor]
        return ((line, claim) for claim in dict.fromkeys(candidates) for line in claim.lines_in(text))


def copies_of(
    project: Project, claim: Retraction, live: list[Record], subject: Project | None = None
) -> list[Copy]:
    """Every line of a live record, a source, a document or any other text file that still makes the claim."""
    stores = stores_in_tree(project)
    raw = {os.path.join(project.own_store, RAW_FOLDER), *(store.raw for store in stores if not store.file)}
    kept = (path for folder in raw for path in files_under(folder))
    sources = {path for path in kept if not os.path.islink(path)}
    others = other_files(project, stores) + (other_files(subject, stores) if subject else [])
    records = {_in_own_tree(project, record.path) for record in live}
    copies = []
    for path in sorted({*records, *sources, *others}):
        text = text_of(path)
        numbers = claim.lines_in(_without_own_list(text))
        lines = text.split("\n") if numbers else []
        for number in numbers:
            shown = one_line(mask_secrets(lines[number - 1]), 200)
            copies.append(Copy(project.display(path), number, shown, path in sources))
    return copies


def other_files(project: Project, stores: list[Store]) -> list[str]:
    """The files of the reader's tree that are not ignored, less the notes and sources of these stores."""
    paths = []
    for path in dict.fromkeys([*_files_of(project), *(f"{project.tree}/{one}" for one in INSTRUCTION_FILES)]):
        inner = ((store, one) for store in stores if (one := relative_to(path, store.folder)))
        is_stored = any(
            store.holds(one) or (one.startswith(RAW_FOLDER + "/") and not store.file) for store, one in inner
        )
        is_setting = f"/{SETTINGS_FOLDER}/" in path.removeprefix(project.tree)
        if not is_stored and not is_setting and os.path.realpath(path) == path:
            paths.append(path)
    return paths


def _files_of(project: Project) -> Iterator[str]:
    """Git says what is ignored, in each repository under a root too."""
    if worktree_at(project.tree):
        names = Git(project.tree).paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        yield from (os.path.normpath(os.path.join(project.tree, name)) for name in names)
    # A folder in no project may be the whole home folder.
    elif not project.is_personal:
        inner = inner_repositories(project)
        yield from files_under(project.tree, {one.root for one in inner})
        yield from (path for one in inner for path in _files_of(one))


def is_document(path: str) -> bool:
    return path.lower().endswith(_DOCUMENTS)


def text_of(path: str) -> str:
    """Empty for a file that is not text, or too large to be prose."""
    text = text_or_nothing(path, 4 * limits.NOTE_BYTES)
    return "" if "\0" in text else text


def _without_own_list(text: str) -> str:
    """What a record retracted is no copy, nor is its writer's goal. The lines keep their numbers."""
    end = text.find("\n---", 3) if text.lstrip().startswith("---") else -1
    if end < 0:
        return text
    return _OWN_LIST.sub(lambda match: "\n" * match[0].count("\n"), text[:end]) + text[end:]


def _in_own_tree(project: Project, path: str) -> str:
    """In a worktree, a record of the base is to be mended in the worktree's own copy."""
    own = os.path.normpath(os.path.join(project.tree, relative_to(path, project.root) or path))
    return own if os.path.isfile(own) and not os.path.islink(own) else path


def files_under(top: str, left_out: Container[str] = ()) -> Iterator[str]:
    """Every file, but none in a hidden folder or among installed packages."""
    for parent, folders, files in os.walk(top):
        entered = (folder for folder in folders if folder[0] != "." and folder != "node_modules")
        folders[:] = [folder for folder in entered if os.path.join(parent, folder) not in left_out]
        yield from (os.path.join(parent, file) for file in files)
