"""How well scores agree with people, and how well people agree with each other.

`weights` say how many times each item counts. With a row of them for each resample, the result has an entry for each.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import kendalltau

from humanscope.stats.intervals import Codes, Estimate, Floats

_CEILING_DRAWS = 1000
_FEW_RATERS = "needs items with two raters or more"
_TINY = 1e-12


def spearman(scores: Floats, labels: Floats, weights: Floats | None = None, *, if_constant: float = np.nan) -> Floats:
    """The rank correlation with the labels of one list of scores, or of each row of several."""
    weights = np.ones(len(labels)) if weights is None else weights / weights.max()
    table = np.atleast_2d(weights)
    ranks = _centred_ranks(np.vstack([scores, labels]), table)
    found = _correlation(ranks[:, :-1], ranks[:, -1], table, if_constant)
    return found.reshape(weights.shape[:-1] + scores.shape[:-1])


def cross_fitted_spearman(fits: Floats, held_out_by: Codes, labels: Floats, weights: Floats) -> Floats:
    """Spearman where each item takes its rank from the fit that did not see its label.

    The fits' intercepts and scales then play no part, and items that a fit scores alike stay tied.

    Args:
        fits: A row for each fit, of its scores for all the items.
        held_out_by: For each item, the row of `fits` to use.
        labels: People's score for each item.
        weights: A row for each resample.

    Returns:
        NaN where the drawn items all have one label, and otherwise 0 where they all have one score.
    """
    ranks = _centred_ranks(np.vstack([fits, labels]), weights)
    lengths = _lengths(ranks, weights)
    ours = ranks[:, held_out_by, np.arange(len(labels))] / np.maximum(lengths[:, held_out_by], _TINY)
    ours -= (weights * ours).sum(axis=1, keepdims=True) / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return np.where(lengths[:, -1] > 0, _correlation(ours[:, None], ranks[:, -1], weights, 0)[:, 0], np.nan)


def partial_spearman(first: Floats, second: Floats, given: Floats) -> float:
    """The correlation of two sets of ranks, once the ranks of `given` are regressed out of both."""
    *ranks, given_ranks = _centred_ranks(np.vstack([first, second, given]), np.ones((1, len(given))))[0]
    return pearson(*(residuals(own, given_ranks) for own in ranks))


def best_column(columns: Floats, labels: Floats) -> int:
    """The first of those with the highest Spearman correlation."""
    return int(spearman(columns.T, labels, if_constant=0).round(12).argmax())


def pearson(first: Floats, second: Floats) -> float:
    """0 where either is constant."""
    first, second = first - first.mean(), second - second.mean()
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale > _TINY else 0.0


def kendall(first: Floats, second: Floats) -> float:
    """Tau-b. 0 where either is constant."""
    return float(kendalltau(first, second, method="asymptotic").statistic) if np.ptp(first) and np.ptp(second) else 0.0


def auc(scores: Floats, labels: Floats, weights: Floats | None = None) -> Floats:
    """The area under the ROC curve, for labels above 0 against labels of 0. NaN where only one kind is there."""
    weights = np.ones(len(labels)) if weights is None else weights / weights.max()
    table = np.atleast_2d(weights)
    positive, negative = np.where(labels > 0, table, 0), np.where(labels > 0, 0, table)
    lead = (positive * _centred_ranks(scores[None], table)[:, 0]).sum(axis=1)
    return (0.5 + _ratio(lead, positive.sum(axis=1) * negative.sum(axis=1))).clip(0, 1).reshape(weights.shape[:-1])


def cohen_kappa(first: Floats, second: Floats, weights: Floats) -> Floats:
    """For two lists of 0 and 1. NaN where both always give the same one of these."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    ours, theirs = shares @ first, shares @ second
    return 1 - _ratio(shares @ np.abs(first - second), ours * (1 - theirs) + theirs * (1 - ours))


def residuals(scores: Floats, given: Floats) -> Floats:
    design = np.column_stack([np.ones(len(given)), given])
    return np.asarray((scores - design @ np.linalg.lstsq(design, scores)[0]).round(9))


def noise_ceiling(ratings: Sequence[Sequence[float]], seed: int = 0) -> Estimate:
    """The square root of the mean rating's split-half reliability: about the most that any judge could reach."""
    rated = [scores for scores in ratings if len(scores) > 1]
    if len(rated) < 3:
        return Estimate.undefined(_FEW_RATERS)
    counts = np.array([len(scores) for scores in rated])
    half, padded = counts.min() // 2, np.full((len(rated), counts.max()), np.nan)
    padded[np.arange(counts.max()) < counts[:, None]] = np.concatenate(rated)
    rng, found = np.random.default_rng(seed), []
    for _ in range(_CEILING_DRAWS):
        drawn = np.take_along_axis(padded, (rng.random(padded.shape) + np.isnan(padded)).argsort(axis=1), axis=1)
        first, second = (drawn[:, start : start + half].mean(axis=1).round(9) for start in (0, half))
        found.append(spearman(first, second, if_constant=0))
    if (agreement := float(np.mean(found))) <= 0:
        return Estimate.undefined("the raters do not agree with each other")
    times = len(counts) / (1 / counts).sum() / half
    return Estimate(float(np.sqrt(times * agreement / (1 + (times - 1) * agreement))))


def krippendorff_alpha(ratings: Sequence[Sequence[float]]) -> Estimate:
    """For interval data."""
    rated = [np.array(scores) for scores in ratings if len(scores) > 1]
    if not rated:
        return Estimate.undefined(_FEW_RATERS)
    every = np.concatenate(rated)
    if not np.ptp(every):
        return Estimate.undefined("all ratings are the same")
    return Estimate(
        float(1 - sum(len(scores) * scores.var(ddof=1) for scores in rated) / (len(every) * every.var(ddof=1)))
    )


def _centred_ranks(rows: Floats, weights: Floats) -> Floats:
    """Weighted mid-ranks along each row, less their mean: by row of `weights`, by row of `rows`, and by item.

    One sort serves all the weights. A study ranks some 30,000 tables, on which SciPy's stable sort is the main cost.
    """
    width, order = rows.shape[1], rows.argsort(axis=1)
    places = (order + width * np.arange(len(rows))[:, None]).ravel()
    in_order = rows.ravel()[places]
    is_new = np.append(True, in_order[1:] != in_order[:-1])
    is_new[::width] = True
    starts, level = np.flatnonzero(is_new), np.empty(rows.size, np.intp)
    level[places] = is_new.cumsum() - 1
    tied = np.add.reduceat(weights.take(order.ravel(), axis=1), starts, axis=1)
    # The running sum goes through all the rows, so those before each one are taken off with its own mean.
    ranks = tied.cumsum(axis=1) - tied / 2 - weights.sum(axis=1, keepdims=True) * (starts // width + 0.5)
    return np.asarray(ranks.take(level.reshape(rows.shape), axis=1))


def _lengths(rows: Floats, weights: Floats) -> Floats:
    return np.asarray(np.sqrt((rows**2 @ weights[..., None])[..., 0]))


def _correlation(rows: Floats, target: Floats, weights: Floats, if_constant: float) -> Floats:
    """Of centred values, which have an entry for each row of `weights`."""
    own, targets = _lengths(rows, weights), _lengths(target[:, None], weights)
    # With fractional weights, rounding leaves a constant a small length, which grows with their sum.
    least = _TINY * weights.sum(axis=1, keepdims=True) ** 1.5 + 1e-9
    found = _ratio((rows @ (weights * target)[..., None])[..., 0], own * targets).clip(-1, 1)
    return np.where((own > least) & (targets > least), found, if_constant)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(top / np.where(bottom > _TINY, bottom, np.nan))
