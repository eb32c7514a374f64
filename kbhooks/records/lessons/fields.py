"""The fields within one lesson, such as `**Fix:**` or `### Cause`. The lists of names are model-written."""

from __future__ import annotations

import re
import textwrap

from kbhooks.records.foreign import ADVICE_HEADINGS, FIX_HEADINGS, LEARNED_HEADINGS
from kbhooks.records.markdown import blocks, plain_name

# In the plural these head a list of lessons as often as a part of one.
LEARNED = {name for name in LEARNED_HEADINGS if not name.endswith(("lessons learned", "lessons learnt", "s"))}
FIX = {*FIX_HEADINGS, *ADVICE_HEADINGS, *LEARNED, "action", "instead", "do", "correct", "right"} - {
    "resolution"
}
STORY = {
    *("summary", "problem", "the problem", "issue", "symptom", "symptoms", "mistake", "the mistake", "bug"),
    *("what happened", "what actually happened", "what went wrong", "context", "situation", "trigger"),
    *(
        "correction",
        "discovery",
        "failure",
        "failure mode",
        "pattern",
        "observation",
        "description",
        "insight",
    ),
}
DATES = {"date", "logged", "added", "when", "created", "updated", "last updated"}
# They say nothing of what the lesson is.
FILING = {
    *DATES,
    "status",
    "priority",
    "severity",
    "area",
    "category",
    "tags",
    "source",
    "metadata",
    "author",
}
NAMES = {
    *FIX,
    *STORY,
    *FILING,
    *("error", "cause", "root cause", "root causes", "why", "why it matters", "why this matters", "reason"),
    *("details", "impact", "result", "resolution", "example", "examples", "evidence", "wrong", "don t"),
    *("background", "overview", "introduction", "conclusion", "verdict", "verification", "detection"),
    *("what didn t work", "original prompt", "what would have helped", "key files", "files", "related"),
    *("references", "see also", "note", "notes", "applies to", "scope", "action items", "next steps"),
}

_LABEL = re.compile(
    r"(?:#+ +(?P<heading>[^:]{1,40})(?::|$)"
    r"|(?:[-*+] +)?(?:(?P<mark>\*\*|__)(?P<bold>[^*:]{1,40})"
    r"(?::(?P=mark)|(?P=mark):|(?P=mark)$|(?<=\.)(?P=mark))"
    r"|(?:\*\*)?(?P<bare>[A-Za-z][A-Za-z' ]{1,30}):(?!\S)))"
)


def name_at(line: str) -> str:
    """The field that this line opens; "" if it opens none."""
    label = _LABEL.match(line)
    name = (
        plain_name((label["heading"] or label["bold"] or label["bare"]).partition(" (")[0]) if label else ""
    )
    return name if name in NAMES else ""


def fields_of(body: str) -> list[tuple[str, str]]:
    """Each field's name and text, in order. Text that is under no known name has the name ""."""
    code = {line for one in blocks(body) if one.type == "fence" and one.map for line in range(*one.map)}
    found: list[tuple[str, list[str]]] = [("", [""])]
    for number, line in enumerate(body.split("\n")):
        label = None if number in code else _LABEL.match(line)
        is_other = label and (label["heading"] or (label["bold"] and line.startswith(label["mark"])))
        # A date or a status takes one line, and what follows it is the lesson again.
        is_filed = found[-1][0] in FILING - {"metadata"} and any(found[-1][1])
        if label and (name := name_at(line)):
            found.append((name, [line[label.end() :].strip()]))
        elif is_other or is_filed:
            found.append(("", [line]))
        else:
            found[-1][1].append(line)
    texts = ((name, f"{first}\n" + textwrap.dedent("\n".join(rest))) for name, (first, *rest) in found)
    return [(name, text.strip()) for name, text in texts if text.strip()]
