"""The multilingual sentence encoder that reads what replies mean. On a CPU it runs in 8 bits, without torch."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from humanscope.models.memory import remembered
from humanscope.models.onnx_graph import Graph, best_device, download, encodable, load_tokenizer, on_all_cores
from humanscope.models.onnx_graph import Vectors as Vectors

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_TRAINED_ON = """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb
nl nn no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"""
LANGUAGE_CODES = frozenset(_TRAINED_ON.split())
"""The languages that it reads, by its model card."""
WIDTH, MOST_TOKENS = 384, 128
LAYERS = (6, 12)
"""Those whose output is used. The middle one keeps more of the wording, and the last more of the meaning."""
_ATTENTION_HEADS, _EPSILON = 12, 1e-12
_GPU_BATCH = 256
_MOST_REMEMBERED = 50_000
"""They take 150 MB."""


class SentenceEncoder:
    """The measures and the local judge share it, so it remembers its recent texts."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        """`device` is `cpu`, or one that torch knows."""
        self._folder, self._device, self._tokenizer = folder, device, load_tokenizer(folder, MOST_TOKENS)
        self.known: dict[str, Vectors] = {}
        self.remembers = _MOST_REMEMBERED

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """By text and layer: the mean of its tokens' states."""
        states = remembered(self.known, texts, self._encoded, self.remembers)
        return np.array(states, dtype=np.float32).reshape(len(texts), len(LAYERS), WIDTH)

    def _encoded(self, texts: Sequence[str]) -> list[Vectors]:
        tokens = [self._tokenizer.encode(encodable(text)).ids for text in texts]
        return on_all_cores(self._quantised, tokens) if self._device == "cpu" else self._with_torch(tokens)

    def _with_torch(self, tokens: Sequence[list[int]]) -> list[Vectors]:
        import torch

        rows, model = [], self._torch_model
        for start in range(0, len(tokens), _GPU_BATCH):
            batch = [torch.tensor(ids) for ids in tokens[start : start + _GPU_BATCH]]
            padded = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=-1).to(model.device)
            with torch.inference_mode():
                layers = model(padded.clamp(min=0), padded >= 0, output_hidden_states=True).hidden_states
            states = torch.stack([layers[layer] for layer in LAYERS], dim=1).cpu().numpy()
            rows += [own[:, : len(ids)].mean(axis=1) for own, ids in zip(states, batch, strict=True)]
        return rows

    @cached_property
    def _torch_model(self) -> Any:
        from transformers import AutoModel

        return AutoModel.from_pretrained(self._folder).to(self._device).eval()

    @cached_property
    def _quantised(self) -> Callable[[list[int]], Vectors]:
        graph = Graph(self._folder, _EPSILON, in_8_bits=True)
        states = [graph.added_and_normalised("words", "places", "embeddings")]
        for number in range(max(LAYERS)):
            states.append(_layer(graph, states[-1], f"encoder.layer.{number}"))
        session = graph.session({"words": np.float32, "places": np.float32}, [states[layer] for layer in LAYERS])
        words = graph.rows_of("embeddings.word_embeddings.weight")
        places = graph.weight("embeddings.position_embeddings.weight")
        places = places + graph.weight("embeddings.token_type_embeddings.weight")[0]

        def run(tokens: list[int]) -> Vectors:
            inputs = {"words": words(tokens), "places": places[None, : len(tokens)]}
            return np.asarray(np.concatenate(session.run(None, inputs)).mean(axis=1))

        return run


def _layer(graph: Graph, state: str, name: str) -> str:
    parts = [graph.linear(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
    attended = graph.node("MultiHeadAttention", *parts, num_heads=_ATTENTION_HEADS)
    return graph.after_attention(attended, state, name)


@cache
def load_encoder() -> SentenceEncoder:
    """Downloads it on first use."""
    return SentenceEncoder(download(ENCODER, REVISION, "the sentence encoder"), best_device())
