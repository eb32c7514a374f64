"""The messages of a landing's commits. Each has a form that passes commitlint's usual rules."""

import re
import textwrap

from kbhooks.core.text import one_line

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
_CONVENTIONAL = re.compile(rf"(?P<opening>(?P<type>{_TYPES})(\([^()]+\))?!?): (?P<subject>.*)")
# commitlint allows 100, as JavaScript counts: an emoji is two.
_WIDTH = 100


def merge_messages(verb: str, branch: str) -> list[str]:
    """The second is Git's own, which most other conventions let through."""
    return [_header("chore", f"{verb} {branch}"), f"Merge branch '{branch}'"]


def squash_messages(branch: str, goal: str, subjects: list[str]) -> list[str]:
    """Named for the goal or else the first commit, with a list of the commits."""
    titles = [title for title in (goal, *subjects[:1]) if title.strip(". ")] or [f"land {branch}"]
    typed = [found["type"] for found in map(_CONVENTIONAL.fullmatch, subjects) if found]
    if own := _CONVENTIONAL.fullmatch(titles[0]):
        conventional = _header(own["opening"], own["subject"])
    else:
        conventional = _header(
            next((one for one in ("feat", "fix", *typed) if one in typed), "chore"), titles[0]
        )
    # Whoever does not write such commits keeps their own words, unless a hook objects.
    is_wanted = own or not subjects or _CONVENTIONAL.fullmatch(subjects[0])
    titles.insert(0 if is_wanted else 1, conventional)
    listed = "".join(
        "\n" + textwrap.fill(subject, _room(subject), initial_indent="- ", subsequent_indent="  ")
        for subject in subjects
    )
    return [f"{title}\n{listed}\n" for title in dict.fromkeys(titles)]


def _header(opening: str, subject: str) -> str:
    word, space, rest = one_line(subject).partition(" ")
    if word[:1] != word[:1].lower():
        # A name keeps its capitals in quotes, which commitlint passes over.
        word = word.lower() if word[1:] == word[1:].lower() else f"`{word}`"
    header = f"{opening}: {word}{space}{rest}"
    return one_line(header.rstrip(". "), _room(header))


def _room(text: str) -> int:
    return max(_WIDTH - sum(character > "\uffff" for character in text), _WIDTH // 2)
