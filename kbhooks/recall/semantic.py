"""Ranking by meaning and keywords together, for `find`. No hook comes here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.core.journal import log_error
from kbhooks.core.project import Project
from kbhooks.recall.semantic_encoder import Encoder
from kbhooks.recall.semantic_model import model_folder, require_model
from kbhooks.recall.semantic_passages import pieces_of_query
from kbhooks.recall.semantic_vectors import Vectors

# With more than this to embed, a `find` would keep its caller waiting for minutes.
MOST_EMBEDDED_BY_FIND = 500
# Where nothing can be saved, as in a sandbox, every `find` does this work again.
_MOST_EMBEDDED_UNSAVED = 30
_KEYWORD_WEIGHT = 0.2
# Without a word in common, a record must be at least this near to be a hit.
_LEAST_SIMILARITY = 0.35


def rerank(project: Project, query: str, keyword_scores: dict[str, float], limit: int) -> list[str] | None:
    """The ids of the best live records, with or without a keyword score. None means: use keywords alone."""
    folder = model_folder(project)
    if folder is None or not query.strip():
        return None
    try:
        similarities = _similarities(project, folder, query)
    except Exception as error:  # Whatever goes wrong in the model's libraries, `find` still answers.
        log_error(project, "find by meaning", error)
        return None
    scores = {
        record_id: similarity + _KEYWORD_WEIGHT * keyword_scores.get(record_id, 0)
        for record_id, similarity in similarities.items()
        if similarity >= _LEAST_SIMILARITY or record_id in keyword_scores
    }
    return sorted(scores, key=lambda record_id: (-scores[record_id], record_id))[:limit]


def embed_all(project: Project, progress: Callable[[int, int], None]) -> tuple[int, int]:
    """Bring the vectors up to date. Returns how many records were embedded now, and how many there are."""
    folder = require_model(project)
    vectors = Vectors(project, folder)
    new = len(vectors.missing)
    vectors.fill(Encoder(folder).encode, progress)
    return new, vectors.total


def _similarities(project: Project, folder: str, query: str) -> dict[str, float]:
    import numpy

    vectors = Vectors(project, folder)
    if len(vectors.missing) > MOST_EMBEDDED_BY_FIND:
        raise KbError(f"{len(vectors.missing):,} records have no vectors yet; run: kbhooks model embed")
    encoder = Encoder(folder)
    if vectors.missing:
        try:
            vectors.fill(encoder.encode)
        except OSError:
            if len(vectors.missing) > _MOST_EMBEDDED_UNSAVED:
                raise
            vectors.hold(encoder.encode)
    asked = encoder.encode(pieces_of_query(query))
    return {
        record_id: _similarity(
            asked, numpy.frombuffer(halves, "<f2").reshape(-1, asked.shape[1]).astype("f4")
        )
        for record_id, halves in vectors.each()
    }


def _similarity(asked: Any, passages: Any) -> float:
    """Half for the nearest passage and half for the record as a whole, by the query's best piece."""
    whole = passages.sum(axis=0)
    whole /= (whole @ whole) ** 0.5
    return float(((asked @ passages.T).max(axis=1) + asked @ whole).max()) / 2
