"""How well scores agree with people, and how well people agree with each other."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.stats import kendalltau, rankdata

from humanscope.stats.intervals import Codes, Estimate, Floats

RESAMPLES = 1000
_CEILING_DRAWS = 1000
_FEW_RATERS = "needs items with two raters or more"
Statistic = Callable[[Floats, Floats], float]


def pearson(first: Floats, second: Floats) -> float:
    """0 where either is constant."""
    first, second = first - first.mean(), second - second.mean()
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale > 1e-12 else 0.0


def spearman(first: Floats, second: Floats) -> float:
    return pearson(rankdata(first), rankdata(second))


def kendall(first: Floats, second: Floats) -> float:
    """Tau-b."""
    return float(kendalltau(first, second, method="asymptotic").statistic) if np.ptp(first) and np.ptp(second) else 0.0


STATISTICS: dict[str, Statistic] = {"spearman": spearman, "kendall": kendall}


def partial_spearman(first: Floats, second: Floats, given: Floats) -> float:
    """The correlation of two sets of ranks, once the ranks of `given` are regressed out of both."""
    return pearson(*(residuals(rankdata(scores), rankdata(given)) for scores in (first, second)))


def residuals(scores: Floats, given: Floats) -> Floats:
    design = np.column_stack([np.ones(len(given)), given])
    return np.asarray((scores - design @ np.linalg.lstsq(design, scores)[0]).round(9))


def resamples(groups: Codes, seed: int) -> Iterator[Codes]:
    """The rows of each resample of whole groups. One seed gives one sequence, which pairs the methods."""
    present, index = np.unique(groups, return_inverse=True)
    rng = np.random.default_rng([seed, RESAMPLES])
    for _ in range(RESAMPLES):
        yield np.repeat(
            np.arange(len(groups)),
            np.bincount(rng.integers(len(present), size=len(present)), minlength=len(present))[index],
        )


def with_percentiles(value: float, resampled: Sequence[float] | Floats) -> Estimate:
    return Estimate.between(value, *np.quantile(resampled, [0.025, 0.975]))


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
        found.append(spearman(*(drawn[:, start : start + half].mean(axis=1).round(9) for start in (0, half))))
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


def spearman_by_column(columns: Floats, target: Floats) -> Floats:
    """0 where a column or the target is constant."""
    ranks = _centred_ranks(np.vstack([columns.T, target]))
    sizes = np.linalg.norm(ranks, axis=1)
    return np.asarray(ranks[:-1] @ ranks[-1] / np.maximum(sizes[:-1] * sizes[-1], 1e-12))


def best_column(columns: Floats, target: Floats) -> int:
    """The first of those with the highest Spearman correlation."""
    return int(spearman_by_column(columns, target).round(12).argmax())


def resampled_spearman(fits: Floats, held_out_by: Codes, target: Floats, counts: Floats) -> Floats:
    """Spearman in each resample, where each item takes its rank from the fit that did not see its label.

    With one fit this is the usual Spearman. With several, their intercepts and scales play no part, and items that
    a fit scores alike stay tied.

    Args:
        fits: A row for each fit, of its scores for all the items.
        held_out_by: For each item, the row of `fits` to use.
        target: People's score for each item.
        counts: A row for each resample, of how often it drew each item.

    Returns:
        NaN where the drawn items all have one target, and otherwise 0 where they all have one score.
    """
    ours, theirs = np.zeros(counts.shape), _unit_ranks(target, counts)
    for number, scores in enumerate(fits):
        if (own := held_out_by == number).any():
            ours[:, own] = _unit_ranks(scores, counts)[:, own]
    ours -= (counts * ours).sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shared, size = (counts * ours * theirs).sum(axis=1), np.sqrt((counts * ours**2).sum(axis=1))
    return np.where(theirs.any(axis=1), np.where(size > 1e-9, shared, 0) / np.maximum(size, 1e-9), np.nan)


def _centred_ranks(rows: Floats) -> Floats:
    """Mid-ranks along each row. A study ranks some 30,000 tables, on which SciPy's stable sort is the main cost."""
    width = rows.shape[1]
    order = (rows.argsort(axis=1) + width * np.arange(len(rows))[:, None]).ravel()
    in_order = rows.ravel()[order]
    new = np.append(True, in_order[1:] != in_order[:-1])
    new[::width] = True
    starts = np.flatnonzero(new)
    ties = np.diff(starts, append=rows.size)
    ranks = np.empty(rows.size)
    ranks[order] = np.repeat(starts % width + (ties - width) / 2, ties)
    return ranks.reshape(rows.shape)


def _unit_ranks(values: Floats, counts: Floats) -> Floats:
    """Each item's mid-rank in each resample, centred and scaled to length 1. One sort serves all the resamples."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    drawn = np.add.reduceat(counts[:, level.argsort()], sizes.cumsum() - sizes, axis=1)
    up_to = drawn.cumsum(axis=1)
    ranks = up_to - drawn / 2 - up_to[:, -1:] / 2
    length = np.sqrt((drawn * ranks**2).sum(axis=1, keepdims=True))
    return np.asarray(np.divide(ranks, length, out=np.zeros_like(ranks), where=length > 0)[:, level])
