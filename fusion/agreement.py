"""How well scores agree with people, and how well people agree with each other."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.stats import kendalltau, rankdata

from humanscope.core.estimates import Codes, Estimate, Floats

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
