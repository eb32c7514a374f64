"""The records that a command's output matches: by a symptom, by a quotation, or by their words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from kbhooks.core.stems import stem
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import SYMPTOM
from kbhooks.recall.index.access import ask_index
from kbhooks.recall.index.database import Index
from kbhooks.recall.lexicon import EVERYDAY
from kbhooks.recall.query import Query
from kbhooks.recall.rank import Match, rank
from kbhooks.recall.symptoms import (
    STOCK,
    file_words,
    has_sign,
    lines_of,
    output_keys,
    telling,
    weight,
    words_of,
)
from kbhooks.recall.terms import Analyzer
from kbhooks.records.record import Record

# How much is known: the command failed; it printed what may be an error; or this is just what a job printed.
Outcome = Literal["failed", "doubtful", "result"]
# The records to show in full, and those that get a line.
Fixes = tuple[list[Record], list[Record]]

_STOCK_TERMS = frozenset(map(stem, STOCK))
_MOST_SHOWN = 2
_MOST_COMPARED = 12
# A note is read if it scores this share of the best.
_RIVAL = 0.2
# How much of a symptom, by weight, one line must hold. Likewise for a quotation and the line that it quotes.
_SAME = 0.8
_SHORTEST_QUOTE = 3
_ERROR_LINES = 40
_LAST_LINES = 5
_COMMAND_WORDS = 12

# What a record that quotes no error must reach, which takes two telling words. It rises with the store.
_EVIDENCE, _PER_DOUBLING, _SMALL_STORE, _LARGE_STORE = 8.8, 0.04, 16, 1500
_LONG_NOTE_SCORE = 2.5
# A word that is common in prompts still tells in an error line.
_LEAST_WEIGHT = 2.75
_HEAD_MENTIONS = 4
_BODY_SHARE = 0.25
_OTHER_LINES_SHARE = 0.3


def fixes_for(project: Project, command: str, lines: list[str], outcome: Outcome) -> Fixes:
    def matching(index: Index) -> Fixes:
        sure, doubtful = _by_symptom(index, lines)
        if not sure and outcome != "result":
            sure = _by_text(index, command, lines, outcome == "failed")
        return sure, [] if sure else doubtful

    return ask_index(project, matching)


def _by_symptom(index: Index, lines: list[str]) -> Fixes:
    """The records whose symptom is one of these lines."""
    votes = Counter(note for notes in index.holders(SYMPTOM, output_keys(lines)).values() for note in notes)
    records = index.live_among([note for note, _ in votes.most_common(_MOST_COMPARED)])
    printed = [(line, set(words_of(line))) for line in lines] if records else []
    found = {
        record: max(alike)
        for record in records
        if (alike := [one for symptom in record.symptoms for one in _likenesses(symptom, printed)])
    }
    best = sorted(found, key=found.__getitem__, reverse=True)[:_MOST_SHOWN]
    return [record for record in best if found[record][0]], [
        record for record in best if not found[record][0]
    ]


def _likenesses(symptom: str, printed: list[tuple[str, set[str]]]) -> Iterator[tuple[bool, int]]:
    """For each printed line that is the symptom's most telling one: whether that is sure, and its weight.

    `No such file` is said of any file, so where only the path tells, another file's name leaves doubt.
    """
    recorded = max(lines_of(symptom), key=lambda line: weight(set(words_of(line))), default="")
    wanted = set(words_of(recorded))
    least = _SAME * weight(wanted)
    for line, words in printed:
        is_same = len(shared := wanted & words) * 2 > len(wanted) and weight(shared) >= least
        # A word or two of prose must be most of their line.
        if is_same and (len(wanted) > 2 or len(words) <= 2 * len(wanted) or has_sign(line)):
            yield bool(telling(wanted)) or file_words(recorded) <= file_words(line), weight(shared)


def _by_text(index: Index, command: str, lines: list[str], has_failed: bool) -> list[Record]:
    """The records that quote one of the error lines; else, after a failure, one that tells of this one."""
    errors = _error_lines(lines, has_failed)
    ran = _what_ran(command)
    query = Query(index, "\n".join([ran, *errors]), mend=False)
    matches = rank(index, query)
    quoting = [one for one in matches if len(one.terms) > 1 and one.score >= _RIVAL * matches[0].score]
    live = index.live([match.stem for match in quoting], {match.note for match in quoting}) if quoting else {}
    # A record that gives its symptoms has said which failure it is about.
    records = {note: one for note, one in live.items() if one.foreign or not one.symptoms}
    matches = [match for match in matches if match.note in records]
    if quoted := [records[one.note] for one in matches if _quotes(records[one.note], errors)]:
        return quoted[:_MOST_SHOWN]
    if not has_failed:
        return []
    terms = Analyzer().terms
    ran_terms, error_terms = set(terms(ran).split()), [set(terms(line).split()) for line in errors]
    # A long note has the words of many failures, and would quote the one that it is about.
    told = {
        records[match.note]: _evidence(query, match, ran_terms, error_terms)
        for match in matches
        if records[match.note].is_short or match.score >= _LONG_NOTE_SCORE
    }
    bar = _EVIDENCE * (
        1 + _PER_DOUBLING * math.log2(min(max(index.notes, _SMALL_STORE), _LARGE_STORE) / _SMALL_STORE)
    )
    return [max(told, key=told.__getitem__)] if told and max(told.values()) >= bar else []


def _error_lines(lines: list[str], has_failed: bool) -> list[str]:
    """Those with a sign of failure, each message once. A failure's last lines say why, sign or not."""
    chosen = [*filter(has_sign, lines), *(lines[-_LAST_LINES:] if has_failed else ())]
    distinct = list({tuple(words_of(line)): line for line in chosen}.values())
    del distinct[_ERROR_LINES // 2 : -_ERROR_LINES // 2]
    return distinct


def _what_ran(command: str) -> str:
    """Its programs, flags and variables, without the files and the texts that it is given."""
    unquoted = " ".join(command.partition("<<")[0].replace("'", '"').split('"')[::2])
    return " ".join([word for word in unquoted.split() if "/" not in word][:_COMMAND_WORDS])


def _quotes(record: Record, errors: list[str]) -> bool:
    text = f"{record.head}\n{record.body}"
    lowered, passages = text.lower(), list[str]()
    for line in errors:
        words = words_of(line)
        if len(words) < _SHORTEST_QUOTE or sum(map(lowered.__contains__, set(words))) < _SHORTEST_QUOTE:
            continue
        passages = passages or _passages(text)
        sought = sorted(set(words), key=len)[-_SHORTEST_QUOTE:]
        for passage in passages:
            if any(map(passage.lower().__contains__, sought)) and _is_quote(passage, line, words):
                return True
    return False


def _passages(text: str) -> list[str]:
    """Each line, and each part of one that stands in backticks or quotation marks."""
    lines = text.split("\n")
    return lines + [
        part for line in lines for mark in "`\"'" if mark in line for part in line.split(mark)[1::2]
    ]


def _is_quote(passage: str, line: str, words: list[str]) -> bool:
    """Whether the two share a run of words that is most of one of them."""
    said = words_of(passage)
    shared = {word for pair in set(pairwise(said)) & set(pairwise(words)) for word in pair}
    if len(shared) < _SHORTEST_QUOTE or weight(shared) < _SAME * min(weight(set(said)), weight(set(words))):
        return False
    if len(shared) == _SHORTEST_QUOTE and not has_sign(" ".join(word for word in words if word in shared)):
        return False
    return bool(telling(shared)) or set() < file_words(passage) <= file_words(line)


def _evidence(query: Query, match: Match, ran: set[str], errors: list[set[str]]) -> float:
    """What one error line shares with the note, a little for the other lines, and as much again at most for
    the command. The command alone says nothing: it fails in many ways."""
    worth = {
        term: max(query.weights[term], _LEAST_WEIGHT) * min(1, mentions / _HEAD_MENTIONS)
        for term, mentions in match.mentions.items()
        if query.weights[term] > EVERYDAY and term not in _STOCK_TERMS and not term.isdigit()
    }

    def total(terms: set[str]) -> float:
        return sum(
            worth[term] * (1 if term in match.headed else _BODY_SHARE)
            for term in sorted(terms & worth.keys())
        )

    best = max((total(line - ran) for line in errors), default=0)
    told = best + _OTHER_LINES_SHARE * max(0, total(match.headed - ran) - best)
    return told + min(told, total(ran & match.headed))
