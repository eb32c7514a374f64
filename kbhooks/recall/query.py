"""What a prompt asks for: its terms, each weighed by how much it tells, and the files that it names."""

from __future__ import annotations

import math

from kbhooks.recall.anchors.keys import PATH_PARTS
from kbhooks.recall.index.database import Index, mark
from kbhooks.recall.lexicon import general_weight
from kbhooks.recall.terms import Analyzer, is_unspaced

# Of a longer text, the two ends are read, and between them the lines that report a failure.
_END_CHARS = 3000
_FAILURES = ("error", "fail", "fatal", "exception", "panic", "denied", "cannot")
_FAILURE_LINES = 20
_LINE_CHARS = 300
# A long prompt is judged by its best stretch of this many terms, or chance matches would add up.
_PASSAGE_TERMS = 40
_PART_SHARE = 0.2
_MOST_FILES = 30
_AROUND_FILES = str.maketrans("\\\"'`()[]{}<>,;:#@=|*?!", "/" + " " * 21)


class Query:
    """With `mend`, a word that no note has is taken for a typo; with `complete`, for the start of one."""

    def __init__(self, index: Index, text: str, mend: bool = True, complete: bool = False) -> None:
        self.text = _excerpt(text)
        self._analyzer = Analyzer()
        self.sequence = self._analyzer.terms(_without_addresses(self.text)).split()
        file_marks = _file_marks(self.text)
        found = index.rows_in(
            "SELECT * FROM terms WHERE term IN", [*dict.fromkeys(self.sequence), *file_marks]
        )
        # For each term that a note has: how many notes have it, and how many of them in their head.
        self.counts: dict[str, tuple[int, int]] = {row[0]: _counts(*row[1:]) for row in found}
        # For each named file that is cited, by its mark: how many notes cite it.
        self.files = {one: self.counts.pop(one)[0] for one in file_marks if one in self.counts}
        self._words = file_marks
        if mend:
            self._mend(index, complete)
        self.weights = {term: self._weight(term, index.notes) for term in dict.fromkeys(self.sequence)}
        self._discount_identifiers()
        # Each is a set of terms, with their weights' sum.
        self.passages = []
        for start in range(0, max(1, len(self.sequence) - _PASSAGE_TERMS // 2), _PASSAGE_TERMS // 2):
            terms = set(self.sequence[start : start + _PASSAGE_TERMS])
            self.passages.append((terms, sum(map(self.weights.__getitem__, terms))))

    def words_for(self, terms: list[str]) -> list[str]:
        """The prompt's own words for these terms."""
        words = {term: word for word, term in self._analyzer.words.items()} | self._words
        return [words.get(term, term) for term in terms]

    def _weight(self, term: str, notes: int) -> float:
        # The added counts keep rarity meaningful in a store of one note, where every word is in all or none.
        rarity = math.log((notes + 100) / (self.counts.get(term, (0, 0))[0] + 2)) + 1
        weight = min(rarity, general_weight(term))
        # Most pairs of neighbouring characters span two words, so it says little that no note has one.
        return weight / 4 if term not in self.counts and is_unspaced(term) else weight

    def _discount_identifiers(self) -> None:
        """An identifier gives itself and its parts, but is one piece of evidence."""
        for word, terms in self._analyzer.items():
            whole, *parts = terms.split() or [""]
            if parts and word.isascii() and whole in self.weights:
                # A part that the prompt also has as a word of its own keeps its weight.
                once = {part for part in parts if 0 < self.sequence.count(part) <= self.sequence.count(whole)}
                for term in once if whole in self.counts else [whole]:
                    self.weights[term] *= _PART_SHARE

    def _mend(self, index: Index, complete: bool) -> None:
        unknown = {term: word for word, term in self._analyzer.words.items() if term not in self.counts}
        if not unknown:
            return
        from kbhooks.recall.spelling import mended

        better = mended(index, {term: unknown[term] for term in self.sequence if term in unknown}, complete)
        for typo, (term, notes, heads) in better.items():
            self.counts[term] = _counts(notes, heads)
            self._words[term] = unknown[typo]
        self.sequence = [better[term][0] if term in better else term for term in self.sequence]


def _counts(notes: int, heads: int) -> tuple[int, int]:
    """The count of notes is from a sample, which may have missed a rare term."""
    return max(notes, heads, 1), heads


def _excerpt(text: str) -> str:
    if len(text) <= 3 * _END_CHARS:
        return text
    middle = text[_END_CHARS:-_END_CHARS].split("\n")
    failures = [line[:_LINE_CHARS] for line in middle if any(map(line.lower().__contains__, _FAILURES))]
    return "\n".join([text[:_END_CHARS], *list(dict.fromkeys(failures))[:_FAILURE_LINES], text[-_END_CHARS:]])


def _without_addresses(text: str) -> str:
    """A link says where something is, in words that any two links share. Only its host may tell."""
    if "://" not in text:
        return text
    words = (word.partition("://") for word in text.split())
    return " ".join(
        rest.partition("/")[0].rpartition(".")[0] if is_link else word for word, is_link, rest in words
    )


def _file_marks(text: str) -> dict[str, str]:
    """The marks under which a note would cite each file in the text, with the file as it is written."""
    if "." not in text and "/" not in text:
        return {}
    if not text.isascii():
        text = "".join([" " if character >= "\u3000" else character for character in text])
    words = (word.rstrip(".").removeprefix("./") for word in text.translate(_AROUND_FILES).split())
    files = list(dict.fromkeys([word for word in words if "." in word or "/" in word]))
    marks = {}
    for file in files[-_MOST_FILES:]:
        # The prompt may give the end of a cited path, or an absolute path that ends in one.
        marks[mark("file", file)] = file
        parts = file.split("/")[-PATH_PARTS:]
        marks |= {mark("path", "/".join(parts[start:])): file for start in range(1, len(parts))}
    return marks
