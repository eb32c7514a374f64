"""Ranking by meaning and keywords together, for `find`. No hook comes here."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.project.logs import log_error
from kbhooks.project.project import Project
from kbhooks.recall.semantic.encoder import Encoder
from kbhooks.recall.semantic.model import model_folder, require_model
from kbhooks.recall.semantic.passages import pieces_of_query
from kbhooks.recall.semantic.vectors import Vectors

# With more than this to embed, a `find` would keep its caller waiting for minutes.
MOST_EMBEDDED_BY_FIND = 500
# Where nothing can be saved, as in a sandbox, every `find` does this work again.
_MOST_EMBEDDED_UNSAVED = 30
_KEYWORD_WEIGHT = 0.2
_HUB_WEIGHT = 0.3
_HUB_SAMPLE = 400
_HUB_NEIGHBOURS = 10
# Without a word in common, a record must be at least this near to be a hit.
_LEAST_SIMILARITY = 0.35


def rerank(
    project: Project, query: str, keyword_scores: dict[str, float], limit: int
) -> dict[str, float] | None:
    """The scores of the best live records, by id and in order. None means: use keywords alone."""
    folder = model_folder(project)
    if folder is None or not query.strip():
        return None
    try:
        scores = {
            record_id: similarity - _HUB_WEIGHT * hubness + _KEYWORD_WEIGHT * keyword_scores.get(record_id, 0)
            for record_id, similarity, hubness in _compare(*_prepare(project, folder, query))
            if similarity >= _LEAST_SIMILARITY or record_id in keyword_scores
        }
    except Exception as error:  # Whatever goes wrong in the model's libraries, `find` still answers.
        log_error(project, "find by meaning", error)
        return None
    return dict(sorted(scores.items(), key=lambda one: (-one[1], one[0]))[:limit])


def embed_all(project: Project, progress: Callable[[int, int], None]) -> tuple[int, int]:
    """Bring the vectors up to date. Returns how many records were embedded now, and how many there are."""
    folder = require_model(project)
    vectors = Vectors(project, folder)
    new = len(vectors.missing)
    vectors.fill(Encoder(folder).encode, progress)
    return new, vectors.total


def _prepare(project: Project, folder: str, query: str) -> tuple[Vectors, Any]:
    """The records' vectors, brought up to date, and the query's."""
    vectors = Vectors(project, folder)
    if len(vectors.missing) > MOST_EMBEDDED_BY_FIND:
        raise KbError(f"{len(vectors.missing):,} records have no vectors yet; run: kbhooks model embed")
    encoder = Encoder(folder)
    if not vectors.is_saved:
        try:
            vectors.fill(encoder.encode)
        except OSError:
            if len(vectors.missing) > _MOST_EMBEDDED_UNSAVED:
                raise
            if vectors.missing:
                vectors.hold(encoder.encode)
    return vectors, encoder.encode(pieces_of_query(query))


def _compare(vectors: Vectors, asked: Any) -> Iterator[tuple[str, float, float]]:
    """Each record's id, its similarity to the query's best piece, and its hubness.

    A note in general words is near to any query. Its nearness to other records' summaries measures that.
    """
    import numpy

    def unpacked(halves: bytes) -> Any:
        return numpy.frombuffer(halves, "<f2").reshape(-1, asked.shape[1]).astype("f4")

    # The second vector is the summary's, unless the title is all there is.
    sample = {
        record_id: unpacked(halves)[:2][-1] for record_id, halves in islice(vectors.each(), _HUB_SAMPLE)
    }
    sampled, summaries = numpy.array(list(sample)), numpy.array(list(sample.values()))
    for record_id, halves in vectors.each():
        passages = unpacked(halves)
        nearest = numpy.sort(_similarities(summaries, passages)[sampled != record_id])[-_HUB_NEIGHBOURS:]
        yield (
            record_id,
            float(_similarities(asked, passages).max()),
            float(nearest.sum()) / max(len(nearest), 1),
        )


def _similarities(texts: Any, passages: Any) -> Any:
    """For each text: half for the nearest passage, and half for the record as a whole."""
    whole = passages.sum(axis=0)
    whole /= (whole @ whole) ** 0.5
    return ((texts @ passages.T).max(axis=1) + texts @ whole) / 2
