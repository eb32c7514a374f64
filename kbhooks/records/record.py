"""One note, whoever wrote it. A field is worked out when it is first asked for."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kbhooks.core.digest import digest
from kbhooks.records.dates import iso_date
from kbhooks.records.ids import A_PLACE_IN
from kbhooks.records.kinds import KINDS
from kbhooks.records.note import Note
from kbhooks.records.parts import (
    Author,
    Citation,
    Confirmation,
    Origin,
    Proof,
    day_of,
    paths_in,
    split_citation,
)

if TYPE_CHECKING:
    from kbhooks.records.foreign import Conventions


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
# The notes that it linked to before they existed.
UNWRITTEN = "unwritten"
CUES, SYMPTOMS = "applies_when", "symptoms"
REPOSITORY = "repository"
WRITTEN_BY = "written_by"
_KEYWORD_KEYS = (
    SYMPTOMS,
    "symptom",
    CUES,
    "root_cause",
    "module",
    "component",
    "components",
    "aliases",
    "resolution",
)


SEALED_KEYS = ("proof", "confirmed")
# Keys that tell an agent what to do, as the text does.
_ACTING_KEYS = ("apply", "fix", "solution", "resolution", "when", "then", "first", "after")
_RETIRED_STATUSES = ("retired", "superseded", "superceded", "deprecated", "rejected", "archived")
_MOST_PATHS = 40
_SHORT_BODY = 1500
# What takes a parser or the body to work out. The index keeps these, and `apply` beside the body.
_SAVED = (
    "stem",
    "foreign",
    "kind",
    "title",
    "summary",
    "date",
    "tags",
    "statuses",
    "supersedes",
    "is_plain",
    "named_paths",
    "intact",
    "wish_gist",
    "part",
    "is_collection",
    "classes",
    "stated_sources",
    "wording",
)


class Record(Note):
    # For one lesson in a file of many: the slug that follows `#` in its id, and the file's own record.
    part = ""
    file: Record | None = None
    # Whether it is such a file. Its id works, but what is listed and recalled is its lessons.
    is_collection = False
    # The same note with its fence, or with its second front matter as text. Stored digests may be of that.
    as_written: Record | None = None
    # The headings that a MEMORY.md lists it under, the innermost first.
    classes: Sequence[str] = ()
    # The files that confirm or retire it, if it is never rewritten. Visible finds them.
    verdicts: Sequence[Record] = ()

    def __init__(
        self, name: str, meta: dict[str, Any], body: str, problem: str = "", origin: Origin | None = None
    ) -> None:
        super().__init__(name, meta, body)
        self.problem = problem
        self.origin = origin or Origin(name)

    def saved(self) -> str:
        """All but the body and `apply`, for `restored`."""
        return json.dumps([self.meta, self.problem, *(getattr(self, field) for field in _SAVED)])

    @classmethod
    def restored(cls, name: str, saved: str, origin: Origin, body: str = "", apply: str = "") -> Record:
        meta, problem, *fields = json.loads(saved)
        record = cls(name, meta, body, problem, origin)
        vars(record).update(zip(_SAVED, fields, strict=True), apply=apply, id=fields[0])
        return record

    def lesson(self, part: str, meta: dict[str, Any], body: str) -> Record:
        """One of the lessons in this file. Whoever confirmed the file confirmed it too."""
        record = Record(self.name, meta, body, "", self.origin)
        vars(record).update(part=part, file=self, stem=f"{self.stem}#{part}", intact=self.intact)
        return record

    def __repr__(self) -> str:
        return f"<Record {self.id}>"

    def entry(self, key: str) -> dict[str, str]:
        """A verdict's `retired` counts as the record's own."""
        verdict = self._retiring if key == "retired" else None
        return verdict.entry(key) if verdict else super().entry(key)

    @property
    def _retiring(self) -> Record | None:
        own = (
            next((verdict for verdict in self.verdicts if verdict.is_retired), None)
            if self.verdicts
            else None
        )
        return own or (self.file._retiring if self.file else None)

    def section(self, option: str) -> str:
        """What `add` was given for one of SECTIONS, or what a person wrote under its mark or as a key."""
        if given := self.text(option) or self.text(option.replace("-", "_")):
            return given
        mark, body = SECTIONS[option], "\n" + (self.spaced_body if self.foreign else self.body)
        start = body.rfind("\n" + mark) + 1 or body.find(mark)
        if start < 0:
            return ""
        text = body[start + len(mark) :]
        for end in (*SECTIONS.values(), "\n## "):
            text = text.partition("\n" + end if "\n" + end in text or not self.foreign else end)[0]
        return text.strip()

    @property
    def spaced_body(self) -> str:
        """Text that was pasted from a page or a chat has no-break spaces where plain ones are meant."""
        return self.body.replace("\xa0", " ").replace("\u202f", " ")

    @property
    def path(self) -> str:
        return self.origin.path

    @cached_property
    def stem(self) -> str:
        return _stem(self.name, self.meta)

    @cached_property
    def id(self) -> str:
        """The stem, unless Visible has had to tell it from another record's."""
        return f"{self.file.id}#{self.part}" if self.file else self.stem

    @property
    def is_editable(self) -> bool:
        """False for what kbhooks never rewrites: a note in another tool's folder, or one lesson of many."""
        return not (self.part or (self.foreign and self.origin.store))

    @property
    def is_retired(self) -> bool:
        """By its own word or a verdict. Another record may supersede it too; Visible.is_live knows both."""
        folders = "/" + self.name.lower()
        is_archived = "/archive/" in folders or "/_archived/" in folders
        is_marked = any(status.startswith(_RETIRED_STATUSES) for status in self.statuses)
        return is_archived or is_marked or bool(self._retiring)

    @cached_property
    def foreign(self) -> bool:
        """Written for another tool, so not held to the fields that `add` requires."""
        if self.text("format")[:1].isdecimal():
            return False
        return bool(self.origin.store) or self.text("kind").strip().lower() not in KINDS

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
        if summary.strip() and not self.foreign:
            return summary
        return self._conventions.shown_summary()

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
        if self.origin.in_vault or "permalink" in self.meta or self.text("type") == "note":
            tags += self._conventions.inline_tags()
        return list(dict.fromkeys([bare for tag in (*self.classes, *tags) if (bare := tag.strip("# \xa0"))]))

    @cached_property
    def stated_sources(self) -> list[str]:
        """Those of an opening line such as `Stand: DATE · Source: PATH`."""
        return self._conventions.byline.sources if self.foreign else []

    @cached_property
    def keywords(self) -> list[str]:
        return [text for key in _KEYWORD_KEYS if key in self.meta for text in self.texts(key)]

    @property
    def symptoms(self) -> list[str]:
        return self.texts(SYMPTOMS) + self.texts("symptom")

    @cached_property
    def globs(self) -> list[str]:
        """The patterns of the files that it is for. One that starts with `!` names exceptions."""
        return self._conventions.globs() if self.meta.get("globs") else []

    @property
    def is_preference(self) -> bool:
        """Whether it is told at every start. Other tools' `feedback` notes can number hundreds."""
        return self.kind == "preference" and not (self.foreign and self._conventions.is_feedback())

    @property
    def is_short(self) -> bool:
        """Whether all of it is about one thing. A longer note names much in passing."""
        return len(self.body) <= _SHORT_BODY

    @property
    def head(self) -> str:
        """What it is about, in its author's words."""
        return "\n".join([self.title, self.summary, *self.texts(CUES)])

    @cached_property
    def named_paths(self) -> list[str]:
        """The words of its text that may be files or folders of the repository."""
        paths = paths_in(f"{self.head}\n{self.body}")
        return [path for path in paths if not path.startswith(("/", "~", "$", ".."))][:_MOST_PATHS]

    @cached_property
    def statuses(self) -> list[str]:
        """In lower case. A decision record may list several."""
        statuses = [status.strip().lower() for status in self.texts("status")]
        return statuses or (self._conventions.statuses() if self.foreign else [])

    @cached_property
    def supersedes(self) -> list[str]:
        """What it replaces, each in the form that `names` gives."""
        if not self.foreign and "supersedes" not in self.meta:
            return []
        return self._conventions.supersedes()

    @cached_property
    def _conventions(self) -> Conventions:
        from kbhooks.records.foreign import Conventions

        # A note of its own: a cycle of references would leave every record to the garbage collector.
        return Conventions(Note(self.name, self.meta, self.spaced_body), self.origin.in_vault)

    @cached_property
    def is_plain(self) -> bool:
        """Whether what a list shows of it holds no secret and nothing unprintable."""
        from kbhooks.core.secrets.scanner import find_secrets

        texts = [self.name, self.stem, self.title, self.summary, *self.tags]
        return all(map(str.isprintable, texts)) and not find_secrets("\n".join(texts))

    def replaces(self) -> list[str]:
        """What it has put out of use. That stays so when it is retired in its turn.

        A rejected proposal replaced nothing, and no record replaces the one that has replaced it.
        """
        if not self.supersedes or any(status.startswith("rejected") for status in self.statuses):
            return []
        return [name for name in self.supersedes if name != self.entry("retired").get("by", "").lower()]

    def names(self) -> list[str]:
        """Every entry of another record's `supersedes` that would mean this one."""
        folder = self.path.replace("\\", "/").lower().split("/")[-7:-1]
        stem = self.stem.lower()
        names = [self.id.lower(), *("/".join([*folder[start:], stem]) for start in range(len(folder) + 1))]
        in_store = f"{self.origin.store or 'kb'}/{self.name.rpartition('.')[0]}"
        names.append((f"{in_store}#{self.part}" if self.part else in_store).lower())
        if permalink := self.text("permalink"):
            names.append(permalink.lower())
        titles = [self.title.lower()]
        if not self.part and not self.is_collection:
            names += [A_PLACE_IN + name for name in names]
            titles.append(A_PLACE_IN + titles[0])
        return [*names, *(f"[[{name}]]" for name in (*names, *titles))]

    @property
    def may_be_checked(self) -> bool:
        """False if it has nothing that a label could rest on. Such records are most of a long list."""
        has_key = not self.meta.keys().isdisjoint(("evidence", "sources", REPOSITORY, *SEALED_KEYS))
        is_judged = self.verdicts or (self.file and self.file.verdicts)
        return has_key or bool(is_judged or self.named_paths or self.stated_sources or self.statuses)

    @property
    def repository(self) -> dict[str, str]:
        """The project that it is about, if that is not the one whose store has it."""
        noted = self.entry(REPOSITORY) if REPOSITORY in self.meta else {}
        is_whole = noted.get("name") and ("id" in noted or "remote" in noted)
        return noted if is_whole and "\0" not in "".join(noted.values()) else {}

    @property
    def author(self) -> Author:
        return Author.of(self.entry(WRITTEN_BY))

    @property
    def proof(self) -> Proof | None:
        return Proof.of(self.entry("proof"), "proof" in self.intact) if self.meta.get("proof") else None

    @property
    def confirmation(self) -> Confirmation | None:
        judged, holder = self.vouching()
        entry = holder.entry("confirmed") if "confirmed" in holder.meta else None
        return Confirmation.of(entry, judged._is_vouched_by(holder)) if entry else None

    def vouching(self) -> tuple[Record, Record]:
        """What was confirmed, this record or its file; and what holds the entry, that itself or a verdict."""
        whole = self.file or self
        if not (self.verdicts or whole.verdicts):
            return whole, whole
        pairs = [(one, verdict) for one in (self, whole) for verdict in one.verdicts]
        return max(
            (pair for pair in (*pairs, (whole, whole)) if "confirmed" in pair[1].meta),
            key=lambda pair: (pair[0]._is_vouched_by(pair[1]), pair[1].entry("confirmed").get("date", "")),
            default=(whole, whole),
        )

    def _is_vouched_by(self, holder: Record) -> bool:
        if holder is self:
            return "confirmed" in self.intact
        entry = holder.entry("confirmed")
        return entry.get("seal") == self.verdict_seal(entry)

    @cached_property
    def wording(self) -> str:
        """The `claim_hash` of what is never rewritten. With it, a verdict is checked without the body."""
        return "" if self.is_editable else self.claim_hash()

    def verdict_seal(self, entry: dict[str, str]) -> str:
        """As `seal`, for a confirmation that is kept in a verdict."""
        return digest("\0".join([self.wording, *self._vouched("confirmed", entry)]))

    def claim_hash(self, *more: str) -> str:
        """A digest of what the record says. Line ends, blank lines and the YAML's layout do not count."""
        body = "\n".join([bare for line in self.body.split("\n") if (bare := line.rstrip())])
        title, summary = self.title, self.summary
        if (self.foreign or not self.text("summary")) and (
            self.spaced_body != self.body or self._conventions.learned() or self._conventions.has_byline()
        ):
            from kbhooks.records.foreign import Conventions

            # Stored digests are of the title and summary as the text stands, however they are shown.
            written = Conventions(self, self.origin.in_vault)
            title, summary = written.title(), written.summary()
        return digest("\0".join([title.strip(), summary.strip(), body, *more]))

    def has_claim(self, claim_hash: str) -> bool:
        return any(one.claim_hash() == claim_hash for one in (self, self.as_written) if one)

    def seal(self, key: str, entry: dict[str, str]) -> str:
        """Ties the `proof` or `confirmed` entry to the text and the evidence as they are now.

        Stored seals depend on every character here, so it takes the front matter raw, not typed.
        """
        return self.claim_hash(*self._vouched(key, entry))

    def gist(self, *more: str) -> str:
        """As `claim_hash`, but no layout of the Markdown counts. It takes the parser."""
        from kbhooks.core.gist import gist

        summary = self.summary
        if (self.foreign or not self.text("summary")) and self._conventions.has_byline():
            summary = self._conventions.learned() or self._conventions.summary()
        # The blank line keeps a rule at the top from being read as front matter.
        return digest("\0".join([*(gist(f"\n{text}") for text in (self.title, summary, self.body)), *more]))

    @cached_property
    def wish_gist(self) -> str:
        """A preference's gist, which each session's start asks for."""
        return self.gist() if self.kind == "preference" else ""

    def seal_gist(self, key: str, entry: dict[str, str]) -> str:
        return self.gist(entry.get("seal", ""), *self._vouched(key, entry))

    def sealed(self, key: str, entry: dict[str, Any]) -> dict[str, Any]:
        """The entry with its seal, and with the gist that stands in for that after a formatter."""
        texts = {name: str(value) for name, value in entry.items()}
        texts["seal"] = self.seal(key, texts) if self.is_editable else self.verdict_seal(texts)
        return entry | {"seal": texts["seal"], "gist": self.seal_gist(key, texts)}

    def _vouched(self, key: str, entry: dict[str, str]) -> list[str]:
        cited = [one.get("hash", "") for one in self._cited()]
        given = [entry.get(name, "").strip() for name in ("command", "exit", "by")]
        rules = [f"{name}: {self.meta[name]}" for name in _ACTING_KEYS if name in self.meta]
        return [key, day_of(entry), *given, *cited, *rules, *entry.get("despite", "").split()]

    @cached_property
    def intact(self) -> list[str]:
        """The keys whose seal still fits."""
        entries = ((key, self.entry(key)) for key in SEALED_KEYS if key in self.meta)
        readings = [one for one in (self, self.as_written) if one]
        return [
            key
            for key, entry in entries
            if any(entry.get("seal") == one.seal(key, entry) for one in readings)
            or ("gist" in entry and entry["gist"] == self.seal_gist(key, entry))
        ]

    def citations(self) -> list[Citation]:
        stated = [{"at": at} for at in self.stated_sources if split_citation(at)[1] and "://" not in at]
        return [Citation.of(entry) for entry in (*self._cited(), *stated)]

    def _cited(self) -> list[dict[str, str]]:
        """The evidence, and the line ranges that other tools list as sources."""
        if "evidence" not in self.meta and "sources" not in self.meta:
            return []
        cited = [entry for entry in self.entries("evidence") if entry.get("at")]
        loose = [*(cited if self.foreign else ()), *self.entries("sources")]
        # In another tool's note either key may hold prose or a URL.
        ranges = [e for e in loose if split_citation(e.get("at", ""))[1] and "://" not in e["at"]]
        return ranges if self.foreign else cited + ranges

    def cited_paths(self) -> list[str]:
        return list(dict.fromkeys([citation.path for citation in self.citations()]))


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
