"""The failure classes that the headings of a MEMORY.md give to the notes that it links to."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from kbhooks.core import limits
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes
from kbhooks.records.kinds import MEMORY_INDEX
from kbhooks.records.markdown import blocks, links, plain_name
from kbhooks.records.record import Record
from kbhooks.records.stores.store import Store

_CLASS_CHARS = 60
# These say what sort of note follows, and not what it is about.
_NO_CLASS = (
    r"(?:auto.?)?memor(?:y|ies)(?: index)?|index|notes|other|misc|feedback|user|projects?|references?"
    r"|lessons(?: learned)?|(?:lessons )?(?:by )?failure class(?:es)?"
)


def classes_of(store: Store, record: Record) -> list[str]:
    """From the nearest MEMORY.md of the store that links to it. The innermost heading comes first."""
    parts = record.name.split("/")
    for depth in reversed(range(len(parts))):
        with suppress(OSError, KbError):
            index = read_bytes(store.path_of("/".join([*parts[:depth], MEMORY_INDEX])), limits.NOTE_BYTES)
            filed, path = _filed(index), _key("/".join(parts[depth:]))
            names = (path, record.stem, record.text("name"), record.title)
            found = [
                one for key in (path, *(f"[[{_key(name)}" for name in names)) for one in filed.get(key, ())
            ]
            if found:
                return list(dict.fromkeys(name for *_, classes in sorted(found) for name in classes))
    return []


@lru_cache(maxsize=8)
def _filed(index: bytes) -> dict[str, list[tuple[int, list[str]]]]:
    """For each path and each `[[name`, the line of each entry for it, and the classes above that."""
    text = decode(index)
    headings = [
        (token.map[0], int(token.tag[1]), content.content)
        for token, content in pairwise(blocks(text))
        if token.type == "heading_open" and token.map and not token.level and "\n" not in content.content
    ]
    if [level for _, level, _ in headings].count(1) == 1 and headings[0][1] == 1:
        headings.pop(0)  # The file's title.
    above: dict[int, str] = {}
    entries: dict[str, list[tuple[int, list[str]]]] = {}
    mentions: dict[str, list[tuple[int, list[str]]]] = {}
    last = -1
    for link in links(text):
        line = text.count("\n", 0, link.offset)
        while headings and headings[0][0] <= line:
            _, level, heading = headings.pop(0)
            above = {outer: name for outer, name in above.items() if outer < level} | {level: _class(heading)}
        key = ("[[" if link.is_wiki else "") + _key(link.target)
        classes = [name for name in reversed(above.values()) if name]
        (mentions if line == last else entries).setdefault(key, []).append((line, classes))
        last = line
    # A "see also" in another note's line does not move a note that has a line of its own.
    return mentions | entries


def _class(heading: str) -> str:
    """`2. **Feedback: Silent data loss** (4)` is `silent data loss`."""
    name = re.sub(
        r"\]\([^)]*\)|[*`\[\]]|\([^()]*\)\s*$",
        "",
        unicodedata.normalize("NFC", heading.lower().replace("\xa0", " ")),
    )
    name = re.sub(rf"^[\W_]*(?:\d+[.)] +)?(?:(?:{_NO_CLASS}|failure class|class) ?[:–—] *)?", "", name)
    name = re.sub(r"[^\w+#]+$", "", re.split(" [-–—] ", name)[0])
    return "" if re.fullmatch(_NO_CLASS, plain_name(name)) else name[:_CLASS_CHARS].strip()


def _key(name: str) -> str:
    return posixpath.normpath(name).casefold().removesuffix(".md")
