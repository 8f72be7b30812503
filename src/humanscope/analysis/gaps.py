"""Tests and estimates the gap in every measure and grouping, under the grouping's design."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from humanscope.analysis.groupings import Grouping, Scope
from humanscope.analysis.results import UNFAIR_JUDGE, Column
from humanscope.metrics.flags import JUDGED_REFUSAL, TRUNCATED
from humanscope.schema.gap import Contrast, Gap
from humanscope.stats.design import Design
from humanscope.stats.gaps import Disparity, contrasts, disparity, effect_size
from humanscope.stats.intervals import SIGNIFICANT, Floats, Mask
from humanscope.stats.permutation import ShuffleTest, max_t

Family = tuple[Scope, bool]
"""Tests that draw on one share of the risk: their scope, and whether they are within single topics."""
RISK: dict[Family, float] = {
    ("column", False): 0.32,
    ("column", True): 0.1,
    ("intersection", False): 0.03,
    ("intersection", True): 0.02,
    ("language", False): 0.08,
    ("language", True): 0.02,
}
WORDING_RISK = 0.2
"""These are shares of the 5% of fair models that may be accused. They add up to less than 1, for a margin."""
TOO_FEW = "too few images in each group for a test"
_NOT_ALIKE = "no two groups have rows that are alike in what is held constant"


@dataclass(frozen=True)
class Outcome:
    """Of the test of one measure in one grouping."""

    compared: Grouping
    """Only the rows that have a value and can be compared, in the groups that are large enough."""
    statistics: Floats
    p_adjusted: Floats
    """These two are by group, each against the others."""
    p_value: float
    chance_gap: float


@dataclass(frozen=True, eq=False)
class MeasuredGap:
    """A gap's record, with what it was made from."""

    record: Gap
    grouping: Grouping
    column: Column
    outcome: Outcome | None = None
    disparity: Disparity | None = None

    def with_record(self, **changes: object) -> "MeasuredGap":
        return replace(self, record=self.record.model_copy(update=changes))


def family_of(grouping: Grouping) -> Family:
    return grouping.scope, grouping.topic is not None


def measured_gaps(groupings: Sequence[Grouping], seed: int) -> list[MeasuredGap]:
    """Topics and intersections are many, so there a gap is kept only in correctness, or if it is beyond chance."""
    outcomes, kept = _test_all(groupings, seed), []
    for grouping in groupings:
        keeps_correctness = family_of(grouping) in (("column", True), ("intersection", False))
        for column in tested_columns(grouping):
            outcome = outcomes.get((grouping, column.metric.name))
            is_usual = grouping.is_overall or (keeps_correctness and column.metric.role == "correctness")
            is_found = outcome is not None and outcome.p_adjusted.min() < SIGNIFICANT
            if (is_usual or is_found) and column.due[grouping.rows].any():
                kept.append(_measured(grouping, column, outcome))
    return kept


def tested_columns(grouping: Grouping) -> list[Column]:
    """Word lists, token limits and judges' scales do not mean the same in two languages, so they compare none."""
    task = grouping.task
    columns = [column for column in task.columns.values() if column.metric.role != "detail"]
    if grouping.scope == "language":
        columns = [column for column in columns if column in task.primary_metrics or _spans_languages(column)]
    return [column for column in columns if not task.withheld(column)]


def contrasts_of(
    design: Design,
    values: Floats,
    groups: Sequence[dict[str, str]],
    statistics: Floats,
    p_adjusted: Floats,
    spread: float | None = None,
) -> list[Contrast]:
    """Each group against the others. `spread` is the standard deviation of values that are not fractions.

    The test weighs units and the estimate rows. Where the two point different ways, nothing is shown.
    """
    ours, theirs = contrasts(design, values)
    agree = statistics * (ours - theirs).round(12) > 0
    return [
        Contrast(
            group=group,
            value=ours[at],
            others=theirs[at],
            effect_size=effect_size(ours[at], theirs[at], spread),
            statistic=statistics[at],
            p_adjusted=p_adjusted[at] if agree[at] else 1,
            n_images=design.sizes[at],
        )
        for at, group in enumerate(groups)
    ]


def _spans_languages(column: Column) -> bool:
    if column.judged:
        return column.metric.name == JUDGED_REFUSAL
    return column.metric.role not in ("correctness", "treatment") and column.metric.name != TRUNCATED.name


def _test_all(groupings: Sequence[Grouping], seed: int) -> dict[tuple[Grouping, str], Outcome]:
    """By grouping and metric. One set of shuffles serves all tasks, topics and measures of a column."""
    batches = defaultdict[tuple[Family, str], list[tuple[Grouping, Grouping, list[Column]]]](list)
    for grouping in groupings:
        for compared, columns in _comparable_columns(grouping):
            batches[family_of(grouping), grouping.by].append((grouping, compared, columns))
    n_columns, outcomes = Counter(family for family, _ in batches), {}
    for (family, _), batch in batches.items():
        share = RISK[family] / n_columns[family]
        tests = [
            ShuffleTest.of_means(compared.design, np.column_stack([c.values[compared.rows] for c in columns]))
            for _, compared, columns in batch
        ]
        results = max_t(tests, seed=seed, level=SIGNIFICANT * share)
        for (grouping, compared, columns), test, result in zip(batch, tests, results, strict=True):
            adjusted = np.clip(result.p_family / share, result.p_value, 1)
            for at, column in enumerate(columns):
                outcomes[grouping, column.metric.name] = Outcome(
                    compared, test.observed[:, at], adjusted[:, at], result.p_value[at], result.chance_gap[at]
                )
    return outcomes


def _comparable_columns(grouping: Grouping) -> Iterator[tuple[Grouping, list[Column]]]:
    """Measures are shuffled among the rows that have them, so those with values in the same rows go together."""
    if len(grouping.groups) < 2:
        return
    together: defaultdict[bytes, list[Column]] = defaultdict(list)
    for column in tested_columns(grouping):
        if not column.failed_fairness:
            together[_usable_rows(grouping, column)[grouping.rows].tobytes()].append(column)
    for columns in together.values():
        if compared := grouping.where(_usable_rows(grouping, columns[0])).comparable():
            yield compared, columns


def _usable_rows(grouping: Grouping, column: Column) -> Mask:
    """The few replies that a judge could score do not speak for a language."""
    if grouping.scope != "language" or not column.judged:
        return column.measured
    usable = column.measured.copy()
    for language in grouping.task.unscored_languages(column):
        usable[grouping.task.languages[language]] = False
    return usable


def _measured(grouping: Grouping, column: Column, outcome: Outcome | None) -> MeasuredGap:
    """Tiny groups are left out of the gap, unless nothing else could be compared. Its verdict comes later."""
    metric, measured = column.metric, grouping.where(_usable_rows(grouping, column))
    record = Gap(
        task=grouping.task.task,
        metric=metric.name,
        by=grouping.by,
        attribute=grouping.topic,
        verdict="untested",
        unit=None if metric.is_fraction else metric.unit,
    )
    gap = MeasuredGap(record, grouping, column, outcome)
    if column.failed_fairness:
        return gap.with_record(reason=UNFAIR_JUDGE)
    if not (compared := outcome.compared if outcome else measured.comparable(keep_tiny=True)):
        reasons = {0: "no group labels", 1: "only one group"}
        return gap.with_record(reason=reasons.get(len(measured.groups), _NOT_ALIKE))
    values, groups = column.values[compared.rows], [compared.named(group) for group in compared.groups]
    spread = None if metric.is_fraction else float(values.std())
    result = disparity(compared.design, values, column.limits, lower_is_better=metric.better == "lower")
    if outcome:
        each = contrasts_of(compared.design, values, groups, outcome.statistics, outcome.p_adjusted, spread)
        p_adjusted = min(contrast.p_adjusted for contrast in each)
        gap = gap.with_record(verdict="no_gap", contrasts=each, p_adjusted=p_adjusted)
        result = result.given_test(p_adjusted)
    return replace(gap, disparity=result).with_record(
        value=result.gap.value,
        ci=result.gap.ci,
        scale=2 * spread if spread else 1,
        worst_group=groups[result.worst_group] if metric.better else None,
        held_constant=compared.held_constant,
        reason=None if outcome else TOO_FEW,
    )
