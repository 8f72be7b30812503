"""Out-of-fold predictions of people's ratings, and paired comparisons between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from humanscope.core.estimates import Codes, Estimate, Floats
from humanscope.fusion.agreement import STATISTICS, Statistic, resamples, spearman, with_percentiles
from humanscope.fusion.combiners import Fit, folds

PARTITIONS = 20
Predictions = Floats
"""A row for each partition. A method that learns nothing has one row, and stays raw."""


@dataclass(frozen=True)
class Trial:
    target: Floats
    groups: Codes
    fit: Fit
    seed: int

    @cached_property
    def partitions(self) -> list[list[np.typing.NDArray[np.bool_]]]:
        return [list(folds(self.groups, np.random.default_rng([self.seed, number]))) for number in range(PARTITIONS)]

    def out_of_fold(self, columns: Floats, *, fit: Fit | None = None, labels: int | None = None) -> Predictions:
        """With `labels`, each fit sees about that many rows, in whole groups."""
        predictions = np.empty((PARTITIONS, len(self.target)))
        rng = np.random.default_rng([self.seed, PARTITIONS])
        for number, partition in enumerate(self.partitions):
            for test in partition:
                train = np.flatnonzero(~test)
                if labels:
                    train = train[
                        rng.permutation(self.groups.max() + 1)[self.groups[train]].argsort(kind="stable")[:labels]
                    ]
                fitted = (fit or self.fit)(columns[train], self.target[train], self.groups[train], rng)
                predictions[number, test] = fitted.predict(columns[test])
        return predictions.round(9)

    def score(self, predictions: Predictions, statistic: Statistic = spearman) -> float:
        return float(np.mean([statistic(row, self.target) for row in predictions]))

    def summary(self, predictions: Predictions) -> dict[str, float]:
        """Pooling folds penalises fitted methods for their intercepts, so the mean within folds stands beside it."""
        within = [
            spearman(predictions[number % len(predictions), test], self.target[test])
            for number, partition in enumerate(self.partitions)
            for test in partition
        ]
        pooled = {name: self.score(predictions, statistic) for name, statistic in STATISTICS.items()}
        return pooled | {"spearman_within_folds": float(np.mean(within))}

    def gain(self, first: Predictions, second: Predictions, statistic: Statistic = spearman) -> tuple[Estimate, float]:
        """First minus second, and its two-sided p-value. Resample b uses partition b mod 20, without refitting."""
        value = self.score(first, statistic) - self.score(second, statistic)
        gains = [
            statistic(first[number % len(first), rows], self.target[rows])
            - statistic(second[number % len(second), rows], self.target[rows])
            for number, rows in enumerate(resamples(self.groups, self.seed))
        ]
        return with_percentiles(value, gains), float(2 * ndtr(-abs(value) / max(float(np.std(gains)), 1e-12)))

    def best_column(self, columns: Floats) -> int:
        """Chosen with hindsight on all items, which favours it."""
        return int(np.argmax([spearman(column, self.target) for column in columns.T]))
