"""Out-of-fold predictions of people's ratings, and paired comparisons between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from humanscope.fusion.combiners import DECIMALS, FOLDS, Fit, fit_boosting, fit_ridge, folds
from humanscope.fusion.nonnegative_stacking import fit_cautious
from humanscope.stats.agreement import auc, cross_fitted_spearman, kendall, spearman
from humanscope.stats.bootstrap import percentile_interval, resampled_counts
from humanscope.stats.intervals import Codes, Estimate, Floats

PARTITIONS = 20


@dataclass(frozen=True)
class CombinerKind:
    for_verdicts: Callable[[int], Fit]
    """Takes the number of leading columns that are judges' verdicts."""
    ranks_by_fit: bool = False
    """Its study ranks each item within the fit that held it out, where others rank the folds' scores as one list.

    One list charges a combiner for its folds' intercepts, so even a judge passed through unchanged seems to lose.
    """


COMBINERS = {
    "cautious": CombinerKind(lambda verdicts: partial(fit_cautious, verdicts=verdicts), ranks_by_fit=True),
    "ridge": CombinerKind(lambda _: fit_ridge),
    "boosting": CombinerKind(lambda _: fit_boosting),
}
DEFAULT_COMBINER = "cautious"


@dataclass(frozen=True)
class Predictions:
    """Each array has an entry for each partition. A method that learns nothing has one, and stays raw."""

    scores: Floats
    """Each item's score from the fit that held it out."""
    aligned: Floats
    """The same on one scale for all fits, for the statistics that need a single list."""
    fits: Floats
    """Each fit's scores for all the items, within which Spearman ranks them."""
    held_out_by: Codes
    """Each item's row in `fits`."""

    @classmethod
    def raw(cls, scores: Floats) -> Self:
        return cls.as_one_list(scores[None])

    @classmethod
    def as_one_list(cls, scores: Floats) -> Self:
        return cls(scores, scores, scores[:, None], np.zeros(scores.shape, np.intp))

    def __len__(self) -> int:
        return len(self.scores)


@dataclass(frozen=True)
class CrossValidation:
    """The folds and resamples that all methods of one study share."""

    target: Floats
    groups: Codes
    combiner: CombinerKind
    seed: int

    @cached_property
    def partitions(self) -> Codes:
        """A row for each partition, of each item's fold."""
        generators = (np.random.default_rng([self.seed, number]) for number in range(PARTITIONS))
        return np.array([np.argmax(list(folds(self.groups, rng)), axis=0) for rng in generators])

    @cached_property
    def _draws(self) -> NDArray[np.uint16]:
        """A row for each resample of whole groups, of how often it drew each item."""
        return np.vstack([block.astype(np.uint16) for block in resampled_counts(self.groups, self.seed)])

    def fuse(
        self, columns: Floats, *, verdicts: int, labels: int | None = None, advance: Callable[[], None] = lambda: None
    ) -> Predictions:
        """By the study's combiner. The first `verdicts` columns are judges' verdicts."""
        return self.out_of_fold(columns, self.combiner.for_verdicts(verdicts), labels=labels, advance=advance)

    def out_of_fold(
        self, columns: Floats, fit: Fit, *, labels: int | None = None, advance: Callable[[], None] = lambda: None
    ) -> Predictions:
        """With `labels`, each fit sees about that many rows, in whole groups. It advances once a partition."""
        fits = np.empty((PARTITIONS, FOLDS, len(self.target)))
        # Two generators, so that every method is given the same labels, whatever its fits draw.
        rng, sampler = (np.random.default_rng([self.seed, PARTITIONS]) for _ in range(2))
        for number, partition in enumerate(self.partitions):
            for fold in range(FOLDS):
                train = np.flatnonzero(partition != fold)
                if labels:
                    turns = sampler.permutation(self.groups.max() + 1)[self.groups[train]]
                    train = train[turns.argsort(kind="stable")[:labels]]
                fits[number, fold] = fit(columns[train], self.target[train], self.groups[train], rng).predict(columns)
            advance()
        scores = self._held_out(fits).round(DECIMALS)
        if not self.combiner.ranks_by_fit:
            return Predictions.as_one_list(scores)
        fits = _on_one_scale(fits, two_valued=bool(((columns == columns.min(0)) | (columns == columns.max(0))).all()))
        return Predictions(scores, self._held_out(fits), fits, self.partitions)

    def spearman(self, predictions: Predictions, rows: Codes | slice = slice(None)) -> float:
        once = np.ones((1, len(self.target[rows])))
        found = [
            cross_fitted_spearman(fits[:, rows], held_out_by[rows], self.target[rows], once)
            for fits, held_out_by in zip(predictions.fits, predictions.held_out_by, strict=True)
        ]
        return float(np.mean(found))

    def kendall(self, predictions: Predictions) -> float:
        return float(np.mean([kendall(row, self.target) for row in predictions.aligned]))

    @property
    def has_two_values(self) -> bool:
        return len(np.unique(self.target)) == 2

    def auc(self, predictions: Predictions) -> float:
        """For a target with two values."""
        return float(np.mean([auc(row, self.target - self.target.min()) for row in predictions.aligned]))

    def within_systems(self, predictions: Predictions, systems: Sequence[Codes]) -> float:
        """The mean Spearman among each system's rows. A pooled gain may only be skill at telling the systems apart."""
        return float(np.mean([self.spearman(predictions, rows) for rows in systems]))

    def summary(self, predictions: Predictions) -> dict[str, float]:
        """The mean within folds stands beside the rest, since no difference between folds can touch it."""
        within = [
            spearman(predictions.scores[number % len(predictions), test], self.target[test], if_constant=0)
            for number, partition in enumerate(self.partitions)
            for test in partition == np.arange(FOLDS)[:, None]
        ]
        found = {"spearman": self.spearman(predictions), "kendall": self.kendall(predictions)}
        if self.has_two_values:
            found["auc"] = self.auc(predictions)
        return found | {"spearman_within_folds": float(np.mean(within))}

    def spearman_gain(self, first: Predictions, second: Predictions) -> tuple[Estimate, float]:
        """First minus second, and its two-sided p-value."""
        value = self.spearman(first) - self.spearman(second)
        gains = np.nan_to_num(self._resampled(first) - self._resampled(second))
        return percentile_interval(value, gains), float(2 * ndtr(-abs(value) / max(float(np.std(gains)), 1e-9)))

    def gain_within_systems(self, first: Predictions, second: Predictions, systems: Sequence[Codes]) -> Estimate:
        """A resample leaves out any system whose drawn items people all scored alike."""
        value = self.within_systems(first, systems) - self.within_systems(second, systems)
        gains = np.array([self._resampled(first, rows) - self._resampled(second, rows) for rows in systems])
        return percentile_interval(value, np.nanmean(gains[:, ~np.isnan(gains).all(axis=0)], axis=0))

    def kendall_gains(self, first: Predictions, others: Sequence[Predictions]) -> list[Estimate]:
        """First minus each of the others."""
        methods = [first, *others]
        resampled = np.array(
            [
                [kendall(method.aligned[number % len(method), rows], self.target[rows]) for method in methods]
                for number, rows in enumerate(map(np.arange(len(self.target)).repeat, self._draws))
            ]
        )
        return [
            percentile_interval(self.kendall(first) - self.kendall(other), resampled[:, 0] - resampled[:, at])
            for at, other in enumerate(others, start=1)
        ]

    def _resampled(self, predictions: Predictions, rows: Codes | slice = slice(None)) -> Floats:
        """Spearman in each resample. Resample b uses partition b mod 20, without refitting."""
        found = np.empty(len(self._draws))
        for number in range(PARTITIONS):
            own, counts = number % len(predictions), self._draws[number::PARTITIONS, rows].astype(np.float64)
            found[number::PARTITIONS] = cross_fitted_spearman(
                predictions.fits[own][:, rows], predictions.held_out_by[own][rows], self.target[rows], counts
            )
        return found

    def _held_out(self, fits: Floats) -> Floats:
        return np.take_along_axis(fits, self.partitions[:, None], axis=1)[:, 0]


def _on_one_scale(fits: Floats, *, two_valued: bool) -> Floats:
    """Takes out each fit's intercept and slope, with no labels, so that the commonest ties hold across fits.

    Those are at the two ends for judges that say yes or no, and at the median for others.
    """
    origin = fits.min(axis=2, keepdims=True) if two_valued else np.median(fits, axis=2, keepdims=True)
    unit = np.ptp(fits, axis=2, keepdims=True) if two_valued else fits.std(axis=2, keepdims=True)
    varies = np.ptp(fits, axis=2, keepdims=True) > 0
    return np.asarray(np.divide(fits - origin, unit, out=np.zeros_like(fits), where=varies).round(DECIMALS))
