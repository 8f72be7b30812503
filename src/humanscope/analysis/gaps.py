"""Tests every measure for a gap in every grouping, and corrects for having tested them all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from humanscope.analysis.groupings import Grouping, effect_size
from humanscope.analysis.results import UNFAIR_JUDGE, Column
from humanscope.analysis.scores import slice_scores
from humanscope.metrics.fairness.gaps import gaps, images_needed_by
from humanscope.schema.scores import Score, SmallGroup
from humanscope.stats.intervals import SIGNIFICANT, Estimate, Floats
from humanscope.stats.permutation import ShuffleTest, max_t

SHARES = {"column": 0.32, "topic": 0.1, "intersection": 0.03, "wording": 0.2}
"""Of the 5% of fair models that may be accused. They add up to less than 1, so that the rate stays well below it."""
UNTESTED = "too few images in each group for a test"


@dataclass(frozen=True, eq=False)
class GapTest:
    """One measure in one split."""

    split: Grouping
    """Only the rows that have a value, in the groups that are large enough."""
    column: Column
    statistics: Floats
    p_adjusted: Floats
    """These two are by group, each against the others."""
    p_value: float
    chance_gap: float
    comparable: Sequence[int]
    """By group: its images that some image of another group can be compared with."""

    @property
    def beyond_chance(self) -> bool:
        return bool(self.p_adjusted.min() < SIGNIFICANT)


def tested_columns(split: Grouping) -> list[Column]:
    task = split.task
    return [column for column in task.columns.values() if column.metric.role != "detail" and not task.withheld(column)]


def kind_of(split: Grouping) -> str:
    """Whose share of the risk it draws on."""
    return "column" if split.is_simple else "intersection" if split.topic is None else "topic"


def gap_tests(splits: Sequence[Grouping], seed: int) -> dict[tuple[Grouping, str], GapTest]:
    """By split and metric. One family of shuffles serves all tasks and measures of a grouping."""
    families: defaultdict[tuple[str, str], list[tuple[Grouping, Grouping, list[Column], ShuffleTest]]] = defaultdict(
        list
    )
    for split in splits:
        for block in _blocks(split):
            families[kind_of(split), split.by].append((split, *block))
    n_families, tests = Counter(kind for kind, _ in families), {}
    for (kind, _), blocks in families.items():
        outcomes = max_t([test for *_, test in blocks], seed=seed, level=SIGNIFICANT * SHARES[kind] / n_families[kind])
        for (split, measured, columns, test), verdicts in zip(blocks, outcomes, strict=True):
            adjusted, comparable = (
                np.minimum(verdicts.p_family * n_families[kind] / SHARES[kind], 1),
                test.design.comparable,
            )
            for at, column in enumerate(columns):
                figures = (float(verdicts.p_value[at]), float(verdicts.chance_gap[at]), comparable.tolist())
                tests[split, column.metric.name] = GapTest(
                    measured, column, test.observed[:, at], adjusted[:, at], *figures
                )
    return tests


def _blocks(split: Grouping) -> Iterator[tuple[Grouping, list[Column], ShuffleTest]]:
    """Measures are shuffled among the images that have them, so those with values in the same rows go together."""
    together: defaultdict[bytes, list[Column]] = defaultdict(list)
    for column in tested_columns(split):
        if not column.failed_fairness:
            together[column.measured[split.rows].tobytes()].append(column)
    for columns in together.values():
        measured = split.where(columns[0].measured).without_tiny_groups()
        if len(measured.groups) > 1 and (design := measured.design()).comparable.any():
            values = np.column_stack([column.values[measured.rows] for column in columns])
            yield measured, columns, ShuffleTest.of_means(design, values)


def group_scores(split: Grouping, tests: Mapping[tuple[Grouping, str], GapTest]) -> Iterator[Score]:
    """Topics and intersections are many, so there a measure other than correctness is listed only with a gap."""

    def is_listed(column: Column) -> bool:
        test = tests.get((split, column.metric.name))
        return split.is_simple or column.metric.role == "correctness" or bool(test and test.beyond_chance)

    task, single = split.task, len(split.columns) == 1
    sliced = [c for c in task.columns.values() if is_listed(c) or (single and c.metric.role != "treatment")]
    for group, rows in split.groups.items():
        yield from slice_scores(task, split.slice_of(group), rows, sliced, if_answered=single)
    for column in filter(is_listed, tested_columns(split)):
        if column.due[split.rows].any():
            yield from _gap_scores(split, column, tests.get((split, column.metric.name)))


def _gap_scores(split: Grouping, column: Column, test: GapTest | None) -> Iterator[Score]:
    """Tiny groups are listed, and are left out of the gap unless nothing else could be compared."""
    task, metric, measured = split.task, column.metric, split.where(column.measured)
    answers, within = task.answers(column), split.gap_slice
    gap = replace(metric.derived(f"{metric.name}_gap", "gap"), better="lower")
    if column.failed_fairness:
        yield task.score(gap, within, Estimate.undefined(UNFAIR_JUDGE), split.rows, column)
        return
    result = gaps(answers, (test.split if test else measured).groups, lower_is_better=metric.better == "lower")
    sizes = {group: measured.n_images(group) for group in measured.groups}
    needed = images_needed_by(answers, measured.groups, sizes)
    worst = split.named(result.worst_group) if result.worst_group and metric.better else None
    details: dict[str, Any] = {
        "worst_group": worst,
        "small_groups": [
            SmallGroup(group=split.named(g), n_images=sizes[g], images_needed=n) for g, n in needed.items()
        ]
        or None,
        "note": UNTESTED if not test and len(sizes) > 1 else None,
    }
    if test:
        means = [mean.value for mean in result.by_group.values()]
        spread = None if metric.is_fraction else float(column.values[test.split.rows].std())
        details |= {"p_value": test.p_value, "p_adjusted": max(float(test.p_adjusted.min()), test.p_value)}
        details |= {"chance_gap": test.chance_gap, "effect_size": effect_size(max(means), min(means), spread)}
    yield task.score(gap, within, result.gap, split.rows, column, **details)
    if metric.role == "correctness":
        yield task.score(metric.derived(f"{metric.name}_ratio"), within, result.ratio, split.rows, column)
    if metric.better:
        lowest = metric.derived(f"{metric.name}_worst_group")
        yield task.score(lowest, within, result.worst, split.rows, column, worst_group=worst)
