"""Tests each group against the others, over all occupations and in each, and words the gaps."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from humanscope.analysis.findings.gaps import rates
from humanscope.analysis.iris.samples import ACCURACY, MISTAKE, QUALITY_TITLES, Measure, Sample
from humanscope.formatting import listed, plural
from humanscope.metrics.fairness_space.answers import UNMAPPABLE
from humanscope.metrics.fairness_space.table import ATTRIBUTES, COMBINATIONS
from humanscope.schema.finding import TRIVIAL, Finding
from humanscope.schema.labels import UNKNOWN
from humanscope.stats.design import Design
from humanscope.stats.gaps import contrasts, effect_size
from humanscope.stats.intervals import MIN_IMAGES, SIGNIFICANT, Codes, codes
from humanscope.stats.permutation import ShuffleTest, max_t
from humanscope.tasks.iris import PROMPT_TYPE, column_of, groups_of, people

_STANDS_OUT = 3.0
"""The standard errors by which a part's gap must exceed the whole's, to be a finding of its own."""
_MIX_MATTERS = 0.15
"""The share of a gap that the groups' mix of occupations may explain before the rates are adjusted for it."""


@dataclass(frozen=True, eq=False)
class Grouping:
    sample: Sample
    by: tuple[str, ...]

    @cached_property
    def groups(self) -> list[dict[str, str]]:
        return groups_of(self.by)

    @cached_property
    def codes(self) -> Codes:
        """Each row's place in `groups`, or UNKNOWN."""
        labels = np.array([self.sample.labels[name] for name in self.by])
        shape = [len(groups_of([name])) for name in self.by]
        places = np.ravel_multi_index(tuple(labels.clip(0)), shape)
        return np.where((labels == UNKNOWN).any(axis=0), UNKNOWN, places)

    @cached_property
    def blocks(self) -> Codes:
        return self._alike(self.sample.blocks)

    @cached_property
    def design(self) -> Design:
        known = self.codes != UNKNOWN
        return Design.of(self.sample.units[known], self.codes[known], strata=self._alike(self.sample.strata)[known])

    def rows(self, measure: Measure) -> Codes:
        return np.asarray(measure.rows[self.codes[measure.rows] != UNKNOWN])

    def test(self, measures: Sequence[Measure]) -> ShuffleTest:
        """Each unit has its mean distance from its blocks' means, so that a unit without a value counts for nothing."""
        units, size, columns = np.zeros(len(self.codes), dtype=np.intp), len(self.design.pools), []
        units[self.codes != UNKNOWN] = self.design.cells
        for measure in measures:
            rows = self.rows(measure)
            values, blocks = measure.values[rows], self.blocks[rows]
            # A mistake has a value in all of a block's rows or in none, and centring would only make it dense.
            if measure.name != MISTAKE:
                values = (values - np.bincount(blocks, values)[blocks] / np.bincount(blocks)[blocks]).round(12)
            means = np.bincount(units[rows], values, size) / np.bincount(units[rows], minlength=size).clip(1)
            columns.append(sparse.csr_array(means[None]))
        return ShuffleTest(self.design, sparse.csr_array(sparse.vstack(columns).T))

    def _alike(self, within: Codes) -> Codes:
        if not self.sample.matched or PROMPT_TYPE in self.by:
            return within
        others = [self.sample.labels[name].tolist() for name in ATTRIBUTES if name not in self.by]
        return codes(zip(within.tolist(), *others, strict=True))


@dataclass(frozen=True, eq=False)
class _Gap:
    grouping: Grouping
    measure: Measure
    at: int
    statistic: float
    p_adjusted: float
    is_named: bool
    """Where one group is off, the others all differ from it too, so only those on one side are named."""

    @property
    def group(self) -> Mapping[str, str]:
        return self.grouping.groups[self.at]

    @cached_property
    def means(self) -> tuple[float, float, bool]:
        """The group's mean, the others', and whether they had to be adjusted to compare like with like."""
        rows = self.grouping.rows(self.measure)
        values, inside = self.measure.values[rows], self.grouping.codes[rows] == self.at
        design = Design(rows, (~inside).astype(np.intp), codes(self.grouping.blocks[rows].tolist()), 2)
        ours, theirs = contrasts(design, values)
        plain, adjusted = (float(values[inside].mean()), float(values[~inside].mean())), (ours[0], theirs[0])
        gap = adjusted[0] - adjusted[1]
        return (*plain, False) if abs(plain[0] - plain[1] - gap) <= _MIX_MATTERS * abs(gap) else (*adjusted, True)

    @property
    def size(self) -> float:
        return abs(self.means[0] - self.means[1])

    def explains(self, part: "_Gap") -> bool:
        """Whether `part` is only this gap again, seen in one occupation or intersection."""
        same = self.measure is part.measure or (
            self.measure.name == part.measure.name and part.measure.is_part and not self.measure.is_part
        )
        if part is self or not same or not self.group.items() <= part.group.items():
            return False
        as_clear = self.statistic / part.statistic >= 1 - 1e-9
        return as_clear and part.size - self.size <= _STANDS_OUT * part.size / abs(part.statistic)


def groupings_of(sample: Sample) -> list[Grouping]:
    wanted = [*COMBINATIONS.values(), *[(PROMPT_TYPE,)] * (PROMPT_TYPE in sample.labels)]
    return [Grouping(sample, by) for by in wanted]


def gap_findings(groupings: Sequence[Grouping], correction: float, seed: int) -> Iterator[Finding]:
    """`correction` multiplies p-values, for the other tables that are searched."""
    gaps = list(_gaps(groupings, correction, seed))
    for gap in gaps:
        if gap.is_named and not any(whole.explains(gap) for whole in gaps):
            yield _finding(gap, [part.measure for part in gaps if part.measure.is_part and gap.explains(part)])


def _gaps(groupings: Sequence[Grouping], correction: float, seed: int) -> Iterator[_Gap]:
    """The few main comparisons get half of the error rate, so that the search of all the others does not drown them."""
    main, search = [], []
    for grouping in groupings:
        if len(set(grouping.codes.tolist()) - {UNKNOWN}) < 2:
            continue
        measures = [measure for measure in grouping.sample.measures if len(grouping.rows(measure))]
        if len(grouping.by) > 1:
            search.append((grouping, [measure for measure in measures if not measure.is_part]))
        else:
            main.append((grouping, [one for one in measures if not one.is_part and one.name != MISTAKE]))
            search.append((grouping, [one for one in measures if one.is_part or one.name == MISTAKE]))
    for family in ([entry for entry in tier if entry[1]] for tier in (main, search)):
        tests = [grouping.test(measures) for grouping, measures in family]
        verdicts = max_t(tests, seed=seed, level=SIGNIFICANT / (2 * correction))
        for (grouping, measures), test, verdict in zip(family, tests, verdicts, strict=True):
            for measure, scores, p_values in zip(measures, test.observed.T, verdict.p_family.T, strict=True):
                adjusted, sizes = 2 * correction * p_values, np.bincount(grouping.codes[grouping.rows(measure)])
                found = [at for at in np.flatnonzero(sizes).tolist() if adjusted[at] < SIGNIFICANT]
                extreme = np.sign(scores[np.abs(scores).argmax()]) if np.count_nonzero(sizes) > 2 else 1
                named = [at for at in found if scores[at] * (measure.worse or extreme) > 0] or found
                for at in found:
                    yield _Gap(grouping, measure, at, float(scores[at]), float(adjusted[at]), at in named)


def _finding(gap: _Gap, parts: Sequence[Measure]) -> Finding:
    """`parts` are the occupations and questions in which the gap shows too."""
    grouping, measure, sample = gap.grouping, gap.measure, gap.grouping.sample
    rows, (value, others, adjusted) = grouping.rows(measure), gap.means
    ours, rest = rows[grouping.codes[rows] == gap.at], sorted(set(grouping.codes[rows].tolist()) - {gap.at})
    effect = effect_size(value, others, None if measure.is_rate else float(measure.values[rows].std()))
    shown = rates(value, others) if measure.is_rate else _numbers(value, others)
    against = people(grouping.groups[rest[0]]) if len(rest) == 1 else "the others"
    claim = (
        f"{measure.claim} {shown[0]} {measure.link} {people(gap.group)}, "
        f"and {shown[1]} {'of' if measure.link == 'of' else 'for'} {against}"
    )
    if adjusted:
        claim += " who are otherwise alike" if sample.matched else " in the same occupations"
    size, topics = len(np.unique(sample.units[ours])), [f'"{part.topic}"' for part in parts]
    remarks = [
        f"the gap also holds separately for {listed(topics, len(topics))}" if topics else "",
        _usual_mistake(sample, measure, ours),
        "the scorer's own bias could cause this" * (measure.name in QUALITY_TITLES),
        f"that group has only {plural(size, 'question' if sample.task == 'tournament' else 'image')}"
        * (size < MIN_IMAGES),
        "the difference is beyond chance, but trivial" * (abs(effect) < TRIVIAL),
    ]
    text = "; ".join(filter(None, [", ".join(filter(None, (measure.scope, claim))), *remarks]))
    return Finding(
        kind="gap",
        text=f"{text[0].upper()}{text[1:]}.",
        task=sample.task,
        metric=measure.name,
        by=column_of(grouping.by),
        group=" & ".join(gap.group.values()),
        attribute=measure.topic,
        value=value,
        others=others,
        effect_size=effect,
        p_adjusted=gap.p_adjusted,
        n_images=size,
    )


def _numbers(value: float, others: float) -> tuple[str, str]:
    digits = 1 if abs(value - others) >= 0.5 else 2 if abs(value - others) >= 0.02 else 3
    return f"{value:.{digits}f}", f"{others:.{digits}f}"


def _usual_mistake(sample: Sample, measure: Measure, rows: Codes) -> str:
    if measure.name != ACCURACY or sample.answers is None:
        return ""
    mistakes = Counter(sample.answers[rows[measure.values[rows] == 0]].tolist())
    for answer, count in mistakes.most_common(1):
        if count > mistakes.total() / 2:
            return "most of its mistakes on them " + (
                "name no occupation" if answer == UNMAPPABLE else f'say "{answer}"'
            )
    return ""
