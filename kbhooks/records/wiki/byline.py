"""The lines that open a page with its date and its sources, such as `Stand: DATE · Source: PATH`."""

from __future__ import annotations

import re

from kbhooks.records.dates import iso_date

_MOST_LINES = 12
_LINE_CHARS = 2000
_CHANGED = (
    r"as[ -]of|stand|(?:last[ _-])?(?:updated?|modified|edited|reviewed|verified)"
    r"|(?:zuletzt )?(?:aktualisiert|geändert)|letzte (?:aktualisierung|änderung)"
)
_DATED = rf"{_CHANGED}|date|datum|created|erstellt"
_SOURCED = r"sources?|source\(s\)|quellen?|quelle\(n\)|raw"
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"\d{4}[-/.年]\d\d?(?:[-/.月]\d\d?日?)?|20\d{6}|\d\d?[-/.] ?\d\d?[-/.] ?\d\d(?:\d\d)?|\d\d?[/.]\d{4}"
    rf"|(?:[a-z]+(?:day|tag),? )?(?:{_DAY}[ -])?{_MONTH}(?: {_DAY})?,?[ -]\d{{4}}|q[1-4][ /]\d{{4}}"
)
_TIME = r"(?:,?[t ]\d\d?:\d\d[\d:.+-]*(?: ?[a-z]{1,4})?)?"
_GERMAN = {"mär": "mar", "mai": "may", "okt": "oct", "dez": "dec"}
_EMPHASIS = (
    r"\*+|^_+|(?<![\w/])_+(?=[^\W_]+(?: [^\W_]+)?_*:)|(?<!_)_+(?=[: ]|$)|</?(?:small|sub|sup|em|i|b|br ?/?)>"
)
# Dashes and commas part the fields only before a label: they stand within dates and titles too.
_BETWEEN = (
    r" ?[·•|](?![^\[]*\]\]) ?"
    rf"|(?: [-–—/]+|[,;.]|(?<!last)(?<!zuletzt)) (?=\(?(?:{_DATED}|{_SOURCED}) ?:)"
)
_LINK = r"\[\[([^\[\]|#]++)[^\[\]]*\]\]|\[[^\[\]]*\]\(<?([^)>]+)>?\)|`([^`]+)`"
# A path with spaces must fill its place in the list.
_PLACE = r"(?<![^\s,;])(?:[\w-]+/[\w /-]+\.[a-z]+(?=[,;]|$)|[^\s,;]*\w(?:/|://|\.[a-z])[^\s,;]*)"
_SENTENCE = r"(?:\S+ ){2,}\S+[.!?。]|(?:\S+ ){7,}\S+"


class Byline:
    def __init__(self, body: str) -> None:
        self.sources: list[str] = []
        # Each date as it is written, with its label.
        self._dates: list[tuple[str, str]] = []
        # The body without the byline, but with any sentence that shares a line with it.
        self.rest = body
        lines = body.split("\n", _MOST_LINES)
        if not re.search(f"{_DATED}|{_SOURCED}", "\n".join(lines[:_MOST_LINES]).lower()):
            return
        for number, line in enumerate(lines[:_MOST_LINES]):
            is_title = line.startswith("# ") or "".join(lines[number + 1 : number + 2]).startswith("==")
            if is_title or not line.strip("-=*_> \t\r") or re.fullmatch(r"<!--.*-->\s*", line):
                continue
            if len(line) > _LINE_CHARS or (left := self._read(line)) is None:
                break
            lines[number] = left
            if left:
                break
        if self._dates or self.sources:
            self.rest = "\n".join(lines)

    def date(self) -> str:
        """That of the last change, before that of the writing."""
        dates = sorted(self._dates, key=lambda pair: not re.fullmatch(_CHANGED, pair[0]))
        return next(filter(None, (_day(written) for _, written in dates)), "")

    def _read(self, line: str) -> str | None:
        """What the line says besides; None if it is no part of a byline."""
        bare = re.sub(_EMPHASIS, "", re.sub(r"^[>\s]*(?:[-+*] )?", "", " ".join(line.split()))).strip("\\ ")
        bare = re.sub(r"^[^\w\[`#]+", "", bare[1:-1] if bare[:1] + bare[-1:] == "()" else bare)
        dates, sources, others = [], [], []
        for field in filter(None, re.split(_BETWEEN, bare, flags=re.I)):
            if dated := re.fullmatch(
                rf"(?i)({_DATED})(?: on| am| vom)?( ?:)? *`?({_DATE}){_TIME}`?(?!\w)(.*)", field
            ):
                label, colon, written, more = dated.groups()
                # `As of 2025-01-10, invoices are rounded` is the first sentence.
                may_go_on = not colon or label.lower() == "as of"
                if may_go_on and not re.fullmatch(
                    r"[ .]*(?:\(.*\)|by \S+(?: \S+)?)?|(?:\.| [-–—]+) .*", more
                ):
                    return None
                dates.append((label.lower(), written))
                others += re.findall(r"^(?:\.| [-–—]+) (.*)", more)
            elif sourced := re.fullmatch(rf"(?i)\(?(?:{_SOURCED}) ?: *(.+)", field):
                named, *sentence = re.split(r"(?<=\w{2})\. (?=[A-ZÄÖÜ])", sourced[1], maxsplit=1)
                is_followed = sentence and re.fullmatch(f"{_LINK}|{_PLACE}", named)
                sources.append(named if is_followed else sourced[1])
                others += sentence if is_followed else []
            elif re.fullmatch(f"(?i){_DATE}", field):
                dates.append(("", field))
            elif dates or sources or _is_field(field) or re.fullmatch(rf"(?i)(?:{_DATED}): \S+", field):
                others.append(field)
            else:
                return None
        said = [text for text in others if re.fullmatch(_SENTENCE, text) and not _is_field(text)]
        is_dated = any(label for label, _ in dates) or bool(self._dates)
        if not is_dated and any(re.fullmatch(_SENTENCE, one) and _is_prose(one) for one in sources):
            return None
        if not sources and not any(label for label, _ in dates):
            # `Status: draft` may stand among the lines.
            return "" if others and all(map(_is_field, others)) else None
        self._dates += dates
        self.sources += [place for text in sources for place in _places(text)]
        return " ".join(said)


def _is_field(text: str) -> bool:
    return bool(re.match(r"(?i)(?:status|version|authors?|autor|owner|tags|type|typ|confidence) ?:", text))


def _is_prose(text: str) -> bool:
    """`Source: the ledger is the only truth.` says something, where a list of files or titles does not."""
    return text.endswith((".", "!", "?")) and not re.match(f"{_LINK}|{_PLACE}", text)


def _places(text: str) -> list[str]:
    """The links, else the paths and URLs, else the words as they stand."""
    found = re.findall(f"{_LINK}|({_PLACE})", text)
    places = ["".join(groups[:3]).strip() or groups[3].strip("<>()\"'").rstrip(".") for groups in found]
    return places or [text.strip()]


def _day(written: str) -> str:
    """Whoever writes 10.01.2025 puts the day first."""
    if dotted := re.fullmatch(r"(\d\d?)\. ?(\d\d?)\. ?(\d\d)?(\d\d)", written):
        day, month, century, year = dotted.groups()
        return iso_date(f"{century or 20}{year}-{month:0>2}-{day:0>2}")
    return iso_date(
        re.sub(rf"\b{_MONTH}", lambda name: _GERMAN.get(name[0][:3], name[0][:3]), written.lower())
    )
