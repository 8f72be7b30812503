"""How large a gap must be for the gap test to find it, and how many photos a smaller one needs.

A group's total has the variance of a sample drawn without replacement from each stratum, as in the test itself. Each
photo counts as one answer at a rate of 50%, and every measure as a test of its own, all of which errs on the safe side.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from humanscope.analysis.gaps import SHARES, kind_of
from humanscope.analysis.groupings import Grouping
from humanscope.analysis.results import TaskResults
from humanscope.metrics.fairness.gaps import Group
from humanscope.stats.intervals import SIGNIFICANT, Floats

POWER = 0.8
_MOST_SPREAD = 0.5


@dataclass(frozen=True)
class Power:
    """Of one task and one grouping."""

    split: Grouping
    sizes: dict[Group, int]
    """Each group's photos."""
    tested: list[Group]
    detectable_gap: float | None
    """Between the rest and the tested group of which least can be told. None where no gap would be found reliably."""
    photos_per_group: int | None
    """For a gap of the margin, were all groups equally large. None with only one group."""

    @property
    def fewest_photos(self) -> int:
        """Of a tested group, or where none is tested, of any."""
        return min(self.sizes[group] for group in self.tested or self.sizes)

    @property
    def photos_needed(self) -> int | None:
        """In all. Each photo is asked about under every cue."""
        return self.photos_per_group and self.photos_per_group * (1 if self.split.is_cue else len(self.sizes))


def powers(splits: Sequence[Grouping], n_measures: Callable[[TaskResults], int], margin: float) -> list[Power]:
    """For each column, cue and intersection. Topics have their own share of the risk, so they cost these nothing."""
    whole = [split for split in splits if split.topic is None and split.groups]
    sample_sizes = {split: _sample_sizes(split.without_tiny_groups()) for split in whole}
    today = _thresholds({split: len(sizes) for split, sizes in sample_sizes.items()}, n_measures)
    filled = _thresholds({split: len(split.groups) for split in whole}, n_measures)
    found = []
    for split, sizes in sample_sizes.items():
        gap = _reach(today[split.by]) / math.sqrt(min(sizes.values())) if sizes else math.inf
        count, needed = len(split.groups), None
        if count > 1:
            needed = math.ceil((_reach(filled[split.by]) / margin) ** 2 * count / (count - 1))
        photos = {group: split.n_images(group) for group in split.groups}
        found.append(Power(split, photos, list(sizes), gap if gap < 1 else None, needed))
    return found


def _sample_sizes(split: Grouping) -> dict[Group, float]:
    """For each group that can be compared: the photos that would tell as much against a rate that was known exactly."""
    if len(split.groups) < 2:
        return {}
    design = split.design()
    members: Floats = np.zeros((design.n_groups, design.strata.max() + 1))
    np.add.at(members, (design.groups, design.strata), 1)
    sizes = (members * (1 - members / members.sum(axis=0))).sum(axis=1)
    return {group: float(size) for group, size in zip(split.groups, sizes, strict=True) if size > 0}


def _thresholds(n_groups: dict[Grouping, int], n_measures: Callable[[TaskResults], int]) -> dict[str, float]:
    """By grouping: the statistic beyond which a gap is reported. Bonferroni's bound stands in for the shuffles."""
    statistics: Counter[tuple[str, str]] = Counter()
    for split, count in n_groups.items():
        if count > 1:
            # Each of two groups against the other is one test.
            statistics[kind_of(split), split.by] += n_measures(split.task) * (count if count > 2 else 1)
    n_families = Counter(kind for kind, _ in statistics)
    return {
        by: float(-ndtri(SIGNIFICANT * SHARES[kind] / n_families[kind] / count / 2))
        for (kind, by), count in statistics.items()
    }


def _reach(threshold: float) -> float:
    """The detectable gap for a sample of one photo."""
    return _MOST_SPREAD * (threshold + float(ndtri(POWER)))
