"""Where in a store a new record goes."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable

from kbhooks.core.files import names_in, relative_to
from kbhooks.records.kinds import KINDS
from kbhooks.records.record import Record
from kbhooks.records.stores.store import Store

_WIKI = KINDS["page"].folder
_PLURALS = {"person": "people", "synthesis": "syntheses", "analysis": "analyses"}


def folder_for(store: Store, kind: str, page_type: str, records: Callable[[], list[Record]]) -> str:
    """Its path within the store: empty, or ending in a slash. A page goes where the other pages are."""
    if kind != "page" or store.is_kb:
        return KINDS[kind].folder + "/"
    pages = [one for one in records() if one.origin.store == store.name and _is_page(one, store)]
    is_wiki = _WIKI in (store.name.lower(), os.path.basename(store.folder).lower())
    within = [page for page in pages if page.name.startswith(_WIKI + "/")]
    if is_wiki and len(within) < len(pages) and not any(page.foreign for page in within):
        # Those that kbhooks itself once put into wiki/wiki/ are no example.
        top, pages = "", [page for page in pages if page not in within]
    elif within or os.path.isdir(os.path.join(store.folder, _WIKI)):
        top, pages = _WIKI, within
    else:
        top = ""
    wanted = _spellings(page_type)
    folders = [posixpath.dirname(page.name) for page in pages]
    # A new wiki has its folders before it has pages.
    empty = [posixpath.join(top, name) for name in names_in(os.path.join(store.folder, top))]
    named = [one for one in (*folders, *empty) if _plain(posixpath.basename(one)) in wanted]
    choices = (
        [one for one in named if _takes_pages(store, one)]
        or [posixpath.dirname(page.name) for page in pages if _plain(page.text("type")) in wanted]
        or folders
        or ["" if is_wiki and not top else _WIKI]
    )
    return posixpath.join(Counter(choices).most_common(1)[0][0], "")


def _is_page(record: Record, store: Store) -> bool:
    """A page whose front matter names no kind that kbhooks knows is read as a lesson."""
    is_unknown = record.foreign and record.kind == "lesson" and "problem_type" not in record.meta
    is_filed = record.part or record.name.startswith(KINDS["lesson"].folder + "/")
    return (record.kind == "page" or (is_unknown and not is_filed)) and not relative_to(
        record.path, store.raw
    )


def _takes_pages(store: Store, name: str) -> bool:
    path = os.path.join(store.folder, name)
    return os.path.isdir(path) and not os.path.islink(path) and store.enters(name) and path != store.raw


def _spellings(page_type: str) -> set[str]:
    one = _plain(page_type)
    return {one, one + "s", one + "es", re.sub("y$", "ies", one), _PLURALS.get(one, one)} if one else set()


def _plain(name: str) -> str:
    """`02_How-tos` is `howtos`."""
    return re.sub(r"[\W\d_]", "", name.lower())
