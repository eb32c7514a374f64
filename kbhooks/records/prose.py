"""Finding headings, paragraphs and tags in Markdown, in linear time and with no parser to import."""

from __future__ import annotations

_FENCES = ("```", "~~~")
# Headings, tables, rules, HTML, images and badges.
_NOT_PROSE = ("#", "|", "---", "===", "***", "<", "![", "[![")
_BULLETS = ("- ", "* ", "+ ", "1. ")
# Lines such as `Date: 2026-03-02` that come before a document's first real paragraph.
_LABELS = ("date", "status", "deciders", "author", "tags", "created", "updated", "last updated")


def headings(body: str) -> list[tuple[int, str, int, int]]:
    """Each heading outside code fences: its level, its text, and where its line starts and ends."""
    found, fence, position = [], "", 0
    text = "\n" + body.replace("\n~~~", "\n#~~").replace("\n```", "\n#``")
    if body.startswith(_FENCES):
        fence = "#" + body[:2]
    while start := text.find("\n#", position) + 1:
        position = text.find("\n", start)
        position = len(text) if position < 0 else position
        line = text[start:position]
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif line.startswith(("#``", "#~~")):
            fence = line[:3]
        else:
            marks, _, words = line.partition(" ")
            if words and not marks.strip("#"):
                found.append((len(marks), words.strip().removesuffix(" " + marks), start - 1, position - 1))
    return found


def first_heading(body: str) -> str:
    """The text of the first `# ` heading, or of an underlined first line."""
    first, _, rest = body.lstrip("\n").partition("\n")
    if first.startswith("# "):
        return first[2:].strip().removesuffix(" #")
    if rest.startswith("==="):
        return first.strip()
    return next((words for level, words, _, _ in headings(body) if level == 1), "")


def under_heading(body: str, names: tuple[str, ...]) -> str:
    """The section whose heading is one of these lower-case names, or else starts with one."""
    outline = headings(body)
    sections = [
        (words.lower().strip("*: "), place) for place, (level, words, _, _) in enumerate(outline) if level > 1
    ]
    exact = dict(reversed(sections))
    place = next((exact[name] for name in names if name in exact), None)
    if place is None:
        starts = tuple(name + after for name in names for after in " :")
        place = next((at for words, at in sections if words.startswith(starts)), None)
    if place is None:
        return ""
    level, _, _, start = outline[place]
    end = next((heading[2] for heading in outline[place + 1 :] if heading[0] <= level), len(body))
    return body[start:end]


def first_paragraph(text: str) -> str:
    """The first paragraph of prose, on one line. One that ends in a colon takes in the list after it."""
    lines: list[str] = []
    in_code = False
    for line in text.split("\n"):
        line = line.strip()
        is_fence = line.startswith(_FENCES)
        in_code ^= is_fence
        if in_code or is_fence or not line or line.startswith(_NOT_PROSE):
            if line.startswith("===") and len(lines) == 1:
                lines = []
            elif lines and (line or not lines[-1].endswith(":")):
                break
        elif lines or line.partition(":")[0].strip("*_- ").lower() not in _LABELS:
            lines.append(_bare(line, lines))
    return " ".join(lines).lstrip("> ")


def _bare(line: str, before: list[str]) -> str:
    """The line without its bullet, and without the `[category]` of an observation that opens the text."""
    if not line.startswith(_BULLETS):
        return line
    line = line.partition(" ")[2]
    if before and before[-1][-1:] not in ":.;,!?":
        before[-1] += ";"
    category, bracket, rest = line.partition("] ")
    return rest if bracket and category[:1] == "[" and category[1:].isalpha() else line


def inline_tags(body: str) -> list[str]:
    """Each `#tag` or `#nested/tag` outside code."""
    if "#" not in body:
        return []
    outside = " ".join("\n".join(body.split("```")[::2]).split("`")[::2])
    words = (word[1:].rstrip(".,;:!?)") for word in outside.split() if word[0] == "#")
    bare = str.maketrans("", "", "/-_")
    return [word for word in words if word.translate(bare).isalnum() and not word.isdecimal()]
