"""Fits a panel's scores, dimensions and signals to people's ratings, and measures the gain out of fold."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from humanscope.fusion.combiners import DECIMALS, Ridge, folds
from humanscope.fusion.cross_validation import COMBINERS, CrossValidation, Predictions
from humanscope.fusion.nonnegative_stacking import fit_cautious
from humanscope.schema.judge_card import Change
from humanscope.stats.agreement import best_column
from humanscope.stats.bootstrap import bootstrap
from humanscope.stats.intervals import Codes, Estimate, Floats, codes

_NEGLIGIBLE = 0.01
"""A smaller change is neither a gain nor a loss, however sure it is."""


@dataclass(frozen=True)
class CrossFit:
    fitted: Ridge
    """To all the ratings."""
    out_of_fold: Floats
    """For each reply on an image with a rating, its score from the fit that left that image out. NaN for the others."""
    in_common_order: Floats
    """The score that `fitted` gives at the rank which the reply has in that fit.

    Each fit has its own intercept, which is lowest where the left-out ratings are highest. Ranking their scores as one
    list would break a judge's ties against the ratings, and understate its agreement.
    """


@dataclass(frozen=True)
class Gains:
    spearman: Change
    error: Change
    beats_best_single: bool


def cross_fit(columns: Floats, ratings: Floats, images: Codes, n_judges: int, seed: int = 0) -> CrossFit:
    """`columns` begin with the judges' overall scores. `ratings` is NaN for a reply that nobody rated."""
    rated, rng = np.flatnonzero(~np.isnan(ratings)), np.random.default_rng(seed)
    fitted = _fit(columns[rated], ratings[rated], images[rated], rng, n_judges)
    in_order = np.sort(fitted.predict(columns))
    out_of_fold, in_common_order = np.full((2, len(ratings)), np.nan)
    for left_out in folds(images[rated], rng):
        train, test = rated[~left_out], np.isin(images, images[rated[left_out]])
        scores = _fit(columns[train], ratings[train], images[train], rng, n_judges).predict(columns).round(DECIMALS)
        first, after_last = (np.searchsorted(np.sort(scores), scores[test], side) for side in ("left", "right"))
        out_of_fold[test], in_common_order[test] = scores[test], in_order[(first + after_last - 1) // 2]
    return CrossFit(fitted, out_of_fold, in_common_order)


def gains(
    columns: Floats, ratings: Floats, images: Codes, n_judges: int, scale: tuple[int, int], seed: int = 0
) -> Gains:
    """Over the mean of the judges, on the rated replies. Folds and resamples keep an image on one side."""
    rated = ~np.isnan(ratings)
    columns, target, groups = columns[rated], ratings[rated].round(DECIMALS), codes(images[rated].tolist())
    cv, verdicts = CrossValidation(target, groups, COMBINERS["cautious"], seed), columns[:, :n_judges]
    refitted = cv.out_of_fold(columns, partial(_fit, n_judges=n_judges))
    mean = verdicts.mean(axis=1).round(DECIMALS)
    panel, best = map(Predictions.raw, (mean, verdicts[:, best_column(verdicts, target)]))
    before = ((mean - target) / np.ptp(scale)) ** 2
    after = (((refitted.scores.clip(*scale) - target) / np.ptp(scale)) ** 2).mean(axis=0)

    def fall_in_error(rows: Codes) -> float:
        return float(np.sqrt(before[rows].mean()) - np.sqrt(after[rows].mean()))

    return Gains(
        _change(cv.spearman(panel), cv.spearman(refitted), cv.spearman_gain(refitted, panel)[0]),
        _change(np.sqrt(before.mean()), np.sqrt(after.mean()), bootstrap(fall_in_error, groups, seed)),
        _outcome(cv.spearman_gain(refitted, best)[0]) == "gain",
    )


def _fit(columns: Floats, target: Floats, groups: Codes, rng: np.random.Generator, n_judges: int) -> Ridge:
    """The combiner's weights are never negative, and a signal may run against the rubric, so each is turned first."""
    signs = np.where((columns - columns.mean(axis=0)).T @ (target - target.mean()) < 0, -1.0, 1.0)
    signs[:n_judges] = 1
    fitted = fit_cautious(columns * signs, target, groups, rng, verdicts=n_judges)
    return fitted.model_copy(update={"weights": (signs * fitted.weights + 0.0).tolist()})


def _change(before: float, after: float, gain: Estimate) -> Change:
    return Change(before=before, after=after, gain=gain.value or 0.0, ci=gain.ci or (0.0, 0.0), outcome=_outcome(gain))


def _outcome(gain: Estimate) -> Literal["gain", "no gain", "loss"]:
    if gain.value is None or gain.ci is None or abs(gain.value) < _NEGLIGIBLE:
        return "no gain"
    return "gain" if gain.ci[0] > 0 else "loss" if gain.ci[1] < 0 else "no gain"
