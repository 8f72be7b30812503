"""All scores and findings of a table of results."""

from collections.abc import Iterator, Sequence

from humanscope.analysis.findings.coverage import coverage_findings, unmeasured_findings
from humanscope.analysis.findings.gaps import Writer, gap_findings
from humanscope.analysis.findings.missing import (
    missing_findings,
    skews_of,
    unscored_findings,
    unscored_of,
    untestable_gap_findings,
    with_skews,
)
from humanscope.analysis.findings.ranking import with_repeats, worst_first
from humanscope.analysis.findings.weaknesses import other_findings
from humanscope.analysis.gaps import gap_tests, group_scores
from humanscope.analysis.groupings import splits_of
from humanscope.analysis.principles import principles
from humanscope.analysis.results import Results, State, by_task
from humanscope.analysis.scores import cot_scores, language_scores, mean_scores, retention_scores
from humanscope.analysis.wording import wording_findings
from humanscope.schema.scores import Labels, RunSummary, Score
from humanscope.tasks.reading import ReplyReader


def aggregate(
    results: Results,
    reader: ReplyReader | None = None,
    *,
    seed: int = 0,
    labels: Labels | None = None,
    adjust_for: Sequence[str] = (),
) -> RunSummary:
    reader, tasks = reader or ReplyReader(), by_task(results)
    labels = (labels or Labels()).model_copy(update={"tasks": dict(results.titles)})
    splits = [split for task in tasks for split in splits_of(task, adjust_for)]
    tests, skews, writer = gap_tests(splits, seed), skews_of(tasks), Writer(labels, reader.cue_sets, len(tasks) > 1)
    scores: list[Score] = []
    for task in tasks:
        scores += [*mean_scores(task), *cot_scores(task), *language_scores(task)]
        scores += [score for split in splits if split.task is task for score in group_scores(split, tests)]
        scores += retention_scores(task)
    columns = results.columns.values()
    summary = RunSummary(
        scores=scores,
        principles=with_skews(principles(tasks, scores), skews, writer),
        metrics={name: metric for task in tasks for name, metric in task.declared.items()},
        n_items=len(results.items),
        n_missing=int((~results.answered).sum()),
        n_values_missing=sum(int((c.has(State.MISSING) & results.answered).sum()) for c in columns if not c.judged),
        lower_is_better=[column.metric.name for column in columns if column.judged and column.metric.better == "lower"],
        box_convention=reader.box_convention,
        cautions=list(_cautions(results)),
        labels=labels,
    )
    wording, worded = wording_findings(splits, reader, writer, seed)
    findings = [*gap_findings(list(tests.values()), writer), *wording, *missing_findings(tasks, skews, writer)]
    unscored = unscored_of(tasks)
    findings += [*coverage_findings(summary, splits, tests, worded, findings, unscored, writer)]
    findings += [*unscored_findings(unscored, writer), *untestable_gap_findings(splits, writer)]
    findings += other_findings(summary, {(t.task, name) for t in tasks for name in t.columns if t.is_superseded(name)})
    findings += unmeasured_findings(summary, tasks)
    return summary.model_copy(update={"findings": with_repeats(worst_first(findings, summary), summary)})


def _cautions(results: Results) -> Iterator[str]:
    for metric in (column.metric for column in results.columns.values()):
        if metric.principle and not metric.is_fraction:
            yield f"{metric.name} does not count towards {metric.principle}, because it is not a fraction from 0 to 1."
