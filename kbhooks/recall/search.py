"""What the hooks recall: the few records that clearly bear on a prompt, or none."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import islice
from typing import TYPE_CHECKING, Any

from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import LEADING
from kbhooks.recall.anchors.lookup import anchored
from kbhooks.recall.anchors.mentions import prompt_keys
from kbhooks.recall.index.access import ask_index
from kbhooks.recall.index.database import Index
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
_MOST_SHOWN = 3


class Hit:
    def __init__(self, record: Record, label: Label, match: Match | None = None) -> None:
        self.record = record
        self.label = label
        self.match = match
        self.score = match.score * _TRUST[label.name] if match else 0.0
        self.is_doubtful = not (match and match.is_sure)
        self.is_weak = bool(match and match.is_weak)
        # The file, identifier or command that both the record and the prompt name.
        self.anchor = ""


def recall(project: Project, prompt: str, exclude: Collection[str] = ()) -> list[Hit]:
    """The live records to show with a prompt. One that is in `exclude` is not replaced by a weaker one."""
    hits = ask_index(project, lambda index: _chosen(index, Query(index, prompt), exclude)[0])
    return [hit for hit in hits if hit.record.id not in exclude]


def sure_and_doubtful(hits: list[Hit]) -> tuple[list[Record], list[Record]]:
    """The records to show in full, and those that get a line."""
    sure = [hit.record for hit in hits if not hit.is_doubtful]
    return sure, [hit.record for hit in hits if hit.is_doubtful]


def explain(project: Project, prompt: str) -> list[dict[str, Any]]:
    """Each `hit` and near miss, best first, with `shown`, `score`, the `words` matched and the `reason`."""

    def account(index: Index) -> list[dict[str, Any]]:
        query = Query(index, prompt)
        shown, matches = _chosen(index, query, ())
        ids = {hit.record.id for hit in shown}
        hits = [*shown, *(hit for hit in hits_among(index, matches, _EXPLAINED) if hit.record.id not in ids)]
        best = max((hit.match.score for hit in hits if hit.match), default=0)
        return [
            {
                "hit": hit,
                "shown": hit in shown,
                "score": round(hit.match.score, 2) if hit.match else 0.0,
                "words": query.words_for(hit.match.terms) if hit.match else [],
                "reason": _reason(hit, hit in shown, best),
            }
            for hit in hits
        ]

    return ask_index(project, account, seconds=None)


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


def _chosen(index: Index, query: Query, exclude: Collection[str]) -> tuple[list[Hit], list[Match]]:
    """What to show, by the prompt's words and by the anchors that it names; and all that its words match."""
    matches = rank(index, query)
    hits = {hit.record.id: hit for hit in _gated(index, matches)}
    settled = {*exclude, *(record_id for record_id, hit in hits.items() if not hit.is_doubtful)}
    for found in islice(anchored(index, prompt_keys(query.text), settled, query.text), _MOST_SHOWN):
        if found.record.id not in hits:
            from kbhooks.labels.label import Labeller

            hits[found.record.id] = Hit(
                found.record, Labeller(index.project, index.is_live).label(found.record)
            )
        hit = hits[found.record.id]
        hit.anchor = hit.anchor or found.key[2:]
        hit.is_doubtful &= found.kind != LEADING and not hit.match
    return sorted(hits.values(), key=lambda hit: hit.is_doubtful)[:_MOST_SHOWN], matches


def _gated(index: Index, matches: list[Match]) -> list[Hit]:
    if not matches or matches[0].score < GATE:
        return []
    hits = hits_among(index, [match for match in matches if match.score >= _COMPANION * GATE], _MOST_SHOWN)
    # The best match may turn out to be retired, and then cannot open the gate for the others.
    best = max((hit.match.score for hit in hits if hit.match), default=0)
    return [hit for hit in hits if best >= GATE and hit.match and hit.match.score >= _COMPANION * best]


def _reason(hit: Hit, shown: bool, best: float) -> str:
    score = hit.match.score if hit.match else 0
    if shown:
        why = "it passes the gate" if score >= GATE else "it is close to a record that passes the gate"
        why = f"it names {hit.anchor}, as the prompt does" if hit.anchor else why
        return why + ("; it is doubtful, and gets one line" if hit.is_doubtful else "")
    if best < GATE:
        return "it shares too few telling words with the prompt"
    if score < _COMPANION * best:
        return "it is far behind the best match"
    return "three better records are shown"
