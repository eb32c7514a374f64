"""One note, whoever wrote it. A field is worked out when it is first asked for."""

from __future__ import annotations

import datetime
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from kbhooks.records.kinds import KINDS

if TYPE_CHECKING:
    from typing import Any

    from kbhooks.records.conventions import Conventions

# The options of `add` that are written into the body, in order, each after its mark.
SECTIONS = {
    "why": "**Why:**",
    "apply": "**How to apply:**",
    "rejected": "**Rejected:**",
    "not-found": "**Not found:**",
}
DATE_KEYS = (
    "updated",
    "last_updated",
    "last_refreshed",
    "last_verified",
    "updated_at",
    "modified",
    "date",
    "created",
)
_KEYWORD_KEYS = (
    "symptoms",
    "symptom",
    "applies_when",
    "root_cause",
    "module",
    "component",
    "components",
    "aliases",
    "resolution",
)


class Record:
    # The store's name, "" for kb/, and the worktree whose branch alone holds this text.
    store = ""
    unlanded = ""
    # The commit that the text was read from, for a record out of history.
    revision = ""
    in_vault = False

    def __init__(self, name: str, meta: dict[str, Any], body: str, problem: str = "") -> None:
        # Its path within its store, with forward slashes.
        self.name = name
        self.path = name
        self.meta = meta
        self.body = body
        self.problem = problem
        # The id as long as no other record has the same one; see identity.settle.
        self.stem = self.id = _stem(name, meta)

    def __repr__(self) -> str:
        return f"<Record {self.id}>"

    def text(self, key: str) -> str:
        """A key of the front matter, if it holds text."""
        value = self.meta.get(key)
        return value if type(value) is str else ""

    def texts(self, key: str) -> list[str]:
        """A key that holds a list of texts, or a single one."""
        value = self.meta.get(key)
        if type(value) is list:
            return [item for item in value if item and type(item) is str]
        return [value] if value and type(value) is str else []

    def entries(self, key: str) -> list[dict[str, str]]:
        """A key that holds mappings, or a single one. An item that is plain text is taken as its `at`."""
        value = self.meta.get(key)
        return [
            {name.lower(): text for name, text in item.items() if type(text) is str}
            if type(item) is dict
            else {"at": item}
            for item in (value if type(value) is list else [value])
            if item and type(item) is not list
        ]

    def entry(self, key: str) -> dict[str, str]:
        return next(iter(self.entries(key)), {})

    def section(self, option: str) -> str:
        """What `add` was given for one of SECTIONS, or what a person wrote under its mark or as a key."""
        if given := self.text(option) or self.text(option.replace("-", "_")):
            return given
        mark, body = SECTIONS[option], "\n" + self.body
        start = body.rfind("\n" + mark) + 1 or body.find(mark)
        if start < 0:
            return ""
        text = body[start + len(mark) :]
        for end in (*SECTIONS.values(), "\n## "):
            text = text.partition("\n" + end if "\n" + end in text or not self.foreign else end)[0]
        return text.strip()

    @cached_property
    def foreign(self) -> bool:
        """Written for another tool, so not held to the fields that `add` requires."""
        if self.text("format")[:1].isdecimal():
            return False
        return bool(self.store) or self.text("kind").strip().lower() not in KINDS

    @cached_property
    def kind(self) -> str:
        kind = self.text("kind").strip().lower()
        return kind if kind in KINDS else self._conventions.kind()

    @cached_property
    def title(self) -> str:
        title = self.text("title")
        return title if title.strip() and not self.foreign else self._conventions.title()

    @cached_property
    def summary(self) -> str:
        summary = self.text("summary")
        return summary if summary.strip() and not self.foreign else self._conventions.summary()

    @cached_property
    def apply(self) -> str:
        return self.section("apply") or self._conventions.fix()

    @cached_property
    def date(self) -> str:
        for key in DATE_KEYS:
            if key in self.meta and (day := iso_date(self.text(key))):
                return day
        return self._conventions.date()

    @cached_property
    def tags(self) -> list[str]:
        tags = self.texts("tags")
        if type(self.meta.get("tags")) is str:
            tags = self.text("tags").replace(" #", ",").split(",")
        if self.in_vault or "permalink" in self.meta or self.text("type") == "note":
            tags += self._conventions.inline_tags()
        return list(dict.fromkeys([bare for tag in tags if (bare := tag.strip("# "))]))

    @cached_property
    def keywords(self) -> list[str]:
        return [text for key in _KEYWORD_KEYS if key in self.meta for text in self.texts(key)]

    @cached_property
    def statuses(self) -> list[str]:
        """In lower case. A decision record may list several."""
        statuses = [status.strip().lower() for status in self.texts("status")]
        return statuses or (self._conventions.statuses() if self.foreign else [])

    @cached_property
    def supersedes(self) -> list[str]:
        """What it replaces, each in the form that retirement.is_retired looks for."""
        if not self.foreign and "supersedes" not in self.meta:
            return []
        return self._conventions.supersedes()

    @cached_property
    def _conventions(self) -> Conventions:
        from kbhooks.records.conventions import Conventions

        return Conventions(self)

    def citations(self) -> list[dict[str, str]]:
        """The evidence, and the line ranges that other tools list as sources."""
        if "evidence" not in self.meta and "sources" not in self.meta:
            return []
        cited = [entry for entry in self.entries("evidence") if entry.get("at")]
        loose = [*(cited if self.foreign else ()), *self.entries("sources")]
        # In another tool's note either key may hold prose or a URL.
        ranges = [e for e in loose if split_citation(e.get("at", ""))[1] and "://" not in e["at"]]
        return ranges if self.foreign else cited + ranges

    def cited_paths(self) -> list[str]:
        return list(dict.fromkeys([split_citation(entry["at"])[0] for entry in self.citations()]))


def split_citation(at: str) -> tuple[str, int, int]:
    """The path, first line and last line of `PATH:L1-L2`. Both lines are 0 for a whole file."""
    at = at.strip().replace("\\", "/").removeprefix("./")
    cut = max(at.rfind(":"), at.rfind("#"))
    first, dash, last = at[cut + 1 :].partition("@")[0].upper().replace("L", "").partition("-")
    if cut > 0 and first.isdecimal() and (last.isdecimal() or not dash) and len(first + last) < 20:
        return at[:cut], int(first), int(last or first)
    return at, 0, 0


def iso_date(text: str) -> str:
    """The day that the text names, as YYYY-MM-DD; "" if it names none, or could name two."""
    with suppress(ValueError):
        if datetime.date.fromisoformat(text[:10]).isoformat() == text[:10]:
            return text[:10]
    if not any(map(str.isdecimal, text[:60])):
        return ""
    from kbhooks.records.dates import spelled_date

    return spelled_date(text)


def _stem(name: str, meta: dict[str, Any]) -> str:
    key = meta.get("key")
    if (
        type(key) is str
        and len(key) < 200
        and key.replace("-", "").replace("_", "").replace(".", "").isalnum()
    ):
        return key
    stem = name[name.rfind("/") + 1 :].rpartition(".")[0]
    # Where the locale is not UTF-8, a file's name arrives as escaped bytes.
    return stem if stem.isascii() else stem.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
