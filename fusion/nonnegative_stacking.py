"""The default combiner, which starts from the best judge and leaves it only as far as the labels support.

Three sets of non-negative weights are fitted, each freer than the one before:

1. The judge whose verdict ranks the training rows best, alone.
2. A blend anchored on that judge. Its prior is that judge alone, and another column enters only if it explains
   what is left over by more than one standard error.
3. A non-negative ridge, which favours no column.

The blend must rank the training rows better than the judge alone, and not clearly lose in inner folds. The ridge must
clearly win in them.
benchmarks/fusing_judges.py measures the result.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from humanscope.errors import InputError
from humanscope.fusion.combiners import INNER_FOLDS, Ridge, folds
from humanscope.stats.agreement import best_column, pearson, spearman
from humanscope.stats.intervals import Codes, Floats

_ALONE, _ANCHORED, _FREE = range(3)
_PENALTY = 30.0
"""On standardised columns, so the prior counts as much as this many labels."""
_LEAST_PRIOR_WEIGHT = 0.2
_TRAINING_MARGIN = 0.1
"""In standard errors of a correlation. Any blend gains about this much on the rows that it was fitted on."""
_TIE_MARGIN = 2.5
"""More standard errors for a judge with many ties, which even the smallest weight on another column breaks."""
_FREE_MARGIN = 4.0
"""Divided by the number of labels, the Spearman by which free weights must lead in the inner folds."""
_LEAST_LABELS_FOR_FOLDS = 20
_LEAST_SLOPE = 0.01
"""Labels that show no agreement flatten the scores, but never reverse or erase the judge's order."""


def fit_cautious(
    columns: ArrayLike,
    target: ArrayLike,
    groups: ArrayLike,
    rng: np.random.Generator | int = 0,
    *,
    verdicts: int | None = None,
) -> Ridge:
    """Non-negative weights for judges' scores, which fall back towards the best judge when labels are few.

    Args:
        columns: A row for each labelled item and a column for each score, on any scales. Higher must mean a higher
            label: a column that runs the other way gets no weight.
        target: People's label for each row, as numbers. It may have two values or many.
        groups: Each row's image or prompt. A group stays on one side of every inner fold.
        rng: A generator or a seed, for the inner folds.
        verdicts: How many of the leading columns are whole judges, to fall back on. The rest are their dimensions.
            Default: all.

    Returns:
        A linear model, whose `predict` takes columns like these and gives scores on the labels' scale, unclipped.
    """
    scores, labels, clusters = _checked(columns, target, groups)
    if verdicts is not None and not 1 <= verdicts <= scores.shape[1]:
        raise InputError(f"verdicts is {verdicts}, but must be from 1 to the number of columns, {scores.shape[1]}.")
    candidates = _candidates(scores, labels, verdicts)
    in_training = _spearman_of(candidates, scores, labels)
    leads = (in_training - in_training[_ALONE]) * np.sqrt(len(labels))
    eligible = leads > _TRAINING_MARGIN
    ties = np.sqrt(_variance_lost_to_ties(scores @ candidates[:, _ALONE]))
    chosen = _ANCHORED if leads[_ANCHORED] > _TRAINING_MARGIN + _TIE_MARGIN * ties else _ALONE
    if eligible.any() and len(labels) >= _LEAST_LABELS_FOR_FOLDS and clusters.max() + 1 >= INNER_FOLDS:
        held_out = np.array(
            [
                _spearman_of(_candidates(scores[~test], labels[~test], verdicts), scores[test], labels[test])
                for test in folds(clusters, np.random.default_rng(rng), INNER_FOLDS)
            ]
        )
        if _sure_lead(held_out, _ALONE, over=chosen) >= 0:
            chosen = _ALONE
        if eligible[_FREE] and _sure_lead(held_out, _FREE, over=chosen) > _FREE_MARGIN / len(labels):
            chosen = _FREE
    return _on_label_scale(candidates[:, chosen], scores, labels, penalty=0 if chosen == _ALONE else _PENALTY)


def _checked(columns: ArrayLike, target: ArrayLike, groups: ArrayLike) -> tuple[Floats, Floats, Codes]:
    scores, labels, names = np.asarray(columns, np.float64), np.asarray(target, np.float64), np.asarray(groups)
    if scores.ndim != 2 or not scores.size or not labels.shape == names.shape == scores.shape[:1]:
        raise InputError(
            "a combiner needs a table of scores, with one label and one group for each of its rows. "
            f"Their shapes are {scores.shape}, {labels.shape} and {names.shape}."
        )
    if incomplete := np.flatnonzero(~np.isfinite(scores).all(axis=1) | ~np.isfinite(labels)).tolist():
        raise InputError(f"row {incomplete[0]} has a missing or infinite score or label. Fill it, or leave it out.")
    return scores, labels, np.unique(names, return_inverse=True)[1]


def _candidates(scores: Floats, labels: Floats, verdicts: int | None) -> Floats:
    """The three sets of weights on the raw columns, side by side."""
    spread = _spread(scores)
    standard = (scores - scores.mean(axis=0)) / spread
    products = standard.T @ ((labels - labels.mean()) / _spread(labels))
    best = best_column(scores[:, :verdicts], labels)
    alone = np.eye(1, len(spread), best)[0]
    prior = alone * max(products[best] / len(labels), _LEAST_PRIOR_WEIGHT)
    anchored = products + _PENALTY * prior - np.sqrt(len(labels)) * (1 - alone)
    # With the Gram matrix's factor, each penalised problem is a plain least-squares one with a row for each column.
    factor = cholesky(standard.T @ standard + _PENALTY * np.eye(len(spread)), lower=True)
    blends = [nnls(factor.T, solve_triangular(factor, wanted, lower=True))[0] for wanted in (anchored, products)]
    weights = [alone, *(blend / blend.sum() if blend.sum() > 1e-9 else alone for blend in blends)]
    return np.asarray(np.column_stack(weights) / spread[:, None])


def _spearman_of(candidates: Floats, scores: Floats, labels: Floats) -> Floats:
    return spearman((scores @ candidates).T, labels, if_constant=0)


def _variance_lost_to_ties(scores: Floats) -> float:
    """The share of the variance of ranks: 0 where all scores differ, and 1 where all are alike."""
    ties = np.unique(scores, return_counts=True)[1].astype(np.float64)
    return float((ties**3 - ties).sum() / max(len(scores) ** 3 - len(scores), 1))


def _sure_lead(held_out: Floats, candidate: int, *, over: int) -> float:
    """The mean lead in the inner folds, less its standard error."""
    leads = held_out[:, candidate] - held_out[:, over]
    return float(leads.mean() - leads.std(ddof=1) / np.sqrt(len(leads)))


def _on_label_scale(weights: Floats, scores: Floats, labels: Floats, *, penalty: float) -> Ridge:
    """The least-squares line through the blend, flattened a little for each weight that was fitted."""
    blend = scores @ weights
    blend_spread, label_spread = _spread(np.column_stack([blend, labels]))
    correlation = pearson(blend, labels) * len(labels) / (len(labels) + np.count_nonzero(weights))
    slope = max(correlation, _LEAST_SLOPE) * (label_spread if np.ptp(labels) else _LEAST_SLOPE) / blend_spread
    return Ridge(penalty=penalty, intercept=labels.mean() - slope * blend.mean(), weights=(slope * weights).tolist())


def _spread(values: Floats) -> Floats:
    """Each column's standard deviation, or 1 for a constant."""
    spread = values.std(axis=0)
    return np.where(spread > 1e-12 * np.abs(values).max(axis=0), spread, 1.0)
