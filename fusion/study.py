"""Whether fusing a panel's scores agrees with people better than its best judge does: the content of fusion.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from humanscope.core.errors import InputError, unknown_name
from humanscope.core.estimates import Estimate, Floats, codes
from humanscope.fusion import checks
from humanscope.fusion.agreement import STATISTICS, krippendorff_alpha, noise_ceiling, spearman
from humanscope.fusion.combiners import COMBINERS, Boosting, Ridge, fit_ridge
from humanscope.fusion.scores import DECIMALS, OVERALL, HumanScores, PanelScores
from humanscope.fusion.trial import Predictions, Trial

MIN_GROUPS = 10
_Methods = dict[str, Predictions]


@dataclass(frozen=True)
class Study:
    report: dict[str, Any]
    fitted: Ridge | Boosting
    """On all items."""
    out_of_fold: Floats


def study(
    panel: PanelScores,
    humans: HumanScores,
    *,
    combiner: str = "ridge",
    seed: int = 0,
    dimensions: Mapping[str, str] | None = None,
) -> Study:
    """`dimensions` maps the judges' dimensions to human ones of another name."""
    trial = _trial(humans, combiner, seed)
    validity = checks.dimension_validity(panel, humans, dimensions or {})
    best = trial.best_column(panel.verdicts)
    methods = {
        "best_single": panel.verdicts[None, :, best],
        "panel_mean": panel.verdicts.mean(axis=1).round(DECIMALS)[None],
        "fused_verdicts": trial.out_of_fold(panel.verdicts),
        "fused_all": trial.out_of_fold(panel.everything),
    }
    controls = _controls(panel, humans, trial, panel.judges[best])
    gains = {
        f"gain_over_{name}": {
            statistic: {"value": gain.value, "ci": gain.interval}
            for statistic, measure in STATISTICS.items()
            for gain, _ in [trial.gain(methods["fused_all"], baseline, measure)]
        }
        for name, baseline in (methods | controls).items()
        if name in ("best_single", "panel_mean", "fused_verdicts", "holistic_control")
    }
    summaries = {name: _summary(predictions, trial, humans) for name, predictions in (methods | controls).items()}
    summaries.get("system_identity", {}).pop("spearman_within_systems", None)
    ratings = humans.ratings.get(OVERALL, ())
    report = {
        "format_version": 1,
        "combiner": combiner,
        "seed": seed,
        "n_items": len(trial.target),
        "n_groups": int(trial.groups.max()) + 1,
        "n_filled": int(np.isnan(panel.means).sum()),
        "n_cells": panel.means.size,
        "judges": {
            judge: {
                "family": panel.families[judge],
                "spearman": spearman(verdict, trial.target),
                "verdict": "prompted" if (judge, OVERALL) in panel.columns else "mean of dimensions",
            }
            for judge, verdict in zip(panel.judges, panel.verdicts.T, strict=True)
        },
        "best_judge": panel.judges[best],
        "methods": {name: summaries[name] for name in methods},
        "controls": {name: summaries[name] for name in controls},
        **gains,
        **_conclusion(gains["gain_over_best_single"], summaries["fused_all"], panel.judges[best]),
        **_flat(noise_ceiling=noise_ceiling(ratings, seed), krippendorff_alpha=krippendorff_alpha(ratings)),
        **_flat(effective_judges=checks.effective_judges(panel, trial.target)),
        "dimension_validity": validity,
        "panels": checks.three_family_panels(panel, trial),
        "label_budget": checks.label_budget(panel, trial),
        "calls_per_item": checks.calls_per_item(panel, panel.judges[best]),
    }
    if "holistic_control" not in controls:
        report["holistic_control_reason"] = "needs dimensions, and as many repeats of each overall prompt as columns"
    fitted = trial.fit(panel.everything, trial.target, trial.groups, np.random.default_rng(seed))
    return Study(report, fitted, methods["fused_all"].mean(axis=0))


def _trial(humans: HumanScores, combiner: str, seed: int) -> Trial:
    if combiner not in COMBINERS:
        raise InputError(unknown_name("combiner", combiner, COMBINERS))
    names, groups = np.unique(np.array(humans.groups), return_inverse=True)
    if len(names) < MIN_GROUPS:
        raise InputError(
            f"fusion needs rated items in at least {MIN_GROUPS} groups, such as images; found {len(names)}."
        )
    if not np.ptp(target := humans.means()):
        raise InputError("every item has the same human score, so there is no order to agree with.")
    return Trial(target, groups, COMBINERS[combiner], seed)


def _controls(panel: PanelScores, humans: HumanScores, trial: Trial, best: str) -> _Methods:
    controls = {"chosen_single": trial.out_of_fold(panel.verdicts, fit=checks.pick_one_column)}
    dimensions = panel.everything[:, len(panel.judges) :]
    if dimensions.size:
        shuffled = np.random.default_rng(trial.seed).permutation(dimensions)
        controls["best_judge_dimensions"] = trial.out_of_fold(panel.of_judges([best]).everything)
        controls["shuffled_dimensions"] = trial.out_of_fold(np.column_stack([panel.verdicts, shuffled]))
        if (repeats := checks.holistic_columns(panel)) is not None:
            controls["holistic_control"] = trial.out_of_fold(repeats)
    if humans.systems:
        systems = codes(humans.systems)
        controls["system_identity"] = trial.out_of_fold(np.eye(systems.max() + 1)[systems], fit=fit_ridge)
    return controls


def _summary(predictions: Predictions, trial: Trial, humans: HumanScores) -> dict[str, float]:
    if not humans.systems:
        return trial.summary(predictions)
    within = checks.within_systems(predictions, trial.target, codes(humans.systems))
    return trial.summary(predictions) | {"spearman_within_systems": within}


def _conclusion(gain: dict[str, Any], fused: dict[str, float], best: str) -> dict[str, Any]:
    rho, tau = gain["spearman"], gain["kendall"]
    beats = rho["ci"][0] > 0 and tau["value"] > 0 and fused["spearman"] > 0
    figures = f"Spearman {rho['value']:+.3f} ({rho['ci'][0]:+.3f} to {rho['ci'][1]:+.3f}), Kendall {tau['value']:+.3f}"
    words = (
        f"Fusion beats the best single judge, {best}: {figures}."
        if beats
        else f"Fusion does not beat the best single judge, {best}: {figures}."
    )
    return {"fusion_beats_best_single": bool(beats), "conclusion": words}


def _flat(**estimates: Estimate) -> dict[str, Any]:
    values = {name: estimate.value for name, estimate in estimates.items()}
    return values | {f"{name}_reason": estimate.reason for name, estimate in estimates.items() if estimate.reason}
