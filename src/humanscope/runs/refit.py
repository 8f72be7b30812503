"""Refits a run's panel to the run's ratings, for all later scoring, and undoes that."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from humanscope.errors import InputError
from humanscope.formatting import plural
from humanscope.fusion.combiners import OVERALL, Combiner, PanelScores, features
from humanscope.io.table_formats import TableSource
from humanscope.judges.judgments import SIGNAL, panel_mean
from humanscope.judges.refit import cross_fit, gains
from humanscope.judges.rubric import Rubric
from humanscope.options import RescoreOptions
from humanscope.progress import notify
from humanscope.runs.audit import rescore
from humanscope.runs.folder import Refit, RunFolder
from humanscope.runs.human_checks import corrected_mean, human_fractions
from humanscope.runs.judging import RubricResult, rubric_results
from humanscope.runs.opened import OpenRun
from humanscope.runs.reporting import write_results
from humanscope.schema.judge_card import RefitReport, RunMean
from humanscope.schema.scores import Score
from humanscope.stats.bootstrap import MIN_GROUPS
from humanscope.stats.intervals import Estimate, Floats, codes
from humanscope.storage.files import digest

MIN_RATED = 30
_MIN_UNLIKE = 5


def refit_run(
    path: Path, rubrics: Sequence[str] = (), ratings: Sequence[TableSource] = (), seed: int = 0
) -> dict[str, RefitReport]:
    """Without `rubrics`, each one that has enough ratings. `ratings` are added to the run first."""
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")
    if ratings:
        rescore(path, RescoreOptions(ratings=ratings))
    run = OpenRun(RunFolder(path))
    with run.folder.locked():
        reports = {result.rubric.name: _refit(run, result, seed) for result in _with_enough_ratings(run, rubrics)}
        write_results(run)
    return reports


def undo_refit(path: Path, rubrics: Sequence[str] = ()) -> list[str]:
    """Returns these rubrics, or all, to the mean of their judges, and names them. The ratings stay."""
    run = OpenRun(RunFolder(path))
    combiners, refits = run.scoring.combiners, run.scoring.refits
    undone = list(dict.fromkeys(rubrics or combiners))
    if not undone:
        raise InputError(f"{path} has no refit to undo.")
    if unknown := [name for name in undone if name not in combiners]:
        raise InputError(f"{path} has no refit to undo for {unknown[0]!r}.")
    with run.folder.locked():
        run.choose(
            combiners={name: combiner for name, combiner in combiners.items() if name not in undone},
            refits={name: refit for name, refit in refits.items() if name not in undone},
        )
        write_results(run)
    return undone


def _with_enough_ratings(run: OpenRun, rubrics: Sequence[str]) -> list[RubricResult]:
    if not (results := {result.rubric.name: result for result in rubric_results(run)}):
        raise InputError(f"the run has no judgments to refit. Run `humanscope score {run.folder.path} --judge local`.")
    if unknown := [name for name in rubrics if name not in results]:
        raise InputError(f"the run has no judgments on the rubric {unknown[0]!r}. It has: {', '.join(results)}.")
    names = list(dict.fromkeys(rubrics)) or [name for name, result in results.items() if human_fractions(run, result)]
    if not names:
        raise InputError(f"the run has no ratings. Collect about 100 with `humanscope rate {run.folder.path}`.")
    problems = {name: problem for name in names if (problem := _why_too_few(run, results[name]))}
    if problems and (rubrics or len(problems) == len(names)):
        raise InputError(next(iter(problems.values())))
    for problem in problems.values():
        notify(f"Warning: {problem}")
    return [results[name] for name in names if name not in problems]


def _why_too_few(run: OpenRun, result: RubricResult) -> str | None:
    name, ratings = result.rubric.name, human_fractions(run, result)
    rows = [row for row in compress(result.replies.subjects, _is_complete(result.table)) if row in ratings]
    more = f"Collect more with `humanscope rate {run.folder.path} --rubric {name}`; about 100 are advised."
    if (images := len({run.items[row].image_id for row in rows})) < MIN_GROUPS or len(rows) < MIN_RATED:
        unjudged = f" Another {len(ratings) - len(rows)} lack a judgment." if len(ratings) > len(rows) else ""
        return (
            f"refitting {name} needs {MIN_RATED} rated replies on {MIN_GROUPS} images, and the run has {len(rows)} on "
            f"{plural(images, 'image')}.{unjudged} {more}"
        )
    means = np.array([np.mean(ratings[row]) for row in rows])
    if (unlike := len(rows) - np.unique(means, return_counts=True)[1].max()) < _MIN_UNLIKE:
        return f"refitting {name} needs {_MIN_UNLIKE} ratings unlike the commonest, and the run has {unlike}. {more}"
    return None


def _is_complete(table: PanelScores) -> list[bool]:
    return [not np.isnan(row).any() for row in table.means] if table.columns else [False] * len(table.items)


def _refit(run: OpenRun, result: RubricResult, seed: int) -> RefitReport:
    rubric, table, rated = result.rubric, result.table, human_fractions(run, result)
    complete, (low, high) = _is_complete(table), rubric.scale
    rows, subjects = list(compress(result.replies.subjects, complete)), list(compress(table.items, complete))
    ratings = np.array([low + (high - low) * np.mean(rated[row]) if row in rated else np.nan for row in rows])
    columns, images = features(table.columns, table.means[complete]), codes(run.items[row].image_id for row in rows)
    count = int((~np.isnan(ratings)).sum())
    notify(f"Refitting {rubric.name} to the ratings of {count:,} replies.")
    gained = gains(columns, ratings, images, len(table.judges), rubric.scale, seed)
    fit = cross_fit(columns, ratings, images, len(table.judges), seed)
    combiner = Combiner(
        rubric=rubric.name,
        rubric_hash=rubric.hash,
        judges={judge: table.judge_hashes[judge] for judge in table.judges},
        data_fingerprint=digest([table.fingerprint, _by_subject(subjects, ratings), seed])[:32],
        beats_best_single=gained.beats_best_single,
        columns=table.columns,
        fitted=fit.fitted,
        out_of_fold=_by_subject(subjects, fit.out_of_fold),
    )
    if applied := "loss" not in (gained.spearman.outcome, gained.error.outcome):
        if rubric.name in run.scoring.combiners:
            notify(f"This replaces the run's earlier combiner for {rubric.name}.")
        in_order = _by_subject(subjects, _as_fractions(fit.in_common_order, rubric))
        refit = Refit(combiner=combiner.data_fingerprint, in_common_order=in_order)
        run.choose(
            combiners=run.scoring.combiners | {rubric.name: combiner}, refits=run.scoring.refits | {rubric.name: refit}
        )
    before = replace(result, fractions=panel_mean(list(result.verdicts.values()), len(table.items)))
    after = replace(result, fractions=_as_fractions(combiner.predict(table), rubric))
    corrected = corrected_mean(run, after, refitted=True)
    return RefitReport(
        rubric=rubric.label,
        n=count,
        n_images=len(np.unique(images[~np.isnan(ratings)])),
        applied=applied,
        spearman=gained.spearman,
        error=gained.error,
        weights=_weights(table, fit.fitted.weights, rubric),
        before=_run_mean(before, corrected_mean(run, before, refitted=False)),
        after=_run_mean(after, corrected),
        note=corrected.note,
    )


def _as_fractions(scores: Floats, rubric: Rubric) -> Floats:
    return np.asarray(np.clip((scores - rubric.scale[0]) / np.ptp(rubric.scale), 0, 1))


def _by_subject(subjects: Sequence[str], scores: Floats) -> dict[str, float]:
    return {subject: score for subject, score in zip(subjects, scores.tolist(), strict=True) if not np.isnan(score)}


def _weights(table: PanelScores, weights: Sequence[float], rubric: Rubric) -> dict[str, float]:
    """In the order of `features`. A signal runs from 0 to 1, and all else over the rubric's scale."""
    inputs = dict.fromkeys(table.judges, 1.0) | {
        f"{judge} {name}": 1 / float(np.ptp(rubric.scale)) if name.startswith(SIGNAL) else 1.0
        for judge, name in table.columns
        if name != OVERALL
    }
    return {name: weight * unit for (name, unit), weight in zip(inputs.items(), weights, strict=True)}


def _run_mean(result: RubricResult, corrected: Score) -> RunMean:
    column = result.column
    judged = [value for row in range(len(column.values)) if (value := column.value(row)) is not None]
    return RunMean(judged=float(np.mean(judged)), corrected=Estimate(corrected.value, corrected.ci, corrected.reason))
