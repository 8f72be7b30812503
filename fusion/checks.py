"""Checks on what a gain from fusion means."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from humanscope.errors import InputError, unknown_name
from humanscope.fusion.combiners import FOLDS, OVERALL, HumanScores, PanelScores, Ridge
from humanscope.fusion.cross_validation import CrossValidation, Predictions
from humanscope.progress import Watcher
from humanscope.stats.agreement import best_column, partial_spearman, pearson, residuals
from humanscope.stats.intervals import Codes, Estimate, Floats, holm

_BUDGETS = (25, 50, 100, 200, 400, 800)
MOST_TRIOS = 10
"""All those of five judges. Their number grows with the cube of the panel's size."""


def pick_one_column(columns: Floats, target: Floats, groups: Codes, rng: np.random.Generator) -> Ridge:
    """A stand-in for a combiner, which trusts the judge that did best in training."""
    best = best_column(columns, target)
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


def count_trios(panel: PanelScores) -> int:
    """The number of ways to take three judges of three families."""
    singles = pairs = trios = 0
    for size in Counter(panel.families[judge] for judge in panel.judges).values():
        singles, pairs, trios = singles + size, pairs + singles * size, trios + pairs * size
    return trios


def draw_trios(panel: PanelScores, seed: int) -> list[tuple[str, ...]]:
    """Every trio of three families, or of too many, a random sample. It uses no labels, so the tests stay valid."""
    rng, wanted = np.random.default_rng(seed), min(count_trios(panel), MOST_TRIOS)
    found: set[tuple[str, ...]] = set()
    while len(found) < wanted:
        trio = tuple(sorted(panel.judges[at] for at in rng.choice(len(panel.judges), 3, replace=False)))
        if len({panel.families[judge] for judge in trio}) == 3:
            found.add(trio)
    return sorted(found)


def three_family_panels(panel: PanelScores, cv: CrossValidation, watcher: Watcher) -> list[dict[str, Any]]:
    """Each trio against its own best member."""
    found: list[dict[str, Any]] = []
    trios = draw_trios(panel, cv.seed)
    watcher.start("Panels of three", 0, len(trios))
    for trio in trios:
        members = panel.of_judges(trio)
        fused, best = cv.fuse(members.everything, verdicts=3), best_column(members.verdicts, cv.target)
        gain, p_value = cv.spearman_gain(fused, Predictions.raw(members.verdicts[:, best]))
        names = {"judges": list(trio), "best_single": trio[best]}
        found.append(
            names | {"spearman": cv.spearman(fused), "gain": gain.value, "ci": gain.interval, "p_value": p_value}
        )
        watcher.advance()
    adjusted = holm([entry["p_value"] for entry in found])
    return [entry | {"p_adjusted": p_value} for entry, p_value in zip(found, adjusted, strict=True)]


def label_budget(panel: PanelScores, cv: CrossValidation, watcher: Watcher) -> list[dict[str, float]]:
    """Fusion, and the single judge that the same labels would pick."""
    found: list[dict[str, float]] = []
    budgets = [labels for labels in _BUDGETS if labels <= len(cv.target) * (FOLDS - 1) / FOLDS]
    watcher.start("Fewer labels", 0, len(budgets))
    for labels in budgets:
        fused = cv.fuse(panel.everything, verdicts=len(panel.judges), labels=labels)
        chosen = cv.out_of_fold(panel.verdicts, pick_one_column, labels=labels)
        found.append({"labels": labels, "fused_all": cv.spearman(fused), "chosen_single": cv.spearman(chosen)})
        watcher.advance()
    return found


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


def weight_shares(panel: PanelScores, fitted: Ridge) -> dict[str, float]:
    """Each judge's share of the standardised weights, over its verdict and its dimensions."""
    sizes = np.abs(fitted.weights) * panel.everything.std(axis=0)
    owners = np.array([*panel.judges, *(judge for judge, dimension in panel.columns if dimension != OVERALL)])
    return {judge: float(sizes[owners == judge].sum() / (sizes.sum() or 1)) for judge in panel.judges}
