"""The bootstrap over whole groups of rows, such as the replies on one image."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from humanscope.stats.intervals import Codes, Estimate, Floats

RESAMPLES = 1000
MIN_GROUPS = 10
"""With fewer, resampling them gives an interval that is far too narrow."""
_CELLS_AT_ONCE = 250_000
_MOST_UNDEFINED = 0.1


def resampled_counts(groups: Codes, seed: int, *, stream: int = RESAMPLES) -> Iterator[Codes]:
    """Blocks with a row for each resample, of how often it drew each item.

    One `seed` and `stream` give one sequence, which pairs the methods that are compared on it.
    """
    present, index = np.unique(groups, return_inverse=True)
    rng, step = np.random.default_rng([seed, stream]), max(_CELLS_AT_ONCE // len(groups), 1)
    for start in range(0, RESAMPLES, step):
        draws = rng.integers(len(present), size=(min(step, RESAMPLES - start), len(present)))
        yield np.array([np.bincount(drawn, minlength=len(present)) for drawn in draws])[:, index]


def percentile_interval(value: float, resampled: ArrayLike) -> Estimate:
    """From the resamples in which the figure is not NaN. There is no interval if over a tenth of them lack it."""
    values: Floats = np.asarray(resampled, dtype=np.float64)
    if np.isnan(values).mean() > _MOST_UNDEFINED:
        return Estimate(value)
    return Estimate.between(value, *np.nanquantile(values, [0.025, 0.975]))


def bootstrap(statistic: Callable[[Codes], float], groups: Codes, seed: int) -> Estimate:
    """The statistic of all rows, with its 95% interval. It is given the positions of the rows to use."""
    rows = np.arange(len(groups))
    resampled = [statistic(rows.repeat(counts)) for block in resampled_counts(groups, seed) for counts in block]
    return percentile_interval(statistic(rows), resampled)
