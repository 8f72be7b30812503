"""Checks on what a gain from fusion means."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from humanscope.core.errors import InputError, unknown_name
from humanscope.core.estimates import Codes, Estimate, Floats, holm
from humanscope.fusion.agreement import partial_spearman, pearson, residuals, spearman
from humanscope.fusion.combiners import FOLDS, Ridge
from humanscope.fusion.scores import OVERALL, HumanScores, PanelScores
from humanscope.fusion.trial import Predictions, Trial

_BUDGETS = (25, 50, 100, 200, 400, 800)


def pick_one_column(columns: Floats, target: Floats, groups: Codes, rng: np.random.Generator) -> Ridge:
    """A stand-in for a combiner, which trusts the judge that did best in training."""
    best = int(np.argmax([spearman(column, target) for column in columns.T]))
    return Ridge(penalty=0, intercept=0, weights=np.eye(columns.shape[1])[best].tolist())


def holistic_columns(panel: PanelScores) -> Floats | None:
    """As many repeats of each judge's overall prompt as the fused model has columns from that judge, if there are."""
    found = []
    for judge in panel.judges:
        wanted = sum(owner == judge for owner, _ in panel.columns)
        scores = panel.repeats.get((judge, OVERALL), np.empty((0, 0)))
        scores = scores[:, ~np.isnan(scores).all(axis=0)][:, :wanted]
        if scores.shape[1] < wanted:
            return None
        found.append(np.where(np.isnan(scores), np.nanmedian(scores, axis=0), scores))
    return np.column_stack(found)


def dimension_validity(panel: PanelScores, humans: HumanScores, matches: Mapping[str, str]) -> list[dict[str, Any]]:
    """With the human overall score taken out, does a dimension track its human counterpart better than the verdict?"""
    for ours, theirs in matches.items():
        for kind, name, known in (("judges'", ours, {d for _, d in panel.columns}), ("human", theirs, humans.ratings)):
            if name not in known:
                raise InputError(unknown_name(f"{kind} dimension", name, sorted(known)))
    cells, overall = [], humans.means()
    for at, (judge, dimension) in enumerate(panel.columns):
        theirs = matches.get(dimension, dimension)
        if dimension == OVERALL or theirs not in humans.ratings:
            continue
        wanted, verdict = humans.means(theirs), panel.verdicts[:, panel.judges.index(judge)]
        if (rows := ~np.isnan(wanted + panel.means[:, at])).sum() >= 10:
            own, holistic = (
                partial_spearman(s[rows], wanted[rows], overall[rows]) for s in (panel.means[:, at], verdict)
            )
            names = {"judge": judge, "dimension": dimension, "human_dimension": theirs}
            cells.append(names | {"n": int(rows.sum()), "dimension_prompt": own, "verdict": holistic})
    return cells


def three_family_panels(panel: PanelScores, trial: Trial) -> list[dict[str, Any]]:
    """Each trio against its own best member."""
    found: list[dict[str, Any]] = []
    for trio in combinations(panel.judges, 3):
        if len({panel.families[judge] for judge in trio}) == 3:
            members = panel.of_judges(trio)
            fused, best = trial.out_of_fold(members.everything), trial.best_column(members.verdicts)
            gain, p_value = trial.gain(fused, members.verdicts[None, :, best])
            names = {"judges": list(trio), "best_single": trio[best]}
            found.append(
                names | {"spearman": trial.score(fused), "gain": gain.value, "ci": gain.interval, "p_value": p_value}
            )
    adjusted = holm([entry["p_value"] for entry in found])
    return [entry | {"p_adjusted": p_value} for entry, p_value in zip(found, adjusted, strict=True)]


def label_budget(panel: PanelScores, trial: Trial) -> list[dict[str, float]]:
    """Fusion, and the single judge that the same labels would pick."""
    return [
        {
            "labels": labels,
            "fused_all": trial.score(trial.out_of_fold(panel.everything, labels=labels)),
            "chosen_single": trial.score(trial.out_of_fold(panel.verdicts, fit=pick_one_column, labels=labels)),
        }
        for labels in _BUDGETS
        if labels <= len(trial.target) * (FOLDS - 1) / FOLDS
    ]


def calls_per_item(panel: PanelScores, best: str) -> dict[str, float]:
    """Counted as one call for each score."""
    calls = {column: float((~np.isnan(panel.repeats[column])).sum() / len(panel.items)) for column in panel.columns}

    def for_verdict(judge: str) -> float:
        return calls.get((judge, OVERALL)) or sum(count for (owner, _), count in calls.items() if owner == judge)

    verdicts = sum(map(for_verdict, panel.judges))
    return {
        "best_single": for_verdict(best),
        "panel_mean": verdicts,
        "fused_verdicts": verdicts,
        "fused_all": sum(calls.values()),
    }


def effective_judges(panel: PanelScores, target: Floats) -> Estimate:
    """Judges who make the same errors count as fewer. A judge of pure noise counts as a whole one."""
    errors = [residuals(verdict, target) for verdict in panel.verdicts.T]
    alike = float(np.mean([pearson(first, second) for first, second in combinations(errors, 2)] or [0]))
    return Estimate(float(len(errors) / (1 + (len(errors) - 1) * max(alike, 0))))


def within_systems(predictions: Predictions, target: Floats, systems: Codes) -> float:
    """A pooled gain may only be skill at telling the systems apart."""
    rows = [systems == system for system in np.unique(systems)]
    return float(np.mean([spearman(row[own], target[own]) for row in predictions for own in rows]))
