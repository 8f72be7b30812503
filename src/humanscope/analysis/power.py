"""How large a gap must be for the gap test to find it, and how many units a smaller one needs.

A group's total has the variance that it has in the test, under the same design. Each unit counts as one answer at a
rate of 50%, and every measure as a test of its own, all of which errs on the safe side.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from scipy.special import ndtri

from humanscope.analysis.gaps import RISK, Family, family_of
from humanscope.analysis.groupings import Grouping
from humanscope.analysis.results import TaskResults
from humanscope.metrics.answers import Group
from humanscope.stats.intervals import SIGNIFICANT

POWER = 0.8
_MOST_SPREAD = 0.5


@dataclass(frozen=True)
class Power:
    """Of one task and one grouping."""

    grouping: Grouping
    tested: list[Group]
    detectable_gap: float | None
    """Between the rest and the tested group of which least can be told. None where no gap would be found reliably."""
    photos_per_group: int | None
    """For a gap of the margin, were all groups equally large. None with only one group."""

    @property
    def sizes(self) -> dict[Group, int]:
        return self.grouping.sizes

    @property
    def fewest_photos(self) -> int:
        """Of a tested group, or where none is tested, of any."""
        return min(self.sizes[group] for group in self.tested or self.sizes)

    @property
    def photos_needed(self) -> int | None:
        """In all. Each photo is asked about under every cue, and in every language."""
        is_reused = self.grouping.is_cue or self.grouping.scope == "language"
        return self.photos_per_group and self.photos_per_group * (1 if is_reused else len(self.sizes))


def powers(groupings: Sequence[Grouping], n_measures: Callable[[TaskResults], int], margin: float) -> list[Power]:
    """For each grouping of a whole task. Topics have their own share of the risk, so they cost these nothing."""
    information = {grouping: _information(grouping) for grouping in groupings if grouping.topic is None}
    today = _thresholds({grouping: len(sizes) for grouping, sizes in information.items()}, n_measures)
    filled = _thresholds({grouping: len(grouping.groups) for grouping in information}, n_measures)
    found = []
    for grouping, sizes in information.items():
        gap = _reach(today[grouping.by]) / math.sqrt(min(sizes.values())) if sizes else math.inf
        count, needed = len(grouping.groups), None
        if count > 1:
            needed = math.ceil((_reach(filled[grouping.by]) / margin) ** 2 * count / (count - 1))
        found.append(Power(grouping, list(sizes), gap if gap < 1 else None, needed))
    return found


def _information(grouping: Grouping) -> dict[Group, float]:
    compared = grouping.comparable()
    return dict(zip(compared.groups, compared.design.information.tolist(), strict=True)) if compared else {}


def _thresholds(n_groups: Mapping[Grouping, int], n_measures: Callable[[TaskResults], int]) -> dict[str, float]:
    """By grouping: the statistic beyond which a gap is reported. Bonferroni's bound stands in for the shuffles."""
    statistics: Counter[tuple[Family, str]] = Counter()
    for grouping, count in n_groups.items():
        if count > 1:
            # Each of two groups against the other is one test.
            statistics[family_of(grouping), grouping.by] += n_measures(grouping.task) * (count if count > 2 else 1)
    n_columns = Counter(family for family, _ in statistics)
    return {
        by: float(-ndtri(SIGNIFICANT * RISK[family] / n_columns[family] / count / 2))
        for (family, by), count in statistics.items()
    }


def _reach(threshold: float) -> float:
    """The detectable gap for a sample of one unit."""
    return _MOST_SPREAD * (threshold + float(ndtri(POWER)))
