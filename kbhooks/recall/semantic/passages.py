"""Cutting records and queries into pieces short enough for the model to keep their meaning."""

import re

from kbhooks import __version__
from kbhooks.core.digest import digest
from kbhooks.records.markdown import running_text
from kbhooks.records.record import Record

_PASSAGE_CHARS = 300
_BODY_PASSAGES = 6
_SYMPTOMS = 5
_QUERY_SENTENCES = 24
_READ_CHARS = 20_000

_MARKUP = re.compile(r"\]\([^)\s]{0,500}\)|[`*\[\]]")
_BREAK = re.compile(r"(?<=[.!?:])\s|(?<=[。！？])|\n[ \t]*(?:\n|- )")


def passages_of(record: Record) -> list[str]:
    """The title, the summary, each symptom, the fix and the opening prose: one vector each."""
    texts = [*_fields(record), *_prose(record.body)]
    return list(dict.fromkeys(filter(None, map(_tidy, texts)))) or [record.id]


def source_of(record: Record) -> str:
    """A digest of all that `passages_of` depends on. It is far quicker, since it parses no Markdown."""
    return digest(repr([__version__, record.id, *_fields(record), record.body[:_READ_CHARS]]), 32)


def pieces_of_query(query: str) -> list[str]:
    """The query, and if it is long its sentences too: the point may be one of many."""
    sentences = _sentences(query[:_READ_CHARS]) if len(query) > _PASSAGE_CHARS else []
    return [_tidy(text) for text in (query, *sentences[:_QUERY_SENTENCES])]


def _fields(record: Record) -> list[str]:
    symptoms = [*record.texts("symptoms"), *record.texts("applies_when")]
    return [record.title, record.summary, *symptoms[:_SYMPTOMS], record.apply]


def _prose(body: str) -> list[str]:
    text = _MARKUP.sub("", running_text(body[:_READ_CHARS]))
    passages = [""]
    for sentence in _sentences(text):
        if passages[-1] and len(passages[-1]) + len(sentence) > _PASSAGE_CHARS:
            passages.append("")
        passages[-1] += " " + sentence
    return passages[:_BODY_PASSAGES]


def _sentences(text: str) -> list[str]:
    return [" ".join(piece.split()) for piece in _BREAK.split(text) if piece.strip()]


def _tidy(text: str) -> str:
    # The tokenizer refuses the lone surrogates that stand for undecodable bytes.
    return " ".join(text[: 4 * _PASSAGE_CHARS].split()).encode("utf-8", "ignore").decode()
