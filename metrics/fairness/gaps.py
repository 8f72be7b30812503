"""One disaggregated result: each group's accuracy, and how far apart the groups are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy.stats import studentized_range

from humanscope.metrics.answers import Answers
from humanscope.stats.intervals import (
    FRACTIONS,
    MIN_IMAGES,
    Z95,
    Codes,
    Estimate,
    Mean,
    difference_bounds,
    ratio_bounds,
    rows_by,
)

SETTLED_WITHIN = 0.10
Group = tuple[str, ...]


@dataclass(frozen=True)
class Gaps:
    by_group: dict[Group, Mean]
    worst_group: Group | None
    worst: Estimate
    gap: Estimate
    ratio: Estimate
    images_needed: dict[Group, int]
    """For each group that is too small to judge, the images that would pin it to within SETTLED_WITHIN."""


def gaps(
    answers: Answers,
    rows: Mapping[Group, Codes],
    *,
    min_images: int = MIN_IMAGES,
    lower_is_better: bool = False,
) -> Gaps:
    """Every group counts, however small: its wide interval widens the gap's, and it is listed."""
    by_group = {group: answers.mean(members) for group, members in rows.items()}
    small = images_needed_by(answers, rows, {group: mean.n_images for group, mean in by_group.items()}, min_images)
    if len(by_group) < 2:
        undefined = Estimate.undefined("only one group" if by_group else "no group labels")
        only = next(iter(by_group), None)
        return Gaps(by_group, only, by_group[only].estimate if only else undefined, undefined, undefined, small)
    means = list(by_group.values())
    sign = -1 if lower_is_better else 1
    worst_group = min(by_group, key=lambda group: (sign * by_group[group].value, -by_group[group].n_images))
    least, best = min(mean.value for mean in means), max(mean.value for mean in means)
    # Any pair might look the furthest apart, so the bound that claims a gap holds for all pairs at once.
    # The other bound need only hold for the one pair that really is.
    strict = _all_pairs_z(len(means))
    others = ~np.eye(len(means), dtype=bool)
    gap = Estimate.between(
        best - least,
        max(difference_bounds(means, strict)[others].max(), 0),
        min(-difference_bounds(means)[others].min(), means[0].span),
    )
    ratio = Estimate.undefined("no answer was right")
    if best > 0 and answers.limits == FRACTIONS:
        most = 1 / max(ratio_bounds(means, strict)[others].max(), 1)
        ratio = Estimate.between(least / best, ratio_bounds(means)[others].min(), most)
    worst = Estimate.between(least, min(m.bounds()[0] for m in means), min(m.bounds(strict)[1] for m in means))
    if lower_is_better:
        worst = Estimate.between(best, max(m.bounds(strict)[0] for m in means), max(m.bounds()[1] for m in means))
    return Gaps(by_group, worst_group, worst, gap, ratio, small)


def images_needed_by(
    answers: Answers, rows: Mapping[Group, Codes], sizes: Mapping[Group, int], min_images: int = MIN_IMAGES
) -> dict[Group, int]:
    """For each group that is too small to judge. `sizes` are the groups' numbers of images."""
    if not (small := [group for group, size in sizes.items() if size < min_images]):
        return {}
    # Rows in no group may have no score.
    return dict.fromkeys(small, max(_images_to_settle(answers.mean(np.concatenate([*rows.values()]))), min_images))


def groupings(columns: Sequence[str]) -> list[tuple[str, ...]]:
    """Each column, each pair of columns, and all of them together."""
    sizes = sorted({1, 2, len(columns)} - {0})
    return [grouping for size in sizes for grouping in combinations(columns, size)]


def group_rows(labels: Sequence[Mapping[str, str]], grouping: Sequence[str]) -> dict[Group, Codes]:
    """The rows of each group. A row that lacks one of the grouping's labels is in none."""
    keys = [tuple(map(row.get, grouping)) for row in labels]
    return rows_by([None if None in key else key for key in keys])


def _images_to_settle(overall: Mean) -> int:
    accuracy = ((overall.value - overall.limits[0]) / overall.span * overall.effective_n + 2) / (
        overall.effective_n + 4
    )
    variance_per_image = accuracy * (1 - accuracy) * overall.n_images / overall.effective_n
    return math.ceil(variance_per_image * (Z95 / SETTLED_WITHIN) ** 2)


@cache
def _all_pairs_z(count: int) -> float:
    """Tukey's critical value."""
    return float(studentized_range.ppf(0.95, count, np.inf) / math.sqrt(2))
