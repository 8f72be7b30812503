"""A task's scores: each metric's mean in each slice, and the scores across languages, variants and perturbations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from humanscope.analysis.results import NO_RESPONSES, Column, State, TaskResults
from humanscope.formatting import listed
from humanscope.metrics.answers import UNREAD, Answers
from humanscope.metrics.grounding.compute import operating_point
from humanscope.metrics.language_inclusivity.compute import Inclusivity, inclusivity
from humanscope.metrics.robustness.compute import UNPAIRED, clean_partners, retention
from humanscope.schema.item import CLEAN
from humanscope.schema.measure import FRACTION, MetricInfo
from humanscope.schema.scores import Judged, Score, Slice
from humanscope.stats.intervals import Codes, Estimate, Mean, Ratio, difference, rows_by
from humanscope.tasks.definition import PLAIN, STEP_BY_STEP_VARIANT

SLICED_BY = ("attribute", "language", "variant", "perturbation", "severity")
_NEVER_APPLIES = "it applies to none of the replies"
_OTHER_REFERENCES = "the two forms have different references, which this gain also reflects"
RESOURCE_GAP = MetricInfo("resource_gap", "lower", FRACTION, "difference", "language_inclusivity")
CONSISTENCY = MetricInfo("consistency", "higher", FRACTION, "summary")
_NOT_PARALLEL = "the items have no pair_id, so the languages may differ in their questions"
RETENTION = MetricInfo("retention", "higher", FRACTION, "summary", "robustness")
_METRICS = (
    MetricInfo("clean_accuracy", "higher", FRACTION, "summary"),
    MetricInfo("perturbed_accuracy", "higher", FRACTION, "summary"),
    RETENTION,
    MetricInfo("flip_rate", "lower", FRACTION, "summary"),
)
_SLICED_BY = ((), ("perturbation",), ("severity",), ("perturbation", "severity"))


def mean_scores(task: TaskResults) -> Iterator[Score]:
    yield from slice_scores(task, {}, task.rows, task.columns.values())
    yield from _operating_point(task)
    for name in SLICED_BY:
        slices = rows_by([getattr(item, name) for item in task.items])
        if list(slices) not in (["english"], ["plain"]):
            for value, rows in slices.items():
                yield from slice_scores(task, {name: value}, rows, task.columns.values())


def slice_scores(
    task: TaskResults, within: Slice, rows: Codes, columns: Iterable[Column], *, if_answered: bool = True
) -> Iterator[Score]:
    for column in columns:
        metric, reason = column.metric, task.withheld(column)
        if not column.due[rows].any():
            if column.has(State.UNDEFINED)[rows].any():
                reason = reason or metric.undefined_reason or _NEVER_APPLIES
            elif within or not reason:
                continue
        estimate = _estimate(task.mean(column, rows), reason or NO_RESPONSES)
        yield task.score(metric, within, estimate, rows, column, note=None if within else task.caveat(column))
        if metric.role == "correctness" and if_answered:
            attempted = task.attempted(rows)
            estimate = _estimate(task.mean(column, attempted), "every reply was a refusal or unreadable")
            yield task.score(metric.derived(f"{metric.name}_answered"), within, estimate, attempted, column)


def _estimate(mean: Mean | None, reason: str) -> Estimate:
    return mean.estimate if mean else Estimate.undefined(reason)


def _operating_point(task: TaskResults) -> Iterator[Score]:
    """Precision, recall and mAP, for a task whose replies are boxes."""
    overlaps = {row: reading.overlap for row, reading in enumerate(task.readings) if reading and reading.overlap}
    for column in task.with_role("correctness"):
        if overlaps and column.measured[list(overlaps)].all():
            for name, estimate in operating_point(list(overlaps.values()), task.images[list(overlaps)]).items():
                yield task.score(column.metric.derived(name), {}, estimate, task.rows, column)
            return


def cot_scores(task: TaskResults) -> Iterator[Score]:
    has_steps = any(item.variant == STEP_BY_STEP_VARIANT for item in task.items)
    for column in task.with_role("correctness") if has_steps else ():
        rows: defaultdict[str, dict[object, int]] = defaultdict(dict)
        for row in np.flatnonzero(column.measured).tolist():
            if (item := task.items[row]).pair_id:
                rows[item.variant][item.pair_id, item.language, item.perturbation, item.severity] = row
        pairs = [(row, rows[PLAIN][key]) for key, row in rows[STEP_BY_STEP_VARIANT].items() if key in rows[PLAIN]]
        stepwise, plain = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        if (first := task.mean(column, stepwise)) and (second := task.mean(column, plain)):
            differ = any(task.items[a].answers != task.items[b].answers for a, b in pairs)
            metric = column.metric.derived(f"{column.metric.name}_cot_gain", "difference")
            note = _OTHER_REFERENCES if differ else task.caveat(column)
            yield task.score(metric, {}, difference(first, second), stepwise, column, note=note)


def language_scores(task: TaskResults) -> Iterator[Score]:
    for column in task.with_role("correctness"):
        macro = column.metric.derived(f"macro_{(name := column.metric.name)}")
        if len(task.languages) > 1 and not task.is_perturbed and (lacking := unscored_in(task, column)):
            yield task.score(macro, {}, Estimate.undefined(lacking), task.rows, column)
        if not (compared := _compared(task, column)):
            continue
        result, parallel = compared
        yield task.score(macro, {}, result.macro.estimate, task.rows, column, note=task.caveat(column))
        if column in task.primary_metrics:
            basis: dict[str, Any] = {"rows": task.rows, "column": column, "rests_on": [f"{task.task}/{name}"]}
            yield task.score(RESOURCE_GAP, {}, result.resource_gap, note=None if parallel else _NOT_PARALLEL, **basis)
            yield task.score(CONSISTENCY, {}, result.consistency, **basis)


def unscored_in(task: TaskResults, column: Column) -> str | None:
    names = [language.title() for language in task.unscored_languages(column)]
    return f"{column.metric.plain_name} is unscored for replies in {listed(names, 6)}" if names else None


def language_mean(task: TaskResults, column: Column) -> Mean | None:
    compared = _compared(task, column)
    return compared[0].macro if compared else None


def _compared(task: TaskResults, column: Column) -> tuple[Inclusivity, bool] | None:
    rows = np.flatnonzero(column.measured)
    items = [task.items[row] for row in rows.tolist()]
    # The pairs of perturbed items link perturbations, not translations.
    if task.is_perturbed or len({item.language for item in items}) < 2 or task.unscored_languages(column):
        return None
    parallel = any(item.pair_id for item in items)
    pairs = [(item.pair_id, item.variant) if item.pair_id else item.id for item in items] if parallel else None
    every = task.answers(column)
    answers = Answers(every.scores[rows], task.images[rows], every.said[rows])
    return inclusivity(answers, [item.language for item in items], pairs), parallel


def retention_scores(task: TaskResults) -> Iterator[Score]:
    if not task.is_perturbed:
        return
    task.declared |= {metric.name: metric for metric in _METRICS}
    conditions, (answers, planned, partners) = [item.perturbation or CLEAN for item in task.items], _paired(task)
    caveat = next(filter(None, map(task.caveat, task.primary_metrics)), None)
    for columns in _SLICED_BY:
        keys = [tuple(getattr(item, column) for column in columns) for item in task.items]
        perturbed = [None if kind == CLEAN or None in key else key for kind, key in zip(conditions, keys, strict=True)]
        for key, rows in (rows_by(perturbed) or ({} if columns else {(): task.rows[:0]})).items():
            within: Slice = dict(zip(columns, key, strict=True))
            result, paired = retention(answers, partners, rows), int((planned[rows] != UNPAIRED).sum())
            orphans = f"{len(rows) - paired} perturbed items have no clean partner" if paired < len(rows) else None
            for metric, estimate in result.estimates().items():
                yield Score(
                    task=task.task,
                    metric=metric,
                    slice=within,
                    value=estimate.value,
                    ci=estimate.ci,
                    reason=estimate.reason,
                    n=result.n,
                    n_images=result.n_images,
                    n_missing=paired - result.n,
                    rests_on=[f"{task.task}/{column.metric.name}" for column in task.primary_metrics],
                    judged=Judged.of(column.judged for column in task.primary_metrics),
                    note=None if within else "; ".join(filter(None, (caveat, orphans))) or None,
                )


def retention_ratio(task: TaskResults) -> Ratio | None:
    answers, _, partners = _paired(task)
    return retention(answers, partners, task.rows).ratio


def _paired(task: TaskResults) -> tuple[Answers, Codes, Codes]:
    """Each item's correctness, whichever form it has; the planned pairs; and the pairs with both sides scored."""
    scores, said, scored = np.zeros(len(task.rows)), np.full(len(task.rows), UNREAD), np.zeros(len(task.rows), bool)
    unjudged = [column for column in task.with_role("correctness") if not column.judged]
    for column in (*unjudged, *(column for column in task.primary_metrics if column.judged)):
        rows = column.due | column.unscored
        scores[rows], said[rows], scored[rows] = (
            column.values[rows],
            task.answers(column).said[rows],
            column.measured[rows],
        )
    planned = clean_partners([item.perturbation or CLEAN for item in task.items], [i.pair_id for i in task.items])
    return Answers(scores, task.images, said), planned, np.where(scored & scored[planned], planned, UNPAIRED)
