"""Tests a gap between groups by dealing whole images to the groups at random."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import random_table

from humanscope.core.estimates import Codes, Floats
from humanscope.metrics.answers import Answers

_MOST_DRAWS = 9_999
_LEAST_DRAWS = 1_000
_ENOUGH_EXCEEDING = 50
"""With this many draws as extreme as the data, more cannot make the p-value small (Besag and Clifford, 1991)."""
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Chance:
    p_value: float
    gap: float
    """The mean gap when groups do not matter."""
    gap_range: tuple[float, float]
    """Where 95% of such gaps lie."""


def chance(answers: Answers, groups: Sequence[Codes], *, seed: int) -> Chance:
    """`groups` holds each group's rows.

    The statistic is the largest difference between two groups in units of its standard error, so that a tiny group's
    noise cannot hide a gap between large ones. With groups of one size it orders the draws as the gap itself does.
    """
    dealer = _Dealer(answers, groups)
    rng = np.random.default_rng(seed)
    observed = dealer.statistic(dealer.observed[None])[0]
    exceeding, gaps = 0, np.empty(0)
    while len(gaps) < _MOST_DRAWS and (len(gaps) < _LEAST_DRAWS or exceeding < _ENOUGH_EXCEEDING):
        totals = dealer.deal(rng, min(dealer.batch, _MOST_DRAWS - len(gaps)))
        exceeding += int((dealer.statistic(totals) >= observed - 1e-9).sum())
        gaps = np.append(gaps, np.ptp(totals[..., 1] / totals[..., 0], axis=1))
    low, high = np.quantile(gaps, [0.025, 0.975])
    return Chance((exceeding + 1) / (len(gaps) + 1), float(gaps.mean()), (float(low), float(high)))


class _Dealer:
    """A cell is one image's questions within one group: their count, their score and their number of pairs.

    Images with one group swap groups among themselves. An image with several swaps them among its own cells.
    """

    def __init__(self, answers: Answers, groups: Sequence[Codes]) -> None:
        by_group = [_cells(answers, rows) for rows in groups]
        # Ordered by content, so that neither row order nor group names steer the random draws.
        by_group.sort(key=lambda entry: sorted(entry[1].tolist()))
        images = np.concatenate([entry[0] for entry in by_group])
        cells = np.concatenate([entry[1] for entry in by_group])
        owners = np.repeat(np.arange(len(groups)), [len(entry[0]) for entry in by_group])
        self.observed = np.array([entry[1].sum(axis=0) for entry in by_group])
        self.likeness = _likeness(cells)

        alone = np.bincount(images)[images] == 1
        self.kinds, self.kind_counts = np.unique(cells[alone], axis=0, return_counts=True)
        self.places = np.bincount(owners[alone], minlength=len(groups))
        shared: defaultdict[int, list[int]] = defaultdict(list)
        for cell in np.flatnonzero(~alone):
            shared[images[cell]].append(int(cell))
        by_owners: defaultdict[tuple[int, ...], list[list[list[float]]]] = defaultdict(list)
        for members in shared.values():
            by_owners[tuple(owners[members])].append(sorted(cells[members].tolist()))
        self.shared = [(list(key), np.array(sorted(by_owners[key]))) for key in sorted(by_owners)]
        size = len(groups) * max(len(self.kinds), len(groups)) + int((~alone).sum())
        self.batch = max(1, min(_LEAST_DRAWS, _CELLS_AT_ONCE // size))

    def deal(self, rng: np.random.Generator, draws: int) -> Floats:
        """Each group's totals in each draw."""
        totals = np.zeros((draws, *self.observed.shape))
        if (open_places := np.flatnonzero(self.places)).size:
            # Cells of one kind are interchangeable, so a shuffle is a random table with fixed margins.
            totals[:, open_places] = _random_tables(rng, self.places[open_places], self.kind_counts, draws) @ self.kinds
        for owners, cells in self.shared:
            order = rng.random((draws, *cells.shape[:2])).argsort(axis=2)
            totals[:, owners] += cells[np.arange(len(cells))[:, None], order].sum(axis=1)
        return totals

    def statistic(self, totals: Floats) -> Floats:
        count, score, pairs = np.moveaxis(totals, 2, 0)
        means, variances = score / count, (count + self.likeness * pairs) / count**2
        first, second = np.triu_indices(means.shape[1], 1)
        squares = (means[:, first] - means[:, second]) ** 2 / (variances[:, first] + variances[:, second])
        return np.asarray(np.sqrt(squares.max(axis=1)))


def _random_tables(rng: np.random.Generator, places: Codes, counts: Codes, draws: int) -> Codes:
    """How many cells of each kind each group receives. SciPy's fast method breaks its margins on a single column."""
    if counts.sum() < 8 * len(places) * len(counts):
        return np.asarray(random_table(places, counts).rvs(draws, method="boyett", random_state=rng))
    tables = np.zeros((draws, len(places), len(counts)), dtype=np.intp)
    left = np.tile(counts, (draws, 1))
    for group, size in enumerate(places):
        wanted, others = np.full(draws, size), left.sum(axis=1)
        for kind in range(len(counts)):
            others -= left[:, kind]
            tables[:, group, kind] = rng.hypergeometric(left[:, kind], others, wanted)
            wanted -= tables[:, group, kind]
        left -= tables[:, group]
    return tables


def _cells(answers: Answers, rows: Codes) -> tuple[Codes, Floats]:
    images, index = np.unique(answers.images[rows], return_inverse=True)
    counts = np.bincount(index)
    return images, np.column_stack([counts, np.bincount(index, answers.scores[rows]).round(9), counts * (counts - 1)])


def _likeness(cells: Floats) -> float:
    """The correlation between two answers on one image, by the method of moments."""
    count, score, pairs = cells.T
    mean = score.sum() / count.sum()
    variance = mean * (1 - mean)
    if variance <= 0 or not pairs.any():
        return 0.0
    return round(float(np.clip((((score - mean * count) ** 2).sum() / variance - count.sum()) / pairs.sum(), 0, 1)), 9)
