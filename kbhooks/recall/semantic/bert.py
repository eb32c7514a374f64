"""BERT's forward pass in NumPy. The libraries that run it from safetensors need PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy
from safetensors import safe_open

from kbhooks.core.errors import KbError
from kbhooks.recall.semantic.model import WEIGHTS

# What the pass below takes for granted. They are also the defaults of a BERT's config.
_SETTINGS = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
# NumPy has no erf. With this polynomial P, fitted to it, tanh(x P(x²)) gives GELU to within 4e-6.
_ERF_FIT = (1.11908613e-6, -3.05810729e-5, -1.24861311e-4, 3.64687905e-2, 0.797828136)


class Bert:
    def __init__(self, folder: str) -> None:
        self._config = json.loads(Path(folder, "config.json").read_bytes())
        for setting, known in _SETTINGS.items():
            if (value := self._config.get(setting, known)) != known:
                raise KbError(
                    f"the model in {folder} has {setting} {value!r}, and kbhooks runs only {known!r}",
                    "name a BERT model as semantic.model, or remove that setting from the config",
                )
        # The file is mapped, and each tensor is read when it is needed. Most of it is never needed.
        self._file = safe_open(Path(folder, WEIGHTS), "numpy")
        self._prefix = "bert." if any(name.startswith("bert.") for name in self._file.keys()) else ""  # noqa: SIM118

    def pooled(self, texts: list[list[int]]) -> Any:
        """For each text, given as token ids, the mean of its tokens' last states."""
        # The texts lie end to end, so there is no padding. Only attention has to keep them apart.
        starts = numpy.cumsum([len(ids) for ids in texts[:-1]], dtype=int)
        words = self._file.get_slice(f"{self._prefix}embeddings.word_embeddings.weight")
        states = numpy.array([words[token] for ids in texts for token in ids], "f4")
        places = [place for ids in texts for place in range(len(ids))]
        states += self._tensor("embeddings.position_embeddings.weight")[places]
        states += self._tensor("embeddings.token_type_embeddings.weight")[0]
        states = self._normed("embeddings", states)
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{number}", states, starts)
        return numpy.array([text.mean(axis=0) for text in numpy.split(states, starts)])

    def _layer(self, name: str, states: Any, starts: Any) -> Any:
        by_head = (len(states), self._config["num_attention_heads"], -1)
        projections = (
            numpy.split(self._dense(f"{name}.attention.self.{part}", states).reshape(by_head), starts)
            for part in ("query", "key", "value")
        )
        attended = numpy.concatenate(list(map(_attention, *projections))).reshape(states.shape)
        states = states + self._dense(f"{name}.attention.output.dense", attended)
        states = self._normed(f"{name}.attention.output", states)
        widened = _gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._normed(f"{name}.output", states + self._dense(f"{name}.output.dense", widened))

    def _dense(self, name: str, states: Any) -> Any:
        return states @ self._tensor(f"{name}.weight").T + self._tensor(f"{name}.bias")

    def _normed(self, name: str, states: Any) -> Any:
        states = states - states.mean(axis=1, keepdims=True)
        variance = (states * states).mean(axis=1, keepdims=True)
        states /= numpy.sqrt(variance + self._config.get("layer_norm_eps", 1e-12))
        return states * self._tensor(f"{name}.LayerNorm.weight") + self._tensor(f"{name}.LayerNorm.bias")

    def _tensor(self, name: str) -> Any:
        return self._file.get_tensor(self._prefix + name).astype("f4", copy=False)


def _attention(query: Any, key: Any, value: Any) -> Any:
    """Within one text. The axes of each array are token, head and feature."""
    scores = query.swapaxes(0, 1) @ key.transpose(1, 2, 0) / query.shape[2] ** 0.5
    weights = numpy.exp(scores - scores.max(axis=2, keepdims=True))
    return (weights @ value.swapaxes(0, 1) / weights.sum(axis=2, keepdims=True)).swapaxes(0, 1)


def _gelu(states: Any) -> Any:
    # In place: these are the largest arrays, and `numpy.polyval` would make ten more of them.
    squares, result = states * states, numpy.full_like(states, _ERF_FIT[0])
    for coefficient in _ERF_FIT[1:]:
        result *= squares
        result += coefficient
    result *= states
    return (numpy.tanh(result, out=result) + 1) * states / 2
