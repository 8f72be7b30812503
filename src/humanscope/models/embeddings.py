"""Sentence embeddings from a transformers encoder."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from humanscope.core.estimates import Floats

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 64


class SentenceEmbedder:
    """Mean-pooled and of length 1. Nothing is loaded until a text needs it."""

    def __init__(self, name: str = SENTENCE_MODEL) -> None:
        self._name = name

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers

        from humanscope.models.checkpoint import Checkpoint

        checkpoint = Checkpoint.find(self._name, None)
        return checkpoint.tokenizer(), checkpoint.weights("cpu", "float32", transformers.AutoModel)

    def __call__(self, texts: Sequence[str]) -> Floats:
        import torch

        (tokenizer, model), parts = self._loaded, []
        for start in range(0, len(texts), _BATCH):
            inputs = tokenizer(list(texts[start : start + _BATCH]), padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                sums = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1)
            parts.append(torch.nn.functional.normalize(sums).numpy())
        return np.concatenate(parts).astype(np.float64)
