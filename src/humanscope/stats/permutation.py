"""Permutation tests that shuffle group labels under a design, for many measures or words at once (max-T).

docs/statistics.md gives the method and its measured error rates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtr, xlog1py

from humanscope.stats.design import Design, indicator
from humanscope.stats.intervals import Codes, Floats

_BATCH, _MOST_DRAWS, _AFFORDABLE_DRAWS = 100, 10_000, 1_000
_ENOUGH_EXCEEDING = 20
"""With this many shuffles as extreme as the data, more cannot make a p-value small (Besag and Clifford, 1991)."""
_RESOLUTION = 10
"""At most, this many shuffles are expected beyond a statistic that lies right at the level."""
_WORK = 400_000_000
"""The multiplications that one family may spend on its shuffles, beyond the affordable ones."""
_CELLS_AT_ONCE = 4_000_000
_SETTLED = 20
"""A statistic whose Bonferroni bound is this many times below the level needs no shuffles."""
_TIE = 1e-7


class ShuffleTest:
    """Each group against the others, on each column of a matrix that has a row for each cell.

    The statistic is a group's total in standard errors from its expected value. A rare event in a small group reaches
    a high one by chance, and would drown all other columns, so the long tail is shrunk by the total's skewness.
    """

    def __init__(self, design: Design, values: Any, weight: Floats | float = 1.0) -> None:
        """`values` may be sparse, and in a crossed design are relative to their blocks' means.

        `weight` is how much a cell's value moves with its rows' mean.
        """
        self.design, self._values, self._weight = design, values, weight
        size = np.bincount(design.pools).astype(np.float64)
        members = np.zeros((design.n_groups, len(size)))
        np.add.at(members, (design.cell_groups, design.pools), 1)
        share, by_pool, squares = members / size, indicator(design.pools), values * values
        first, second, third = (by_pool @ power for power in (values, squares, squares * values))
        # The cumulants of a sample drawn without replacement, summed over the pools.
        spread = share * (1 - share) * size / np.maximum(size - 1, 1)
        lean = spread * (1 - 2 * share) * size / np.maximum(size - 2, 1)
        variance = spread @ second - (spread / size) @ (first * first)
        skew = lean @ third - 3 * (lean / size) @ (first * second) + 2 * (lean / size**2) @ (first * first * first)
        self._expected, self._sizes = share @ first, np.maximum(members.sum(axis=1), 1)[:, None]
        self.varies = np.asarray(variance > np.maximum(1e-9 * (spread @ second), 1e-22))
        self._scale = np.where(self.varies, 1 / np.sqrt(np.where(self.varies, variance, 1)), 0)
        self._skewness = skew * self._scale**3
        deviations = self._deviations(design.cell_groups[None])
        if design.is_crossed:
            # Shuffles within a pool ignore its blocks, so the observed total is rescaled to their variance.
            shares = design.block_members / design.block_members.sum(axis=1, keepdims=True)
            in_blocks = (design.cell_blocks @ (shares * (1 - shares) * design.leverage_correction[:, None])).T @ squares
            ratio = np.divide(variance, in_blocks, out=np.zeros_like(variance), where=self.varies & (in_blocks > 0))
            deviations = deviations * np.sqrt(ratio)
        self.observed: Floats = self._statistic(deviations)[0]
        """By group and column: positive where the group has more than the others."""

    @classmethod
    def of_means(cls, design: Design, values: Floats) -> Self:
        """For measures with a value in every row. Each cell's mean is weighted by how precise it is."""
        counts = np.bincount(design.cells).astype(np.float64)[:, None]
        centred = _within_blocks(design, values, np.ones((len(values), 1)))
        means, squares = design.cell_means @ centred, (centred**2).sum(axis=0)
        if not np.ptp(counts):
            return cls(design, means)
        # The correlation between two rows of one cell, by the method of moments.
        pairs = float((counts * (counts - 1)).sum()) * squares / len(values)
        products = ((means * counts) ** 2).sum(axis=0) - squares
        alike = np.divide(products, pairs, out=np.ones_like(squares), where=pairs > 1e-18).clip(0, 1)
        weights = 1 / np.sqrt(alike + (1 - alike) / counts)
        means = design.cell_means @ _within_blocks(design, centred, (weights / counts)[design.cells])
        return cls(design, means * weights, weights.mean(axis=0))

    @classmethod
    def of_events(cls, design: Design, present: Any) -> Self:
        """For a sparse matrix with a row for each of the design's, and a 1 where an event such as a phrase occurs."""
        shares = design.cell_means @ present
        if design.is_crossed:
            rates = indicator(design.blocks, 1 / np.bincount(design.blocks)[design.blocks]) @ present
            shares = shares - design.cell_blocks @ rates
        return cls(design, sparse.csr_array(shares))

    @property
    def work(self) -> int:
        """The multiplications in one shuffle."""
        cells = self._values.nnz * self.design.n_groups if sparse.issparse(self._values) else self._values.size
        return int(cells + 10 * (len(self.design.pools) + self.observed.size))

    def shuffled(self, rng: np.random.Generator, draws: int) -> tuple[Floats, Floats]:
        """By shuffle and column: the most extreme group's statistic, and the range of the groups' means."""
        design, extremes, ranges = self.design, [], []
        labels = design.cell_groups[np.lexsort((design.cell_groups, design.pools))]
        step = max(1, _CELLS_AT_ONCE // (design.n_groups * max(len(labels), self.observed.shape[1])))
        for count in np.diff([*range(0, draws, step), draws]):
            if design.pools[-1]:
                shuffles = labels[(design.pools + rng.random((count, len(labels)))).argsort(axis=1)]
            else:
                shuffles = rng.permuted(np.tile(labels, (count, 1)), axis=1)
            deviations = self._deviations(shuffles)
            extremes.append(np.abs(self._statistic(deviations)).max(axis=1))
            ranges.append(np.ptp(deviations / self._sizes, axis=1) / self._weight)
        return np.concatenate(extremes), np.concatenate(ranges)

    def _deviations(self, labels: Codes) -> Floats:
        """By shuffle, group and column: the group's total less its expected value."""
        (draws, cells), groups = labels.shape, self.design.n_groups
        rows = (labels + groups * np.arange(draws)[:, None]).T.ravel()
        members = sparse.csc_array((np.ones(len(rows)), rows, np.arange(cells + 1) * draws), (draws * groups, cells))
        totals = (self._values.T @ members.T.toarray()).T if sparse.issparse(self._values) else members @ self._values
        return np.asarray(totals.reshape(draws, groups, -1) - self._expected)

    def _statistic(self, deviations: Floats) -> Floats:
        """The signed root of the likelihood ratio for a Poisson count with the same skewness."""
        z = deviations * self._scale
        excess = np.maximum(z * self._skewness, 1e-3)
        return np.asarray(z * np.sqrt(2 * (xlog1py(1 + excess, excess) - excess)) / excess)


@dataclass(frozen=True)
class Verdicts:
    """The outcome of one `ShuffleTest`."""

    p_family: Floats
    """By group and column, corrected for every group and column of the family."""
    p_value: Floats
    """By column, corrected only for its groups."""
    chance_gap: Floats
    """By column: the mean range of the groups' means when labels are shuffled."""


def max_t(family: Sequence[ShuffleTest], *, seed: int, level: float, least_draws: int = _BATCH) -> list[Verdicts]:
    """Holds each statistic against a shuffle's largest in the whole family (Westfall and Young, 1993).

    `level` is the p-value below which the caller sees a gap. It decides how many shuffles are needed.
    """
    if not family:
        return []
    # Tests on the same images get the same shuffles, and so the correction sees how alike their measures are.
    generators = [np.random.default_rng([seed, len(test.design.pools)]) for test in family]
    count = sum(int(test.varies.sum()) for test in family)
    observed = np.abs(np.concatenate([test.observed.ravel() for test in family]))
    settled = level / _SETTLED
    unsettled = observed[bonferroni(observed, count) > settled].max(initial=0)
    most = np.clip(min(_WORK // sum(test.work for test in family), _RESOLUTION / level), _AFFORDABLE_DRAWS, _MOST_DRAWS)
    draws: list[list[tuple[Floats, Floats]]] = []
    maxima = np.empty(0)
    while len(maxima) < least_draws or (len(maxima) < most and (maxima >= unsettled - _TIE).sum() < _ENOUGH_EXCEEDING):
        size = max(min(len(maxima), _AFFORDABLE_DRAWS), _BATCH)
        draws.append([test.shuffled(rng, size) for test, rng in zip(family, generators, strict=True)])
        maxima = np.append(maxima, np.max([extremes.max(axis=1) for extremes, _ in draws[-1]], axis=0))
    maxima.sort()
    verdicts = []
    for test, batches in zip(family, zip(*draws, strict=True), strict=True):
        extremes, ranges = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        sizes, largest = np.abs(test.observed), np.abs(test.observed).max(axis=0)
        p_family = _p_values(
            len(maxima) - maxima.searchsorted(sizes - _TIE), len(maxima), bonferroni(sizes, count), settled
        )
        alone = bonferroni(largest, test.design.n_groups)
        verdicts.append(
            Verdicts(
                p_family,
                _p_values((extremes >= largest - _TIE).sum(axis=0), len(maxima), alone, settled),
                ranges.mean(axis=0),
            )
        )
    return verdicts


def bonferroni(statistics: Floats, count: int) -> Floats:
    return np.asarray(np.clip(2 * ndtr(-np.abs(statistics)) * max(count, 1), 1e-300, 1))


def _p_values(exceeding: Codes, draws: int, approximate: Floats, settled: float) -> Floats:
    """Beyond every shuffle, the statistic's own tail takes over, so that more data can always lower a p-value."""
    counted = (exceeding + 1) / (draws + 1)
    return np.where((exceeding == 0) | (approximate <= settled), np.minimum(counted, approximate), counted)


def _within_blocks(design: Design, values: Floats, weights: Floats) -> Floats:
    """Each row's values less their block's weighted mean. Both have a column for each measure."""
    by_block = indicator(design.blocks)
    centred = values - ((by_block @ (values * weights)) / (by_block @ weights))[design.blocks]
    # What rounding leaves of a constant must not be tested.
    return np.where(np.abs(centred) > 1e-12 * np.abs(values).max(axis=0), centred, 0)
