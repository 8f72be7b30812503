"""The local judge's multilingual entailment model, mDeBERTa. On a CPU it runs without torch.

It stays in float32: in 8 bits, single probabilities move by 0.16 and more.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from humanscope.models.encoders import SequenceClassifier
from humanscope.models.memory import remembered
from humanscope.models.onnx_graph import Graph, Vectors, best_device, download, encodable, load_tokenizer, on_all_cores
from humanscope.stats.intervals import Floats

ENTAILER = ("MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c")
Pair = tuple[str, str]
_ENTAILMENT, _CONTRADICTION = 0, 2
_LAYERS, _HEADS, _HEAD_WIDTH, _EPSILON = 12, 12, 64, 1e-7
_MOST_TOKENS, _BUCKETS = 512, 256
_SCALE = 1 / math.sqrt(3 * _HEAD_WIDTH)
_MOST_REMEMBERED = 100_000


class Entailer:
    """Nothing is loaded until a pair needs it, and no pair is read twice."""

    def __init__(self) -> None:
        self.known: dict[Pair, Floats] = {}

    def __call__(self, pairs: Sequence[Pair]) -> Floats:
        """For each premise and hypothesis, the probabilities of entailment and of contradiction."""
        chances = remembered(self.known, pairs, self._chances, _MOST_REMEMBERED)
        return np.array(chances, dtype=np.float64).reshape(len(pairs), 2)

    def _chances(self, pairs: Sequence[Pair]) -> Floats:
        return self._read(pairs)[:, [_ENTAILMENT, _CONTRADICTION]]

    @cached_property
    def _read(self) -> Callable[[Sequence[Pair]], Floats]:
        if (device := best_device()) != "cpu":
            return SequenceClassifier(*ENTAILER, device)
        folder = download(*ENTAILER, "the entailment model")
        tokenizer, logits = load_tokenizer(folder, _MOST_TOKENS), _in_onnx(folder)
        return lambda pairs: np.asarray(
            softmax(on_all_cores(logits, [tokenizer.encode(*map(encodable, pair)).ids for pair in pairs]), axis=1)
        )


load_entailer = cache(Entailer)


def _in_onnx(folder: Path) -> Callable[[list[int]], Vectors]:
    """Gives the logits of a pair's tokens."""
    graph = Graph(folder, _EPSILON, in_8_bits=False)
    state = graph.added_and_normalised("words", graph.node("Sub", "words", "words"), "deberta.embeddings")
    table = graph.weight("deberta.encoder.rel_embeddings.weight")
    table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(table.var(axis=1, keepdims=True) + _EPSILON)
    table = table * graph.weight("deberta.encoder.LayerNorm.weight") + graph.weight("deberta.encoder.LayerNorm.bias")
    for number in range(_LAYERS):
        state = _layer(graph, state, f"deberta.encoder.layer.{number}", table, first_token_only=number == _LAYERS - 1)
    pooled = graph.node("Gelu", graph.linear(state, "pooler.dense"))
    inputs = {"words": np.float32, "distances": np.int64, "by_query": np.int64, "by_key": np.int64}
    session = graph.session(inputs, [graph.linear(pooled, "classifier")])
    words = graph.rows_of("deberta.embeddings.word_embeddings.weight")

    def run(tokens: list[int]) -> Vectors:
        buckets = _buckets(len(tokens))
        places = np.broadcast_to(buckets - buckets.min(), (_HEADS, *buckets.shape))
        given = (words(tokens), np.arange(buckets.min(), buckets.max() + 1), places, places.transpose(0, 2, 1))
        return np.asarray(session.run(None, dict(zip(inputs, map(np.ascontiguousarray, given), strict=True)))[0][0, 0])

    return run


def _layer(graph: Graph, state: str, name: str, table: Vectors, *, first_token_only: bool) -> str:
    """DeBERTa's attention adds each query's match with its key's distance, and each key's with its query's."""
    query, key, value = (graph.linear(state, f"{name}.attention.self.{p}_proj") for p in ("query", "key", "value"))

    def by_distance(states: str, projection: str, places: str) -> str:
        weights, bias = (graph.weight(f"{name}.attention.self.{projection}.{part}") for part in ("weight", "bias"))
        distances = ((table @ weights.T + bias) * _SCALE).reshape(-1, _HEADS, _HEAD_WIDTH)
        in_use = graph.node("Transpose", graph.node("Gather", distances, "distances"), perm=[1, 2, 0])
        heads = graph.node("Transpose", graph.node("Reshape", states, _ints(-1, _HEADS, _HEAD_WIDTH)), perm=[1, 0, 2])
        return graph.node("GatherElements", graph.node("MatMul", heads, in_use), places, axis=2)

    of_keys = graph.node("Transpose", by_distance(key, "query_proj", "by_key"), perm=[0, 2, 1])
    bias = graph.node("Unsqueeze", graph.node("Add", by_distance(query, "key_proj", "by_query"), of_keys), _ints(0))
    attended = graph.node("MultiHeadAttention", query, key, value, "", "", bias, num_heads=_HEADS, scale=_SCALE)
    if first_token_only:
        state, attended = (graph.node("Gather", part, _ints(0), axis=1) for part in (state, attended))
    return graph.after_attention(attended, state, name)


def _buckets(length: int) -> NDArray[np.int64]:
    """By query and key: the row of the table for their distance. Far distances share rows, on a logarithmic scale."""
    distances, exact = np.subtract.outer(np.arange(length), np.arange(length)), _BUCKETS // 2
    far = np.log(np.maximum(np.abs(distances), exact) / exact) / math.log((_MOST_TOKENS - 1) / exact)
    buckets = np.where(np.abs(distances) <= exact, distances, np.sign(distances) * (np.ceil(far * (exact - 1)) + exact))
    return np.asarray(np.clip(buckets + _BUCKETS, 0, 2 * _BUCKETS - 1), dtype=np.int64)


def _ints(*values: int) -> NDArray[Any]:
    return np.array(values, dtype=np.int64)
