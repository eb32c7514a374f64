"""How other tools' notes, and notes written by hand, say what kbhooks' own keys say."""

from __future__ import annotations

import re
from functools import cached_property

from kbhooks.records.dates import iso_date
from kbhooks.records.ids import A_PLACE_IN, slug
from kbhooks.records.kinds import KINDS
from kbhooks.records.markdown import first_heading, first_paragraph, inline_tags, plain_name, under_heading
from kbhooks.records.note import Note
from kbhooks.records.wiki.byline import Byline

_SUMMARY_CHARS = 400
_PREAMBLE_CHARS = 500

_TYPES = {
    **{kind: kind for kind in KINDS},
    "incident": "error",
    "user": "preference",
    "feedback": "preference",
    "adr": "decision",
    "concept": "page",
    "entity": "page",
    "synthesis": "page",
}
_FOLDERS = {**{kind.folder: name for name, kind in KINDS.items()}, "adr": "decision", "incidents": "error"}
_SUMMARY_KEYS = ("summary", "description", "problem")
_DECISION_HEADINGS = ("decision", "decision outcome")
_SUMMARY_HEADINGS = ("summary", "problem", *_DECISION_HEADINGS)
_FIX_KEYS = ("resolution", "fix", "solution")
FIX_HEADINGS = ("fix", "solution", "resolution", "guidance", "the fix", "the solution")
# These count only as whole names: `Lesson 1` and `Rule of three` head something else.
LEARNED_HEADINGS = (
    *("what i learned", "what we learned", "what i learnt", "what we learnt", "what was learned"),
    *("lesson", "the lesson", "lesson learned", "lessons learned", "lessons learnt", "key lessons"),
    *("learning", "learnings", "key learning", "key learnings", "key insight", "key insights"),
    *("takeaway", "takeaways", "key takeaway", "key takeaways"),
)
ADVICE_HEADINGS = (
    *("suggested fix", "suggested action", "workaround", "work around", "what worked", "how i fixed it"),
    *("how to fix", "how to apply", "how to avoid", "correct approach", "do instead", "next time"),
    *("rule", "the rule", "prevention", "prevention rule"),
)
_KEYS_THAT_COMMANDS_ADD = {"status", "retired", "retracted", "confirmed", "proof", "evidence", "updated"}
# The second is a common misspelling.
REPLACES = ("supersedes", "supercedes", "replaces")


class Conventions:
    """Folders mix formats, so each field is chosen by the keys and headings that the note has."""

    def __init__(self, note: Note, in_vault: bool) -> None:
        self.note = note
        self.in_vault = in_vault
        self.file = note.name.rpartition("/")[2]
        self.is_numbered = self.file[:3].isdecimal() and not _leading_date(self.file)

    def kind(self) -> str:
        note = self.note
        declared = self._declared_kind()
        folder = note.name.partition("/")[0].lower()
        if self.in_vault:
            return "page"
        if note.meta.get("symptoms") or note.meta.get("symptom"):
            return "error"
        if declared:
            return _TYPES.get(declared) or _FOLDERS.get(folder, "lesson")
        if self._is_decision():
            return "decision"
        if "problem_type" in note.meta:
            return "lesson"
        is_page = note.meta.keys() <= _KEYS_THAT_COMMANDS_ADD or "aliases" in note.meta
        return _FOLDERS.get(folder, "page" if is_page else "lesson")

    def is_feedback(self) -> bool:
        return self._declared_kind() == "feedback"

    def _declared_kind(self) -> str:
        note = self.note
        return (
            (note.text("kind") or note.text("type") or note.entry("metadata").get("type", "")).strip().lower()
        )

    def title(self) -> str:
        note = self.note
        title = note.text("title").strip() or first_heading(note.body)
        if self.is_numbered:
            number, _, rest = title.partition(" ")
            title = rest.lstrip("-: ") if _is_number(number) and rest else title
        title = title or note.text("name").replace("_", " ").replace("-", " ").strip()
        return _on_one_line(title or self.file.rpartition(".")[0])

    @cached_property
    def byline(self) -> Byline:
        return Byline(self.note.body)

    def has_byline(self) -> bool:
        return self.byline.rest != self.note.body

    def shown_summary(self) -> str:
        return self.learned() or self.summary(self.byline.rest)

    def summary(self, opening: str | None = None) -> str:
        """Stored digests are of what this gives for the body as it stands, byline and all."""
        note = self.note
        for key in _SUMMARY_KEYS:
            if summary := note.text(key).strip():
                break
        else:
            summary = shortened(
                (self.is_numbered and first_paragraph(under_heading(note.body, _DECISION_HEADINGS)))
                or first_paragraph(under_heading(note.body, _SUMMARY_HEADINGS))
                or next(iter(note.texts("symptoms")), "")
                or first_paragraph(note.body if opening is None else opening)
                or self.title()
            )
        status = " ".join([note.text("status").lower(), *self.statuses()]).lstrip()
        is_proposal = status.startswith("proposed") and "accepted" not in status
        return ("Proposed, not yet decided: " if is_proposal else "") + _on_one_line(summary)

    def learned(self) -> str:
        """The opening of `What I learned`, in a note that names no summary. It says more than the story."""
        note = self.note
        section = under_heading(note.body, LEARNED_HEADINGS, whole=True)
        if not section or any(map(note.texts, (*_SUMMARY_KEYS, "symptoms"))) or self._is_decision():
            return ""
        return "" if under_heading(note.body, _SUMMARY_HEADINGS) else shortened(first_paragraph(section))

    def fix(self) -> str:
        note = self.note
        # All of a Cursor rule is what to do.
        is_rule = "globs" in note.meta or "alwaysapply" in note.meta
        return (
            next(filter(None, map(note.text, _FIX_KEYS)), "")
            or (is_rule and re.sub(r"\A\s*# .*", "", note.body))
            or under_heading(note.body, FIX_HEADINGS)
            or under_heading(note.body, ADVICE_HEADINGS, whole=True)
            or under_heading(note.body, LEARNED_HEADINGS, whole=True)
        ).strip()

    def globs(self) -> list[str]:
        """A list, or one text with commas. Those within braces part the choices of one pattern."""
        texts = (text.partition(" #")[0].strip() for text in self.note.texts("globs"))
        listed = ",".join(text[1:-1] if text[:1] + text[-1:] == "[]" else text for text in texts)
        return [
            bare for one in re.findall(r"(?:\{[^{}]*\}|[^,])+", listed) if (bare := one.strip("\"' \xa0"))
        ]

    def date(self) -> str:
        written = self._labelled("date") if self.is_numbered else []
        return (iso_date(written[0]) if written else "") or self.byline.date() or _leading_date(self.file)

    def inline_tags(self) -> list[str]:
        return inline_tags(self.note.body)

    def statuses(self) -> list[str]:
        """Every line of a decision record's status section, or its `* Status:` bullet."""
        if not self.is_numbered and self.note.body.find("\n## Status\n", 0, _PREAMBLE_CHARS) < 0:
            return []
        lines = self._labelled("status") + under_heading(self.note.body, ("status",)).split("\n")
        return [bare for line in lines if (bare := line.strip("*_-+> ").lower())]

    def supersedes(self) -> list[str]:
        note = self.note
        named = _flattened(note.meta["supersedes"]) if "supersedes" in note.meta else []
        lines = self.statuses()
        if "[[" in note.body and ("es [[" in note.body or "es: [[" in note.body):
            lines += [line[2:].lower() for line in note.body.split("\n") if line.startswith(("- ", "* "))]
        for line in lines:
            word, _, target = line.partition(" ")
            if word.rstrip(":") in REPLACES and target.lstrip().startswith("["):
                named.append(target)
        return list(dict.fromkeys(key for text in named for key in _references(text) if key))

    def _is_decision(self) -> bool:
        note = self.note
        if not self.is_numbered:
            return False
        return bool(note.text("status") or self.statuses() or under_heading(note.body, _DECISION_HEADINGS))

    def _labelled(self, label: str) -> list[str]:
        """The values of `Label: value` lines above the first section."""
        found = []
        for line in self.note.body.partition("\n## ")[0].split("\n"):
            name, colon, value = line.partition(":")
            if colon and name.strip("*_- ").lower() == label:
                found.append(value.strip("*_ "))
        return found


def _on_one_line(text: str) -> str:
    return " ".join(text.split()) if "\n" in text else text


def _leading_date(file: str) -> str:
    return iso_date(file[:10]) if file[4:8:3] == "--" and file[:10].replace("-", "").isdecimal() else ""


def _is_number(word: str) -> bool:
    """`7.`, `0007` or `ADR-7:`."""
    return word.upper().removeprefix("ADR").strip("-.:)").isdecimal()


def shortened(text: str) -> str:
    if len(text) <= _SUMMARY_CHARS:
        return text
    sentence_end = text.rfind(". ", _SUMMARY_CHARS // 3, _SUMMARY_CHARS)
    return (
        text[: sentence_end + 1] if sentence_end > 0 else text[: _SUMMARY_CHARS - 3].rsplit(" ", 1)[0] + "..."
    )


def _flattened(value: object, depth: int = 0) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _flattened(item, depth + 1)]
    if not isinstance(value, str):
        return []
    # An unquoted [[link]] is a list in a list to YAML.
    return [f"[[{value}]]"] if depth > 1 else [value] if depth or "[" in value else value.split(",")


def _references(text: str) -> list[str]:
    """An id, a path or a link, as keys. Only a wiki link may name a title, so it keeps its brackets."""
    text = text.strip().lower().replace("\\", "/")
    if text.startswith("[["):
        name, _, place = text[2:].partition("]]")[0].partition("|")[0].partition("#")
        form, name = "[[{}]]", name.strip()
    else:
        name, place = text, ""
        if "](" in text:
            name, _, place = text.partition("](")[2].partition(")")[0].replace("%20", " ").partition("#")
        parts = re.sub(r"\.md(?=#|$)", "", name).split("/")
        form, name = "{}", "/".join(part for part in parts if part.strip("."))
    if not place:
        return [form.format(name)]
    # A heading may open with a number or a date that the lesson's id lacks.
    lessons = (f"{name}#{slug(one)}" for one in (place, plain_name(place) or place))
    return [form.format(one) for one in (*lessons, A_PLACE_IN + name)]


def may_supersede(lowered: str) -> bool:
    """Whether a note's text, in lower case, is worth parsing for what it replaces."""
    return any(word in lowered for word in REPLACES)
