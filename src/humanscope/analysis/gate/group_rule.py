"""The checks of `every: group`: no language, group or cue is worse off than in the baseline, on any measure."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from humanscope.analysis.compare import measured_alike, shared_tasks
from humanscope.analysis.gate.policy import EveryRule
from humanscope.analysis.gate.preconditions import column_doubt, decided, with_verdict
from humanscope.analysis.gate.score_rule import Baseline
from humanscope.analysis.paired import ContestEntry, decide, people_columns, score_entry, slices_of
from humanscope.analysis.results import Column, TaskResults, by_task
from humanscope.schema.comparison import Contest
from humanscope.schema.gap import Slice
from humanscope.schema.gate import FAIL, NOT_ENOUGH_DATA, PASS, SKIPPED, Check
from humanscope.stats.intervals import MIN_IMAGES, Estimate

_NOBODY = "no language, group or cue could be compared"


def group_checks(rule: EveryRule, baseline: Baseline) -> list[Check]:
    runs = {"baseline": baseline.earlier, "run": baseline.run}
    columns = people_columns([item for run in runs.values() for item in run.results.items])
    shared = {pair[0].task: pair for pair in zip(*shared_tasks(runs), strict=True)}
    entries: list[ContestEntry] = []
    others = list(_doubts(rule, baseline))
    for task in by_task(baseline.earlier.results):
        pair = shared.get(task.task, ())
        present = {str(within): rows for within, rows in slices_of(pair[0], columns)} if pair else {}
        # The run may have labels that were added after the baseline was scored.
        slices = {str(within): (within, task.images[rows]) for within, rows in slices_of(task, columns)}
        slices |= {str(w): (w, pair[0].images[rows]) for w, rows in slices_of(pair[0], columns)} if pair else {}
        for key, (within, images) in slices.items():
            ((column, group),) = within.items()
            if rule.excludes(column, str(group)):
                others.append(_check(rule, task.task, within, SKIPPED, reason="the policy excludes it"))
            elif len(np.unique(images)) < (rule.min_images or 0):
                others.append(_check(rule, task.task, within, SKIPPED, reason="it is below min_images"))
            elif key not in present:
                others.append(_check(rule, task.task, within, reason="the run has no answer for it"))
            else:
                made = (score_entry(pair, name, within, present[key]) for name in _measures(rule, pair))
                entries += filter(None, made)
    if not entries:
        others.append(_check(rule, "groups", {}, SKIPPED if rule.optional else NOT_ENOUGH_DATA, reason=_NOBODY))
    contests = decide(entries, list(runs))
    return [*(_decided(rule, entry, contest) for entry, contest in zip(entries, contests, strict=True)), *others]


def _check(rule: EveryRule, name: str, within: Slice, verdict: str = NOT_ENOUGH_DATA, **figures: Any) -> Check:
    figures = {"limit": rule.limit} | figures
    return Check(score=name, slice=within, kind="max_regression", verdict=verdict, every="group", **figures)


def _is_held(rule: EveryRule, column: Column) -> bool:
    return column.metric.better is not None and column.metric.role != "detail" and rule.covers(column.metric.name)


def _measures(rule: EveryRule, pair: Sequence[TaskResults]) -> list[str]:
    return [name for name, column in pair[0].columns.items() if _is_held(rule, column) and column.trusted]


def _doubts(rule: EveryRule, baseline: Baseline) -> Iterator[Check]:
    """The comparison is on what both runs have, so what either lacks must hold the gate."""
    runs = {"in the baseline, ": baseline.earlier, "": baseline.run}
    alike = measured_alike([run.results for run in runs.values()])
    for where, run in runs.items():
        if count := run.summary.n_missing:
            yield _check(rule, "missing", {}, reason=f"{where}{count:,} replies are missing; finish the run")
        for name, column in run.results.columns.items():
            if not _is_held(rule, column):
                continue
            if doubt := column_doubt(run, name, run.results.answered):
                yield _check(rule, f"*/{name}", {}, reason=where + doubt)
            elif where and name not in alike:
                yield _check(rule, f"*/{name}", {}, reason="the run lacks it, or has it from other code or judges")
            elif name not in baseline.earlier.results.columns:
                yield _check(rule, f"*/{name}", {}, SKIPPED, reason="the baseline does not measure it")


def _decided(rule: EveryRule, entry: ContestEntry, contest: Contest) -> Check:
    """Among so many checks, only a drop that survives the correction fails."""
    (pair,), sign = contest.differences, 1 if contest.lower_is_better else -1
    gain = Estimate(pair.value, pair.ci)
    drop = gain if contest.lower_is_better else gain.negated
    limit = rule.limit * (2 * float(np.std(entry.values)) if contest.unit else 1)
    figures = {"value": drop.value, "ci": drop.ci, "n_images": contest.n_images, "judged": contest.judged}
    check = _check(rule, contest.name, contest.slice, NOT_ENOUGH_DATA, limit=limit, unit=contest.unit, **figures)
    if pair.change == "worse" and abs(pair.value) > limit + 1e-9:
        return with_verdict(check, FAIL)
    if contest.unit:
        return with_verdict(check, PASS)
    if contest.n_images >= (rule.min_images or MIN_IMAGES) and (sign * (entry.values[1] - entry.values[0]) <= 0).all():
        return with_verdict(check, PASS, "no item got worse")
    if (check := decided(check)).verdict == FAIL:
        return with_verdict(check, NOT_ENOUGH_DATA, "among this many checks, the drop could be chance")
    return check
