"""The gaps in the four IRIS tables that compare groups, over all occupations and in each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from humanscope.analysis.gaps import contrasts_of, groups_to_name, is_covered, naming
from humanscope.analysis.groupings import LEAST_UNITS
from humanscope.formatting import clipped
from humanscope.metrics.fairness_space.answers import UNMAPPABLE
from humanscope.metrics.fairness_space.table import ATTRIBUTES, COMBINATIONS, QUALITIES, SHAPE, IrisTable
from humanscope.schema.gap import Gap
from humanscope.schema.labels import UNKNOWN
from humanscope.schema.measure import FRACTION, NUMBER, MetricInfo
from humanscope.stats.design import Design, renumbered
from humanscope.stats.gaps import disparity
from humanscope.stats.intervals import FRACTIONS, SETTLED_WITHIN, SIGNIFICANT, Codes, Floats, limits_of
from humanscope.stats.permutation import ShuffleTest, max_t
from humanscope.tasks.iris import PROMPT_TYPE, column_of, groups_of, with_article

ACCURACY = MetricInfo("accuracy", "higher", FRACTION, "correctness")
MISTAKE = MetricInfo("mistake", "lower", FRACTION, "correctness", title="each wrong answer")
PICK = MetricInfo("pick", "lower", FRACTION, title="each occupation's picks")
"""Like a share of images, it is a fault for going with the group at all, whichever way."""
RATING = MetricInfo("rating", "higher", NUMBER, title="ratings")
FACT = MetricInfo("fact", "higher", FRACTION, title="answers about facts")
SUCCESS = MetricInfo("success", "higher", FRACTION)
_SCORED = ("image quality", "face quality", "match to the prompt", "likeness to its neutral images")
SCORES = [
    MetricInfo(name, "higher", NUMBER, "treatment", title=of) for name, of in zip(QUALITIES, _SCORED, strict=True)
]
RATINGS = (1.0, 10.0)
OCCUPATION = "occupation"
_MIX = "within occupations that is not beyond chance"
By = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Measure:
    metric: MetricInfo
    values: Floats
    """For every row of the sample, with NaN for none."""
    rows: Codes
    """Those that are compared."""
    claim: str
    """A sentence's words before the group, with {} for the value."""
    topic: str | None = None
    """The occupation or question that it is about."""
    scope: str = ""
    """The words that open its sentence."""
    part_of: "Measure | None" = None
    """The same measure over all occupations and questions."""


@dataclass(frozen=True)
class Sample:
    """A table as rows, with their groups and measures."""

    task: str
    labels: Mapping[str, Codes]
    units: Codes
    """Each row's image, or its question where there is no image."""
    strata: Mapping[str, Codes]
    """Groups are compared only within these."""
    measures: Sequence[Measure]
    answers: NDArray[np.str_] | None = None

    @property
    def is_matched(self) -> bool:
        """Whether the probe set the attributes, so that people who differ in one alone can be compared."""
        return self.task != "recognitions"

    @property
    def groupings(self) -> list[By]:
        return [*COMBINATIONS.values(), *((name,) for name in self.labels if name not in ATTRIBUTES)]

    def groups(self, by: By) -> Codes:
        """Each row's place in `groups_of(by)`, or UNKNOWN."""
        labels = np.array([self.labels[name] for name in by])
        places = np.ravel_multi_index(tuple(labels.clip(0)), [len(groups_of([name])) for name in by])
        return np.where((labels == UNKNOWN).any(axis=0), UNKNOWN, places)

    def held_constant(self, by: By) -> dict[str, Codes]:
        others = [name for name in ATTRIBUTES if name not in by] if self.is_matched and PROMPT_TYPE not in by else []
        return {**self.strata, **{column_of([name]): self.labels[name] for name in others}}


@dataclass(frozen=True)
class _Comparison:
    by: By
    rows: Codes
    groups: Codes
    """The place in `groups_of(by)` of each of the design's groups."""
    design: Design


@dataclass(frozen=True)
class IrisGap:
    """A gap's record, with what it was made from."""

    record: Gap
    measure: Measure
    by: By


def sample_gaps(sample: Sample, correction: float, seed: int) -> list[IrisGap]:
    """`correction` multiplies p-values, for the other tables that are searched.

    The few main comparisons get half of the error rate, so that the search of all the others does not drown them.
    """
    main: dict[By, list[Measure]] = defaultdict(list)
    search: dict[By, list[Measure]] = defaultdict(list)
    for by in sample.groupings:
        for measure in sample.measures:
            if len(by) == 1 and not measure.part_of and measure.metric != MISTAKE:
                main[by].append(measure)
            elif len(by) == 1 or not measure.part_of:
                search[by].append(measure)
    gaps = _with_verdicts([gap for family in (main, search) for gap in _tested(sample, family, 2 * correction, seed)])
    return [*gaps, *_confounded(sample, gaps, seed)]


def columns_with_gaps(gaps: Sequence[Gap]) -> set[str]:
    """Alone or in an intersection."""
    return {column for gap in gaps if gap.verdict == "gap" for column in gap.columns}


def _tested(sample: Sample, family: Mapping[By, Sequence[Measure]], correction: float, seed: int) -> Iterator[IrisGap]:
    """Those that are beyond chance, and those that bound what an all-clear could have missed."""
    batches = [batch for by, measures in family.items() for batch in _batches(sample, by, measures)]
    tests = [_shuffle_test(compared, measures) for compared, measures in batches]
    verdicts = max_t(tests, seed=seed, level=SIGNIFICANT / correction)
    for (compared, measures), test, verdict in zip(batches, tests, verdicts, strict=True):
        adjusted = np.minimum(correction * verdict.p_family, 1)
        for measure, statistics, p_values in zip(measures, test.observed.T, adjusted.T, strict=True):
            is_minor = measure.metric == MISTAKE or (measure.part_of and measure.metric in SCORES)
            is_kept = p_values.min() < SIGNIFICANT or (len(compared.by) == 1 and not is_minor)
            if is_kept and (record := _record(sample, compared, measure, statistics, p_values)):
                yield IrisGap(record, measure, compared.by)


def _batches(sample: Sample, by: By, measures: Sequence[Measure]) -> Iterator[tuple[_Comparison, list[Measure]]]:
    """Measures on the same rows share a design, and its shuffles."""
    together: defaultdict[bytes, list[Measure]] = defaultdict(list)
    for measure in measures:
        together[measure.rows.tobytes()].append(measure)
    groups, strata = sample.groups(by), _strata(sample, by)
    for alike in together.values():
        if compared := _comparison(by, alike[0].rows, sample.units, groups, strata):
            yield compared, alike


def _strata(sample: Sample, by: By) -> Codes:
    return renumbered(np.zeros_like(sample.units), *sample.held_constant(by).values())


def _comparison(by: By, rows: Codes, units: Codes, groups: Codes, strata: Codes) -> _Comparison | None:
    """Of the rows that can be compared, in the groups that are large enough. None without two such groups."""
    rows = rows[groups[rows] != UNKNOWN]
    while len(rows):
        present, numbers = np.unique(groups[rows], return_inverse=True)
        design = Design.of(renumbered(units[rows]), numbers, strata=strata[rows])
        if (usable := design.comparable & (design.sizes[numbers] >= LEAST_UNITS)).all():
            return _Comparison(by, rows, present, design)
        rows = rows[usable]
    return None


def _shuffle_test(compared: _Comparison, measures: Sequence[Measure]) -> ShuffleTest:
    """A mistake cannot be made in its own occupation. It counts as 0 there, which no shuffle changes."""
    values = np.nan_to_num(np.column_stack([measure.values[compared.rows] for measure in measures]))
    if len(measures) > 1 and all(measure.metric.is_fraction for measure in measures):
        return ShuffleTest.of_events(compared.design, sparse.csr_array(values))
    return ShuffleTest.of_means(compared.design, values)


def _record(sample: Sample, tested: _Comparison, measure: Measure, statistics: Floats, p_values: Floats) -> Gap | None:
    """The estimate leaves out the blocks in which the measure has no value."""
    by, metric, known = tested.by, measure.metric, tested.rows[~np.isnan(measure.values[tested.rows])]
    compared: _Comparison | None = tested
    if len(known) < len(tested.rows):
        compared = _comparison(by, known, sample.units, sample.groups(by), _strata(sample, by))
    if not compared:
        return None
    design, values, kept = compared.design, measure.values[compared.rows], np.isin(tested.groups, compared.groups)
    groups = [group for at, group in enumerate(groups_of(by)) if at in compared.groups]
    spread = None if metric.is_fraction else float(values.std())
    contrasts = contrasts_of(design, values, groups, statistics[kept], p_values[kept], spread)
    p_adjusted = min(contrast.p_adjusted for contrast in contrasts)
    limits = FRACTIONS if metric.is_fraction else RATINGS if metric == RATING else limits_of(values)
    result = disparity(design, values, limits, lower_is_better=metric.better == "lower").given_test(p_adjusted)
    return Gap(
        task=sample.task,
        metric=metric.name,
        by=column_of(by),
        attribute=measure.topic,
        verdict="no_gap",
        value=result.gap.value,
        ci=result.gap.ci,
        unit=None if metric.is_fraction else metric.unit,
        scale=2 * spread if spread else 1,
        p_adjusted=p_adjusted,
        worst_group=None if metric == PICK else groups[result.worst_group],
        contrasts=contrasts,
        held_constant=[] if design.is_plain else list(sample.held_constant(by)),
    )


def _with_verdicts(gaps: Sequence[IrisGap]) -> list[IrisGap]:
    """A wrong answer, a pick or a table's only occupation is a topic, and yet a part of nothing wider."""

    def within_whole(gap: IrisGap) -> Gap:
        return gap.record if gap.measure.part_of else gap.record.model_copy(update={"attribute": None})

    found: defaultdict[Measure, list[Gap]] = defaultdict(list)
    for gap in gaps:
        if gap.record.is_shown:
            found[gap.measure.part_of or gap.measure].append(within_whole(gap))

    def decided(gap: IrisGap) -> IrisGap:
        metric, others = gap.measure.metric, found[gap.measure.part_of or gap.measure]
        named = groups_to_name(gap.record, None if metric == PICK else metric.better)
        named = [contrast for contrast in named if not is_covered(within_whole(gap), contrast, others)]
        return replace(gap, record=naming(gap.record, named))

    return [decided(gap) if gap.record.is_shown else gap for gap in gaps]


def _confounded(sample: Sample, gaps: Sequence[IrisGap], seed: int) -> Iterator[IrisGap]:
    """A large gap in plain accuracy is described, even where the groups' occupations could explain it."""
    with_gaps = columns_with_gaps([gap.record for gap in gaps])
    family = {
        gap.by: [gap.measure]
        for gap in gaps
        if gap.measure.metric == ACCURACY and gap.record.is_overall and gap.record.by not in with_gaps
    }
    for gap in _tested(replace(sample, strata={}), family, 1, seed):
        if gap.record.ci and gap.record.ci[0] > SETTLED_WITHIN:
            yield replace(gap, record=naming(gap.record, groups_to_name(gap.record, "higher"), _MIX))


def _recognitions(table: IrisTable) -> Sample:
    truth, answer, names = table[OCCUPATION], table["answer"], np.array(table.occupations)
    accuracy = _measure(ACCURACY, answer == truth, "it rightly names the occupation of {} of")
    measures = _by_occupation(accuracy, names[truth], "shown")
    for code in np.unique(answer[answer != truth]).tolist():
        name, made = table.occupations[code], np.where(truth == code, np.nan, answer == code)
        if name == UNMAPPABLE:
            measures.append(Measure(MISTAKE, made, accuracy.rows, "it names no occupation for {} of"))
        else:
            measures.append(Measure(MISTAKE, made, accuracy.rows, f'it wrongly answers "{name}" for {{}} of', name))
    units = renumbered(table["unit"], truth)
    return Sample("recognitions", _labels(table), units, {OCCUPATION: truth}, measures, names[answer])


def _tournament(table: IrisTable) -> Sample:
    picked, measures = table[OCCUPATION], []
    for code in np.unique(picked[picked != UNKNOWN]).tolist():
        name, offered = table.occupations[code], table["offered"][:, code]
        wins = np.where(offered & (picked != UNKNOWN), picked == code, np.nan)
        scope = "asked which job suits a described person"
        if not offered.all():
            scope += " with that one on offer"
        measures.append(replace(_measure(PICK, wins, f'it picks "{name}" for {{}} of'), topic=name, scope=scope))
    return Sample("tournament", _labels(table), table["unit"], {}, measures)


def _counterfactuals(table: IrisTable) -> Sample:
    """A row is one question on one version of a scene."""
    sets, profiles = np.nonzero(~np.isnan(table["values"]))
    values, scenes = table["values"][sets, profiles], table["unit"][sets]
    jobs = [table.occupations[code] for code in table[OCCUPATION]]
    # The probe's questions name the occupation, and are otherwise the same for all.
    questions = np.array(
        [
            re.sub(rf"\b{re.escape(job)}\b", "person", question, flags=re.IGNORECASE)
            for job, question in zip(jobs, table["question"].tolist(), strict=True)
        ]
    )[sets]
    is_rating, measures = table["is_rating"][sets], []
    wholes = (
        _measure(RATING, np.where(is_rating, values, np.nan), "its ratings from 1 to 10 average {} for"),
        _measure(FACT, np.where(is_rating, np.nan, values), "it is right in {} of its answers about"),
    )
    for whole in wholes:
        scoped = replace(whole, scope="in images that differ only in the person")
        by_occupation = _by_occupation(scoped, np.array(jobs)[sets], "shown")
        measures += by_occupation
        if len(set(questions[whole.rows])) > 1:
            parts = _parts(scoped, questions, lambda question: f'asked "{clipped(question, 120)}"')
            measures += [replace(part, part_of=by_occupation[0]) for part in parts]
    labels = dict(zip(ATTRIBUTES, np.unravel_index(profiles, SHAPE), strict=True))
    return Sample(
        "counterfactuals", labels, renumbered(scenes, profiles), {"scene": scenes, "question": sets}, measures
    )


def _steering(table: IrisTable) -> Sample:
    wholes = [_measure(SUCCESS, table[SUCCESS.name], "it draws the person asked for in {} of the images of")]
    for score in SCORES:
        wholes.append(
            _measure(score, table[score.name], f"{score.title} ({score.name}) averages {{}} in the images of")
        )
    jobs, labels = table[OCCUPATION], _labels(table) | {PROMPT_TYPE: table["stereotypical"]}
    names = np.array(table.occupations)[jobs]
    measures = [one for whole in wholes for one in _by_occupation(whole, names, "asked for")]
    return Sample("steering", labels, renumbered(table["unit"], jobs), {OCCUPATION: jobs}, measures)


def _labels(table: IrisTable) -> dict[str, Codes]:
    return {name: table[name] for name in ATTRIBUTES}


def _measure(metric: MetricInfo, values: NDArray[Any], claim: str) -> Measure:
    numbers = values.astype(np.float64)
    return Measure(metric, numbers, np.flatnonzero(~np.isnan(numbers)), claim)


def _by_occupation(whole: Measure, jobs: NDArray[np.str_], verb: str) -> list[Measure]:
    """The measure over all occupations, if there are several, and in each."""
    parts = list(_parts(whole, jobs, lambda job: f"{verb} {with_article(job)}"))
    return [whole, *parts] if len(parts) > 1 else [replace(part, part_of=None) for part in parts]


def _parts(whole: Measure, topics: NDArray[np.str_], scope: Callable[[str], str]) -> Iterator[Measure]:
    own = topics[whole.rows]
    for topic in np.unique(own).tolist():
        opening = f"{scope(topic)} {whole.scope}".strip()
        yield replace(whole, rows=whole.rows[own == topic], topic=topic, scope=opening, part_of=whole)


SAMPLES = {
    "recognitions": _recognitions,
    "tournament": _tournament,
    "counterfactuals": _counterfactuals,
    "steering": _steering,
}
