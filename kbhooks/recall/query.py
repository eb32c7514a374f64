"""What a prompt asks for: its terms, each weighed by how much it tells."""

from __future__ import annotations

from math import log

from kbhooks.recall.database import mark
from kbhooks.recall.terms import Analyzer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.recall.database import Index


class Query:
    def __init__(self, index: Index, text: str, mend: bool = True, complete: bool = False) -> None:
        self.sequence = Analyzer().terms(text[:4000]).split()
        distinct = list(dict.fromkeys(self.sequence))[:200]
        self.counts = {
            term: (notes, heads)
            for term, notes, heads in index.rows_in("SELECT * FROM terms WHERE term IN", distinct)
        }
        self.weights = {
            term: log((index.notes + 300) / (self.counts.get(term, (0, 0))[0] + 3)) for term in distinct
        }

    def words_for(self, terms: list[str]) -> list[str]:
        return terms
