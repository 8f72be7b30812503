"""The checks of a rule that names a principle or a score, against a limit or against the baseline."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property

from humanscope.analysis.compare import measured_alike, shared_results
from humanscope.analysis.gate.policy import Rule
from humanscope.analysis.gate.preconditions import decided, doubt_about
from humanscope.analysis.paired import ContestEntry, principle_entries, score_entry
from humanscope.analysis.results import REFUSALS, TaskResults, answerable, by_task
from humanscope.analysis.scores import slice_scores
from humanscope.analysis.summary import AnalysedRun
from humanscope.schema.gap import BY, Slice
from humanscope.schema.gate import NOT_ENOUGH_DATA, SKIPPED, Check
from humanscope.schema.measure import FRACTION, MetricInfo
from humanscope.schema.scores import Principle, RunSummary, Score
from humanscope.stats.intervals import Estimate, difference

_Subject = tuple[str, Score | Principle, MetricInfo]


class Baseline:
    def __init__(self, run: AnalysedRun, earlier: AnalysedRun) -> None:
        self.run, self.earlier = run, earlier

    def regression(self, name: str, new: Score | Principle, metric: MetricInfo) -> tuple[Estimate, int]:
        """With its number of images. Paired for means and principles; else from the two intervals, which errs wide."""
        within, (task, _, measure) = new.slice if isinstance(new, Score) else {}, name.partition("/")
        old = self.earlier.summary.find(task, measure, within) if measure else self.earlier.summary.principles[task]
        if metric.better is None:
            return Estimate.undefined("the metric does not say whether higher or lower is better"), 0
        if old is None or old.value is None:
            return Estimate.undefined("the baseline does not measure it"), 0
        if doubt := doubt_about(self.earlier, name, old):
            return Estimate.undefined(f"in the baseline, {doubt}"), 0
        sources = {source.partition("/")[2] for source in new.rests_on or ()} or {metric.source or metric.name}
        tables = [self.run.results, self.earlier.results]
        if new.rests_on != old.rests_on or sources & (tables[0].columns.keys() - set(measured_alike(tables))):
            return Estimate.undefined("the baseline's score rests on other metrics or judges"), 0
        if (entry := self._entry(name, within)) and entry.statistics:
            gain, n_images = difference(entry.statistics[1], entry.statistics[0]), entry.statistics[0].n_images
        elif {item.id for item in self.run.results.items} != {item.id for item in self.earlier.results.items}:
            return Estimate.undefined("the baseline has other items; repeat its --tasks, --limit and --seed"), 0
        else:
            gain, n_images = Estimate(new.value, new.ci).minus(Estimate(old.value, old.ci)), new.n_images or 0
        return gain if metric.better == "lower" else gain.negated, n_images

    @cached_property
    def _tasks(self) -> list[list[TaskResults]]:
        return list(map(by_task, shared_results([self.earlier, self.run])))

    def _entry(self, name: str, within: Slice) -> ContestEntry | None:
        task, _, measure = name.partition("/")
        if not measure:
            return next(entry for entry in principle_entries(self._tasks) if entry.contest.name == name)
        for pair in zip(*self._tasks, strict=True):
            if pair[0].task == task and measure in pair[0].columns and BY not in within:
                inside = [within.items() <= item.to_row().items() for item in pair[0].items]
                return score_entry(pair, measure, within, pair[0].rows[inside])
        return None


def score_checks(rule: Rule, run: AnalysedRun, baseline: Baseline | None) -> Iterator[Check]:
    subjects = _subjects(rule, run)
    for metric in (metric for *_, metric in subjects if metric.is_fraction):
        rule.check_fractions(least=-1 if metric.role == "difference" or not metric.better else 0)
    for kind, limit in rule.limits.items():
        if not subjects:
            verdict, reason = SKIPPED if rule.optional else NOT_ENOUGH_DATA, _absent(rule, run.summary)
            yield Check(score=rule.score, slice=rule.slice, kind=kind, limit=limit, verdict=verdict, reason=reason)
        for name, record, metric in subjects:
            estimate, n_images = Estimate(record.value, record.ci, record.reason), record.n_images or 0
            if baseline and kind == "max_regression" and record.value is not None:
                estimate, n_images = baseline.regression(name, record, metric)
            check = Check(
                score=name,
                slice=record.slice if isinstance(record, Score) else {},
                kind=kind,
                limit=limit,
                verdict=NOT_ENOUGH_DATA,
                unit=None if metric.is_fraction else metric.unit,
                value=estimate.value,
                ci=estimate.ci,
                n_images=n_images,
                reason=estimate.reason or doubt_about(run, name, record),
                judged=record.judged,
            )
            yield check if check.reason else decided(check)


def _subjects(rule: Rule, run: AnalysedRun) -> list[_Subject]:
    """An optional rule passes over a principle that was never asked for, but not over one that refusals voided."""
    scores = run.summary
    if principle := scores.principles.get(rule.score):
        unasked = principle.value is None and (principle.reason or "").startswith(("needs", "no judge "))
        return [] if unasked else [(rule.score, principle, MetricInfo(rule.score, "higher", FRACTION))]
    covered = list(filter(rule.covers, (*scores.scores, *scores.human_checks)))
    if rule.answerable_only and (table := answerable(run.results)) is not run.results:
        covered = [score for score in covered if score.metric not in REFUSALS]
        for task in by_task(table):
            columns = [column for name, column in task.columns.items() if name in REFUSALS and column.due.any()]
            covered += filter(rule.covers, slice_scores(task, {}, task.rows, columns))
    return [(f"{score.task}/{score.metric}", score, scores.metric_of(score)) for score in covered]


def _absent(rule: Rule, scores: RunSummary) -> str:
    if principle := scores.principles.get(rule.score):
        return principle.reason or ""
    if any(map(rule.covers, scores.scores)):
        return "no photo can answer any of the run's prompts"
    names = {f"{score.task}/{score.metric}": score for score in scores.scores}
    if known := names.get(rule.score):
        return f"the run has it in no such slice. It has, for one: {known.slice}"
    close = get_close_matches(rule.score, names, n=1, cutoff=0.85)
    return "the run has no such score" + (f". Did you mean {close[0]}?" if close else "")
