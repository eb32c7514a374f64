"""Fetching and running the model. The only module that needs the semantic extra's libraries."""

import os
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.recall.semantic.model import MODEL, WEIGHTS, fetched_folder, require_extra

_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
# The weights come last: they are the sign that a fetch was completed.
_FILES = ("config.json", "tokenizer.json", WEIGHTS)
_MOST_TOKENS = 128
_BATCH = 32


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
    """A sentence-transformers model with mean pooling, read from a folder that need hold no code."""

    def __init__(self, folder: str) -> None:
        # The sentence-transformers package gives the same vectors, and takes far longer to start.
        from tokenizers import Tokenizer
        from transformers import AutoModel
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self._tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
            self._model = AutoModel.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False, use_safetensors=True
            )
        except Exception as error:  # Both libraries raise bare Exceptions for a damaged file.
            raise KbError(
                f"the model in {folder} does not load: {type(error).__name__}",
                "replace that folder; for the fetched model, delete it and run: kbhooks model fetch",
            ) from None
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.enable_padding()

    def encode(self, texts: list[str]) -> Any:
        """A NumPy array with one vector of length 1 for each text."""
        import torch

        vectors = torch.empty(len(texts), self._model.config.hidden_size)
        # Texts of like length share a batch, so that little of it is padding.
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        with torch.no_grad():
            for start in range(0, len(order), _BATCH):
                places = order[start : start + _BATCH]
                batch = self._tokenizer.encode_batch([texts[at] for at in places])
                mask = torch.tensor([one.attention_mask for one in batch])
                tokens = self._model(torch.tensor([one.ids for one in batch]), attention_mask=mask)[0]
                vectors[places] = (tokens.float() * mask.unsqueeze(-1)).sum(1)
        return torch.nn.functional.normalize(vectors).numpy()
