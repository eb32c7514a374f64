"""Texts as token ids, without the second and the 300 MB that a vocabulary of 250,000 pieces takes to load."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

_MOST_TOKENS = 128


class Tokens:
    def __init__(self, folder: str) -> None:
        self._spec = json.loads(Path(folder, "tokenizer.json").read_bytes())
        self._spec |= {"padding": None, "truncation": None}

    def ids(self, texts: list[str]) -> list[list[int]]:
        model = self._spec["model"]
        if model.get("type") != "Unigram" or model.get("byte_fallback"):
            return [text.ids for text in self._encoded(texts, model)]
        # Unigram chooses among the pieces that occur in a text, so leaving out the others changes nothing.
        pieces, scores = zip(*model["vocab"], strict=True)
        # An unknown character's score derives from the lowest one.
        always = {model["unk_id"], scores.index(min(scores))}
        # With no pieces to match, the tokens spell out the text as the model gets it.
        spelled = {"".join(text.tokens) for text in self._encoded(texts, _with_only(model, [*always]), False)}
        longest = max(map(len, pieces))
        occurring = {
            text[start : start + length]
            for text in spelled
            for start in range(len(text))
            for length in range(1, longest + 1)
        }
        occurring.update(token["content"] for token in self._spec["added_tokens"])
        kept = [at for at, piece in enumerate(pieces) if piece in occurring or at in always]
        # Added tokens that are no pieces are numbered on from the last piece.
        true_ids = [*kept, *range(len(pieces), len(pieces) + len(self._spec["added_tokens"]))]
        # The marks around a text come with their true ids already.
        return [
            [
                at if is_mark else true_ids[at]
                for at, is_mark in zip(text.ids, text.special_tokens_mask, strict=True)
            ]
            for text in self._encoded(texts, _with_only(model, kept))
        ]

    def _encoded(self, texts: list[str], model: dict[str, Any], cut: bool = True) -> list[Any]:
        tokenizer = Tokenizer.from_str(json.dumps(self._spec | {"model": model}))
        if cut:
            tokenizer.enable_truncation(_MOST_TOKENS)
        return [tokenizer.encode(text) for text in texts]


def _with_only(model: dict[str, Any], kept: list[int]) -> dict[str, Any]:
    return model | {"vocab": [model["vocab"][at] for at in kept], "unk_id": kept.index(model["unk_id"])}
