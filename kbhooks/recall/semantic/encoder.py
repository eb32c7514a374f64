"""Fetching and running the model."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.recall.semantic.model import MODEL, WEIGHTS, fetched_folder, require_extra

_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
# The weights come last: they are the sign that a fetch was completed.
_FILES = ("config.json", "tokenizer.json", WEIGHTS)
_BATCH = 16


def fetch() -> str:
    """Download the model into the user's data folder, or finish doing so. The only use of the network."""
    require_extra()
    from huggingface_hub import hf_hub_download

    folder = fetched_folder()
    os.makedirs(folder, exist_ok=True)
    try:
        for name in _FILES:
            hf_hub_download(MODEL, name, revision=_REVISION, local_dir=folder)
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise KbError(
            f"{MODEL} could not be fetched: {error}",
            "kbhooks model fetch    # when online; or name a folder as semantic.model in the config",
        ) from None
    return folder


class Encoder:
    """A sentence-transformers BERT with mean pooling, read from a folder that need hold no code."""

    def __init__(self, folder: str) -> None:
        from threadpoolctl import threadpool_limits

        from kbhooks.recall.semantic.bert import Bert
        from kbhooks.recall.semantic.tokens import Tokens

        # BLAS's threads spin while they wait for each other, which on a busy machine is several times slower
        # than one thread. Whole batches go to the cores instead.
        threadpool_limits(1, "blas")
        self._folder = folder
        with self._reading():
            self._model, self._tokens = Bert(folder), Tokens(folder)

    def encode(self, texts: list[str]) -> Any:
        """A NumPy array with one vector of length 1 for each text."""
        import numpy

        with self._reading(), ThreadPoolExecutor(os.cpu_count()) as pool:
            ids = self._tokens.ids(texts)
            batches = (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH))
            vectors = numpy.concatenate(list(pool.map(self._model.pooled, batches)))
        return vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Tensors and pieces are read on demand, so damage may show only when a text is encoded."""
        try:
            yield
        except KbError:
            raise
        except Exception as error:  # The libraries raise bare Exceptions for a damaged file.
            raise KbError(
                f"the model in {self._folder} does not load: {type(error).__name__}: {error}",
                "replace that folder; for the fetched model, delete it and run: kbhooks model fetch",
            ) from None
