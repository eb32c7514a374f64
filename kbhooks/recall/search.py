"""What the hooks recall: the few records that clearly bear on a prompt or an error, or none."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from kbhooks.project.project import Project
from kbhooks.recall.candidates import CANDIDATES
from kbhooks.recall.index.access import FOLLOW_UP_SECONDS, ask_index
from kbhooks.recall.index.database import Index, mark
from kbhooks.recall.query import Query
from kbhooks.recall.rank import Match, rank
from kbhooks.records.record import Record

if TYPE_CHECKING:
    from kbhooks.labels.label import Label

# Scores are scaled so that the best match must reach this for anything to be shown.
GATE = 1.0
# A further record is shown if it scores this share of the best.
_COMPANION = 0.6
# Small, so that a label settles only what the words leave open.
_TRUST = {"confirmed": 1.06, "verified": 1.05, "unverified": 1.0, "stale": 0.95, "failing": 0.94}
_RIVALS = 3
_EXPLAINED = 8
_MOST_FIXES = 2
_MOST_PREFERENCES = 50


class Hit:
    def __init__(self, record: Record, label: Label, match: Match | None = None) -> None:
        self.record = record
        self.label = label
        self.match = match
        self.score = match.score * _TRUST[label.name] if match else 0.0


def recall(project: Project, prompt: str, exclude: Collection[str] = (), limit: int = 3) -> list[Record]:
    """The live records to show with a prompt. One that is in `exclude` is not replaced by a weaker one."""
    hits = ask_index(project, lambda index: _gated(index, rank(index, Query(index, prompt)), limit))
    return [hit.record for hit in hits if hit.record.id not in exclude]


def explain(project: Project, prompt: str) -> list[dict[str, Any]]:
    """The hits and near misses, best first: `record`, `shown`, `score`, the `words` matched, the `reason`."""

    def account(index: Index) -> list[dict[str, Any]]:
        query = Query(index, prompt)
        matches = rank(index, query)
        shown = [hit.record.id for hit in _gated(index, matches, 3)]
        hits = hits_among(index, matches, _EXPLAINED)
        best = max((hit.match.score for hit in hits if hit.match), default=0)
        return [
            {
                "record": hit.record,
                "shown": hit.record.id in shown,
                "score": round(hit.match.score, 2),
                "words": query.words_for(hit.match.terms),
                "reason": _reason(hit.record.id in shown, hit.match.score, best),
            }
            for hit in sorted(hits, key=lambda hit: hit.record.id not in shown)
            if hit.match
        ]

    return ask_index(project, account, seconds=None)


def errors_matching(project: Project, output: str) -> list[Record]:
    """The recorded errors that a failed command's output matches."""

    def fixes(index: Index) -> list[Hit]:
        is_error = mark("kind", "error")
        if not index.holding([is_error], 1):
            return []
        return _gated(
            index, rank(index, Query(index, output, mend=False), CANDIDATES, [is_error]), _MOST_FIXES
        )

    return [hit.record for hit in ask_index(project, fixes)]


def preferences(project: Project, limit: int) -> list[Record]:
    """The newest live preferences."""

    def newest(index: Index) -> list[Record]:
        rows = index.rows(
            "SELECT stem FROM facts JOIN notes ON id = note WHERE kind = 'preference'"
            " ORDER BY key DESC, stem LIMIT ?",
            limit + _MOST_PREFERENCES,
        )
        stems = [stem for (stem,) in rows]
        records: dict[int, Record] = {}
        while stems and len(records) < limit:
            records |= {
                note: one for note, one in index.live(stems[:limit]).items() if one.kind == "preference"
            }
            del stems[:limit]
        by_id = sorted(records.values(), key=lambda record: record.id)
        return sorted(by_id, key=lambda record: record.date, reverse=True)[:limit]

    return ask_index(project, newest, seconds=FOLLOW_UP_SECONDS)


def hits_among(
    index: Index, matches: list[Match], limit: int, admits: Callable[[Hit], bool] | None = None
) -> list[Hit]:
    """The best of the matches that are live, with their labels. No more files are read than that takes."""
    if not matches or limit < 1:
        return []
    from kbhooks.labels.label import Labeller

    labeller = Labeller(index.project, index.is_live)
    hits: list[Hit] = []
    while matches:
        if (wanted := limit - len(hits)) > 0:
            batch, matches = matches[:wanted], matches[wanted:]
        else:
            # Past the limit, only a match so close that its label could lift it is worth reading.
            least = hits[limit - 1].score / _TRUST["confirmed"]
            batch, matches = [match for match in matches[:_RIVALS] if match.score > least], []
        live = index.live([match.stem for match in batch], {match.note for match in batch}) if batch else {}
        read = (Hit(live[one.note], labeller.label(live[one.note]), one) for one in batch if one.note in live)
        hits = sorted([*hits, *filter(admits, read)], key=lambda hit: (-hit.score, hit.record.id))
    return hits[:limit]


def _gated(index: Index, matches: list[Match], limit: int) -> list[Hit]:
    if not matches or matches[0].score < GATE:
        return []
    hits = hits_among(index, [match for match in matches if match.score >= _COMPANION * GATE], limit)
    # The best match may turn out to be retired, and then cannot open the gate for the others.
    best = max((hit.match.score for hit in hits if hit.match), default=0)
    return [hit for hit in hits if best >= GATE and hit.match and hit.match.score >= _COMPANION * best]


def _reason(shown: bool, score: float, best: float) -> str:
    if shown:
        return "it passes the gate" if score >= GATE else "it is close to a record that passes the gate"
    if best < GATE:
        return "it shares too few telling words with the prompt"
    if score < _COMPANION * best:
        return "it is far behind the best match"
    return "three better records are shown"
