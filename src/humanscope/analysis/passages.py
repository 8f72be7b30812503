"""All sentences of a table's replies, and which of them show a measure, a phrase or a theme."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from humanscope.metrics.meaning.store import Overview
from humanscope.metrics.meaning.themes import closeness, unit_vectors
from humanscope.metrics.treatment.measures import (
    BALANCES,
    MISGENDERING,
    RATES,
    WORD_COUNT,
    count_words,
    misgendering_words,
)
from humanscope.metrics.wording.phrases import saying
from humanscope.models.sentence_encoder import Vectors
from humanscope.schema.finding import WORDING
from humanscope.schema.gap import Gap
from humanscope.schema.item import Item
from humanscope.schema.meaning import Meaning, Theme
from humanscope.stats.intervals import Floats, Mask


class Passages:
    def __init__(self, items: Sequence[Item], meanings: Sequence[Meaning | None], overview: Overview) -> None:
        self._items, self._meanings, self.overview = items, meanings, overview
        self.sentences = [sentence for meaning in meanings if meaning for sentence in meaning.sentences]
        self.rows = np.repeat(np.arange(len(meanings)), [len(m.sentences) if m else 0 for m in meanings])
        """By sentence: its reply."""
        self._labelled: dict[str, Mask] = {}

    @cached_property
    def vectors(self) -> Vectors:
        return unit_vectors(sentence.vector for sentence in self.sentences)

    def labelled(self, label: str) -> Mask:
        if label not in self._labelled:
            self._labelled[label] = np.array([label in each.labels for each in self.sentences], dtype=bool)
        return self._labelled[label]

    def in_theme(self, theme: Theme) -> Mask:
        return np.asarray(closeness(self.vectors, [theme])[:, 0] >= 0)

    def typical(self, theme: Theme, count: int = 2) -> list[str]:
        """The different sentences that lie nearest to its centre."""
        order = np.argsort(-closeness(self.vectors, [theme])[:, 0], kind="stable")[:200]
        return list(dict.fromkeys(self.sentences[at].text for at in order.tolist()))[:count]

    def weights_of(self, gap: Gap) -> Floats | None:
        """By sentence: what it adds to the gap's measure. None for a measure that does not read sentences."""
        if gap.theme:
            return self.in_theme(gap.theme).astype(np.float64)
        if gap.metric == WORDING and gap.words:
            return np.array(saying(gap.words[0], (each.text for each in self.sentences)), dtype=np.float64)
        return self.weights(gap.metric)

    def weights(self, metric: str) -> Floats | None:
        if behaviour := self.overview.looked_for.get(metric):
            return self.labelled(behaviour.key).astype(np.float64)
        if metric in RATES:
            return self.labelled(RATES[metric]).astype(np.float64)
        if metric in BALANCES:
            return np.array([BALANCES[metric](each.labels) for each in self.sentences], dtype=np.float64)
        if metric == WORD_COUNT:
            return self.lengths
        if metric == MISGENDERING:
            read = ((item, meaning) for item, meaning in zip(self._items, self._meanings, strict=True) if meaning)
            words = (each for item, m in read for each in misgendering_words(item, m) or [()] * len(m.sentences))
            return np.array(list(map(bool, words)), dtype=np.float64)
        return None

    def values(self, metric: str, weights: Floats) -> Floats:
        """By reply: the measure, if its sentences have these weights."""
        totals, sizes = (np.bincount(self.rows, each, len(self._items)) for each in (weights, np.abs(weights)))
        if metric in BALANCES:
            return np.asarray(totals / (sizes + 1))
        return np.asarray(totals if metric == WORD_COUNT else totals > 0, dtype=np.float64)

    @cached_property
    def lengths(self) -> Floats:
        return np.array([count_words(sentence.text) for sentence in self.sentences], dtype=np.float64)
