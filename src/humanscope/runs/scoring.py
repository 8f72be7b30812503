"""Scores a run from its own files, without the model, the judges, the plug-ins or the corpus, and writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from humanscope.analysis.results import Results
from humanscope.analysis.summary import aggregate
from humanscope.errors import causes
from humanscope.judges.evidence import ratings_evidence
from humanscope.runs.folder import RunFolder
from humanscope.runs.human_checks import human_checks, unused_ratings
from humanscope.runs.judging import RubricResult, rubric_results
from humanscope.runs.opened import OpenRun
from humanscope.schema.labels import merged
from humanscope.schema.scores import Labels, RubricEvidence, RunSummary, Score
from humanscope.tasks.definition import TASKS
from humanscope.tasks.reading import is_cut_before_answer


@dataclass(frozen=True)
class ScoredRun:
    run: OpenRun
    rubric_results: list[RubricResult]
    results: Results
    """With the judged columns."""
    summary: RunSummary


def load_scored(path: Path) -> ScoredRun:
    return score(OpenRun(RunFolder(path)))


def score(run: OpenRun) -> ScoredRun:
    by_rubric, columns, checks = rubric_results(run), [], []
    for result in by_rubric:
        against_people = human_checks(run, result)
        compared = any(check.metric.endswith("_spearman") and check.value is not None for check in against_people)
        judged = result.judged.model_copy(update={"validated": compared, "evidence": _evidence(result, against_people)})
        columns.append(replace(result.column, judged=judged))
        checks += [check.model_copy(update={"judged": judged}) for check in against_people]
    results = run.results.with_columns(columns)
    corpus, grouping = run.manifest.corpus, run.scoring.grouping
    labels = Labels(
        spellings=merged(corpus.spellings, run.scoring.spellings),
        self_reported=corpus.self_reported or grouping.self_reported,
    )
    strata = grouping.strata_columns(results.items)
    summary = aggregate(results, run.reader, seed=run.manifest.settings.seed, labels=labels, adjust_for=strata)
    changes = {
        "human_checks": checks,
        "n_judgments_missing": sum(result.n_missing_calls for result in by_rubric),
        "cautions": [*summary.cautions, *_cautions(run, summary), *unused_ratings(run, by_rubric)],
    }
    return ScoredRun(run, by_rubric, results, summary.model_copy(update=changes))


def _evidence(result: RubricResult, against_people: Sequence[Score]) -> list[RubricEvidence]:
    """People's ratings of this run outrank all else, whether or not they show agreement."""
    panels = (c for c in against_people if c.metric == f"{result.rubric.score_name}_spearman" and not c.slice)
    return [found for check in panels if (found := ratings_evidence(result.rubric, check))] or result.judged.evidence


def _cautions(run: OpenRun, summary: RunSummary) -> Iterator[str]:
    yield from run.manifest.cautions
    if unanswered := sum(map(is_cut_before_answer, run.replies.values())):
        yield (
            f"The token limit ended {unanswered:,} of {len(run.replies):,} replies while the model was still "
            "reasoning. They have no answer, and count as wrong. Run again with a higher --max-new-tokens."
        )
    if excluded := run.scoring.grouping.exclude:
        yield f"Left out of the comparisons between groups: {', '.join(excluded)}."
    for task in sorted({item.task for item in run.items} - TASKS.built_in().keys() - run.plugin_values.tasks.keys()):
        yield f"The task {task} has not been scored. Run `humanscope score` with its --plugin."
    if summary.n_values_missing:
        yield (
            f"Incomplete: {summary.n_values_missing:,} values of plug-ins' metrics are missing, and in no score."
            f"{causes(run.plugin_values.failure_counts)}"
        )
