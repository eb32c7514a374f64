"""Synthetic notes of a real note's size, for measuring at any scale without a corpus.

Words are drawn by Zipf's law: function words first, then everyday words of programming, then a long tail of
made-up ones. Each note also has a few subject words of its own, which fill its title and recur in its body.
"""

from __future__ import annotations

import itertools
import os
import random
from collections.abc import Iterator
from typing import NamedTuple

from kbhooks.records.kinds import KINDS

_FUNCTION_WORDS = """the a to and of is in that it for not on with as or when be this are by from an if but so
was at only has no can each should does which before after into one all than then must its"""
_EVERYDAY_WORDS = """file test run error code change check value call path user fix name build type config
data command line state return version function add set read write case request server default work fail list
update output time package script result field module issue option key string create process source project
message client log missing new first branch commit object method input table query cache event response
install import status environment service database schema index model load task review release handle
format parse token session worker queue thread lock timeout retry memory network connection migration deploy
container image volume secret certificate proxy header cookie route handler component render style layout
browser editor selection plugin hook template fixture mock assertion coverage lint compile dependency
upgrade rollback transaction column row constraint replica backup restore metric alert trace latency
throughput batch stream buffer socket port host domain permission role account password login payment
invoice order email upload download archive encoding locale timezone date number boolean array pointer"""
_SYLLABLES = [first + vowel for first in "bcdfghjklmnprstvwz" for vowel in "aeiou"]
_MADE_UP_WORDS = 60_000
_KINDS = ("lesson", "error", "solution", "decision")


class Note(NamedTuple):
    # Its path within the store.
    name: str
    title: str
    text: str
    # A prompt that this note answers.
    prompt: str


def make_notes(count: int, seed: int = 0) -> Iterator[Note]:
    """The same notes for the same seed; a smaller count gives the first of a larger one."""
    chance = random.Random(seed)
    vocabulary = _vocabulary(chance)
    weights = list(itertools.accumulate((rank + 2.7) ** -1.1 for rank in range(len(vocabulary))))
    # Slices of one long draw cost far less than a draw for each word.
    pool = chance.choices(vocabulary, cum_weights=weights, k=1_000_003)
    first_subject = len(_FUNCTION_WORDS.split())
    subjects, subject_weights = vocabulary[first_subject:], _flatter(len(vocabulary) - first_subject)
    for number in range(count):
        yield _note(number, chance.choices(subjects, cum_weights=subject_weights, k=8), pool, chance)


def write_notes(folder: str | os.PathLike[str], count: int, seed: int = 0) -> list[str]:
    """Write valid records of about 2.4 KB into a store's folder. Returns a prompt for each."""
    for kind in _KINDS:
        os.makedirs(os.path.join(folder, KINDS[kind].folder), exist_ok=True)
    prompts = []
    for note in make_notes(count, seed):
        with open(os.path.join(folder, note.name), "w", encoding="utf-8") as file:
            file.write(note.text)
        prompts.append(note.prompt)
    return prompts


def _vocabulary(chance: random.Random) -> list[str]:
    words = dict.fromkeys((_FUNCTION_WORDS + " " + _EVERYDAY_WORDS).split())
    while len(words) < _MADE_UP_WORDS:
        syllables = chance.choices(_SYLLABLES, k=chance.choice((2, 3, 3, 4)))
        words["".join(syllables) + chance.choice("klmnprtx")] = None
    return list(words)


def _flatter(size: int) -> list[float]:
    """Subjects lean less on the commonest words than running text does."""
    return list(itertools.accumulate(1 / (rank + 30) for rank in range(size)))


def _note(number: int, subject: list[str], pool: list[str], chance: random.Random) -> Note:
    def sentences(count: int) -> str:
        made = []
        for _ in range(count):
            start = int(chance.random() * (len(pool) - 13))
            words = pool[start : start + 13]
            words[start % 13] = subject[start % 8]
            made.append(" ".join(words).capitalize() + ".")
        return " ".join(made)

    kind = _KINDS[number % len(_KINDS)]
    title = "{} {} {} when the {} {}".format(*subject).capitalize()
    date = f"2025-{number % 12 + 1:02}-{number % 28 + 1:02}"
    sections = {"Why": 4, "How to apply": 3, "Not found": 1, "Rejected": 1}
    text = (
        f"---\nformat: 1\nkind: {kind}\ntitle: {title}\nsummary: The {subject[5]} {subject[6]} is at fault. "
        f"{sentences(1)}\ntags: [{subject[7]}, {subject[0]}]\ncreated: {date}\nupdated: {date}\n---\n"
        f"{sentences(6)}\n\n{sentences(5)}\n\n`{subject[1]}_{subject[2]}()`: {sentences(5)}\n\n"
        + "\n\n".join(f"**{heading}:** {sentences(count)}" for heading, count in sections.items())
        + "\n"
    )
    name = f"{KINDS[kind].folder}/{'-'.join(subject[:3])}-{number}.md"
    prompt = "can you check why the {1} {0} has an error with {3} and {5} after my last change".format(
        *subject
    )
    return Note(name, title, text, prompt)
