"""Whether an order of models survives a change of judges."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.judges.judgments import panel_mean
from humanscope.judges.panel import PanelJudge
from humanscope.runs.human_checks import human_fractions
from humanscope.runs.judging import RubricResult, is_kin, rubric_results
from humanscope.runs.opened import OpenRun
from humanscope.stats.corrected import self_preference
from humanscope.stats.intervals import Mean, codes

WHOLE_PANEL = "whole panel"


def ranking_report(runs: Mapping[str, OpenRun]) -> dict[str, Any]:
    """For each metric: the runs' scores under the whole panel, without each family, and under each family alone."""
    panels = [run.scoring.panel for run in runs.values()]
    if len(runs) < 2 or panels[0] is None or any(panel is None for panel in panels):
        raise InputError("give two or more different runs that have been judged.")
    if len({run.manifest.corpus.fingerprint for run in runs.values()}) > 1:
        raise InputError("the runs were made on different corpora.")
    if len({frozenset((judge.name, judge.hash) for judge in panel.judges) for panel in panels if panel}) > 1:
        raise InputError("the runs have different judges. Score them all with the same --judge.")
    by_rubric = [{result.rubric.hash: result for result in rubric_results(run)} for run in runs.values()]
    shared = [[run[key] for run in by_rubric] for key in by_rubric[0] if all(key in run for run in by_rubric)]
    metrics = {results[0].rubric.score_name: _metric(runs, results, panels[0].judges) for results in shared}
    return {"format_version": 1, "metrics": {name: ranking for name, ranking in metrics.items() if ranking}}


def _metric(
    runs: Mapping[str, OpenRun], judged: Sequence[RubricResult], judges: Sequence[PanelJudge]
) -> dict[str, Any] | None:
    judges = [judge for judge in judges if all(judge.name in result.verdicts for result in judged)]
    families = sorted({judge.family for judge in judges})
    panels = {WHOLE_PANEL: judges}
    for family in families if len(families) > 1 else ():
        panels[f"without {family}"] = [judge for judge in judges if judge.family != family]
        if len(families) > 2:
            panels[f"only {family}"] = [judge for judge in judges if judge.family == family]
    pairs = list(zip(runs.values(), judged, strict=True))
    scored = [_by_item(run, result, judges) for run, result in pairs]
    items = [item for item in pairs[0][0].items if all(item.id in scores for scores in scored)]
    if not items or not judges:
        return None
    images, sign = codes(item.image_id for item in items), 1 if judged[0].rubric.better == "higher" else -1
    results = {}
    for title, members in panels.items():
        columns = [_by_item(run, result, members) for run, result in pairs]
        means = {
            name: Mean.of([scores[item.id] for item in items], images)
            for name, scores in zip(runs, columns, strict=True)
        }
        results[title] = {
            name: {
                "value": mean.value,
                "ci": mean.estimate.interval,
                "rank": 1 + sum(sign * (m.value - mean.value) > 1e-9 for m in means.values()),
            }
            for name, mean in means.items()
        }
    ranks = {tuple(entry["rank"] for entry in result.values()) for result in results.values()}
    return {
        "n": len(items),
        "panels": results,
        "order_survives": len(ranks) == 1 if len(families) > 1 else None,
        "self_preference": {family: _preference(pairs, judges, family) for family in families if len(families) > 1},
    }


def _by_item(run: OpenRun, result: RubricResult, judges: Sequence[PanelJudge]) -> dict[str, float]:
    """These judges' mean, for the items that have one."""
    fractions = panel_mean([result.verdicts[judge.name] for judge in judges], len(result.replies.subjects))
    column = result.replies.column(fractions)
    return {run.items[row].id: float(column.values[row]) for row in np.flatnonzero(column.measured)}


def _preference(
    pairs: Sequence[tuple[OpenRun, RubricResult]], judges: Sequence[PanelJudge], family: str
) -> dict[str, Any]:
    kin, others = ([judge for judge in judges if (judge.family == family) == side] for side in (True, False))
    rows, images = [], []
    for run, result in pairs:
        ours, theirs = _by_item(run, result, kin), _by_item(run, result, others)
        for row, ratings in human_fractions(run, result).items():
            if (item := run.items[row]).id in ours and item.id in theirs:
                rows.append((ours[item.id], theirs[item.id], np.mean(ratings), is_kin(kin[0], run.manifest.model.name)))
                images.append(item.image_id)
    if not rows:
        return {"value": None, "ci": None, "reason": "needs people's ratings"}
    table = np.array(rows, dtype=np.float64)
    estimate = self_preference(table[:, 0], table[:, 1], table[:, 2], table[:, 3], codes(images))
    return {"value": estimate.value, "ci": estimate.interval, "reason": estimate.reason}
