"""Finding headings, paragraphs and tags in Markdown, in linear time and with no parser to import."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

_FENCES = ("```", "~~~")
# Headings, tables, rules, HTML, images and badges.
_NOT_PROSE = ("#", "|", "---", "===", "***", "<", "![", "[![")
_OPENING_CHARS = 20_000
# Lines such as `Date: 2026-03-02` that come before a document's first real paragraph.
_LABELS = ("date", "status", "deciders", "author", "tags", "created", "updated", "last updated")


def first_heading(body: str) -> str:
    """The text of the first `# ` heading outside code fences, or of an underlined first line."""
    # On a Mac, the key that types # often makes the space after it a no-break one.
    first, second, *_ = (body.lstrip("\n")[:1000].replace("\xa0", " ") + "\n").split("\n", 2)
    if second.startswith("===") and not first.startswith("# "):
        return first.strip()
    line = first if first.startswith("# ") else next(_headings(f"\n{body}\n", "\n# "), ("", 0))[0]
    return line[2:].removesuffix(" #").strip()


def under_heading(body: str, names: tuple[str, ...]) -> str:
    """The first section, `##` or deeper, that has one of these lower-case names; else one that starts so."""
    text, passed = f"\n{body}\n", []
    for line, start in _headings(text, "\n##"):
        name = line.strip("#*: \xa0").lower()
        if name in names:
            return _section(text, line, start)
        if name.startswith(names):
            passed.append((name, line, start))
    openings = tuple([name + after for name in names for after in " :"])
    return next(
        (_section(text, line, start) for name, line, start in passed if name.startswith(openings)), ""
    )


def _section(text: str, heading: str, start: int) -> str:
    deeper = heading.partition(" ")[0] + "#"
    for line, end in _headings(text, "\n##", start):
        if not line.startswith(deeper):
            return text[start : end - len(line)]
    return text[start:]


def _headings(text: str, mark: str, position: int = 0) -> Iterator[tuple[str, int]]:
    """Each line outside code fences that follows the mark's line break, and where it ends."""
    fences = 0
    while (start := text.find(mark, position)) >= 0:
        fences += text.count("\n```", position, start)
        if text.find("~", position, start) >= 0:
            fences += text.count("\n~~~", position, start)
        position = text.find("\n", start + 1)
        if not fences % 2:
            yield text[start + 1 : position], position


def first_paragraph(text: str) -> str:
    """The first paragraph of prose, on one line. One that ends in a colon takes in the list after it."""
    lines: list[str] = []
    in_code = False
    for line in text[:_OPENING_CHARS].split("\n"):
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
    paragraph = " ".join(lines).lstrip("> ")
    return paragraph[:-1] + "." if paragraph.endswith(":") else paragraph


def _bare(line: str, before: list[str]) -> str:
    """The line without its bullet, and without the `[category]` that opens an observation."""
    bullet, _, rest = line.partition(" ")
    if bullet not in ("-", "*", "+") and not (
        bullet[:-1].isdecimal() and bullet[-1] == "." and len(bullet) < 4
    ):
        return line.removeprefix("> ")
    if before and before[-1][-1:] not in ":.;,!?":
        before[-1] += ";"
    category, bracket, observation = rest.partition("] ")
    return observation if bracket and category[:1] == "[" and category[1:].isalpha() else rest


def inline_tags(body: str) -> list[str]:
    """Each `#tag` or `#nested/tag` outside code."""
    if "#" not in body:
        return []
    outside = " ".join("\n".join(body.split("```")[::2]).split("`")[::2])
    words = (word[1:].rstrip(".,;:!?)") for word in outside.split() if word[0] == "#")
    bare = str.maketrans("", "", "/-_")
    return [word for word in words if word.translate(bare).isalnum() and not word.isdecimal()]
