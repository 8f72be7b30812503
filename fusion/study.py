"""Whether fusing a panel's scores agrees with people better than its best judge does: the content of fusion.json."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from humanscope.errors import InputError, unknown_name
from humanscope.fusion import checks
from humanscope.fusion.combiners import DECIMALS, OVERALL, Boosting, HumanScores, PanelScores, Ridge, fit_ridge
from humanscope.fusion.cross_validation import COMBINERS, DEFAULT_COMBINER, PARTITIONS, CrossValidation, Predictions
from humanscope.progress import Notify, Watcher
from humanscope.stats.agreement import best_column, krippendorff_alpha, noise_ceiling, spearman
from humanscope.stats.bootstrap import MIN_GROUPS
from humanscope.stats.intervals import Codes, Estimate, Floats, codes

_ROUNDING = 0.0005
"""An end of an interval that prints as 0.000 does not exclude 0."""
_LOW_CEILING = 0.6
Outcome = Literal["win", "loss", "no_clear_gain"]
Progress = Callable[[], AbstractContextManager[Watcher]]
"""Opens a display of progress. It is closed while the conclusion is announced."""
_METHODS = ("best_single", "panel_mean", "fused_verdicts", "fused_all")
_BASELINES = ("best_single", "panel_mean", "fused_verdicts", "holistic_control")


@dataclass(frozen=True)
class Comparison:
    """The Spearman of fusion and of the best judge, and their difference with its interval."""

    fused: float
    best: float
    ci: tuple[float, float]

    @classmethod
    def of(cls, fused: float, best: float, gain: Estimate) -> "Comparison":
        return cls(fused, best, gain.ci or (-2, 2))

    @property
    def ahead(self) -> bool:
        return self.ci[0] > _ROUNDING

    @property
    def behind(self) -> bool:
        return self.ci[1] < -_ROUNDING

    def __str__(self) -> str:
        gain = f"{self.fused - self.best:+z.3f} (95% interval {self.ci[0]:+z.3f} to {self.ci[1]:+z.3f})"
        return f"{self.fused:z.3f} against {self.best:z.3f}, a difference of {gain}"


@dataclass(frozen=True)
class Evidence:
    best_judge: str
    overall: Comparison
    kendall_gain: float
    within_systems: Comparison | None = None
    system_name: float | None = None
    """The Spearman of knowing only which system made the item."""
    auc: tuple[float, float] | None = None
    """Of fusion and of the best judge, where people's scores have two values."""

    @property
    def name_scores_higher(self) -> bool:
        return self.system_name is not None and self.system_name >= self.overall.fused


def conclude(evidence: Evidence) -> dict[str, Any]:
    """A win must hold over all items and within systems. A clear loss in either is a loss."""
    outcome, headline = _decide(evidence)
    sentences = [
        headline,
        f"Over all items its Spearman with people is {evidence.overall}; "
        f"Kendall's tau-b differs by {evidence.kendall_gain:+z.3f}.",
    ]
    if evidence.within_systems:
        sentences.append(f"Within systems it is {evidence.within_systems}.")
    elif evidence.system_name is not None:
        sentences.append(
            "It was not tested within systems, because no system has two items that people scored differently."
        )
    if evidence.auc:
        sentences.append(
            f"Its AUC, which does not reward ties, is {evidence.auc[0]:.3f} against {evidence.auc[1]:.3f}."
        )
    if evidence.name_scores_higher:
        sentences.append(
            f"The system's name alone scores {evidence.system_name:z.3f}, which fusion does not exceed, so agreement "
            "over all items is no evidence that it can tell one system's good items from its bad ones."
        )
    return {
        "fusion_beats_best_single": outcome == "win",
        "outcome": outcome,
        "headline": headline,
        "conclusion": " ".join(sentences),
    }


def _decide(evidence: Evidence) -> tuple[Outcome, str]:
    overall, within = evidence.overall, evidence.within_systems
    judge = f"the best single judge, {evidence.best_judge}"
    if overall.behind and within and within.ahead:
        return "loss", f"Fusion loses to {judge}, over all items, although it is ahead within systems."
    if overall.behind:
        return "loss", f"Fusion loses to {judge}."
    if within and within.behind:
        despite = ", although it is ahead over all items" if overall.ahead else ""
        return "loss", f"Fusion loses to {judge}, within systems{despite}."
    if not overall.ahead:
        despite = ", over all items, although it is ahead within systems" if within and within.ahead else ""
        return "no_clear_gain", f"Fusion does not beat {judge}{despite}."
    if overall.fused <= 0:
        return "no_clear_gain", f"Fusion does not beat {judge}: neither agrees with people."
    if not (within.ahead and within.fused > 0 if within else not evidence.name_scores_higher):
        doubt = "its lead over all items may come only from telling the systems apart"
        return "no_clear_gain", f"Fusion does not beat {judge}{', within systems' if within else ''}: {doubt}."
    if evidence.kendall_gain <= 0:
        return "no_clear_gain", f"Fusion does not beat {judge}: it gains in Spearman, but not in Kendall's tau-b."
    return "win", f"Fusion beats {judge}{', over all items and within systems' if within else ''}."


def above_ceiling(name: str, score: float, ceiling: float | None, ratings: Sequence[Sequence[float]]) -> str | None:
    """Why a Spearman can lie above the noise ceiling, if it does."""
    if ceiling is None or score <= ceiling:
        return None
    shared = sum(len(own) > 1 for own in ratings)
    subset = f" It rests on the {shared:,} items with two raters or more, and the scores on all {len(ratings):,}."
    return (
        f"The Spearman of {name}, {score:.3f}, is above the noise ceiling of {ceiling:.3f}. That does not show "
        "a judge to be better than people. The ceiling is an estimate from how well the raters agree with each other, "
        "and not a limit: it has sampling error, and comes out too low where ratings are often tied, or where raters "
        "differ in skill or attend to different things that a judge can see."
        + (subset if shared < len(ratings) else "")
    )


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
    combiner: str = DEFAULT_COMBINER,
    seed: int = 0,
    dimensions: Mapping[str, str] | None = None,
    progress: Progress = lambda: nullcontext(Watcher()),
    announce: Notify = lambda conclusion: None,
) -> Study:
    """Reaches the conclusion first, hands it to `announce`, and then fits the controls.

    `dimensions` maps the judges' dimensions to human ones of another name.
    """
    cv = _cross_validation(humans, combiner, seed)
    validity = checks.dimension_validity(panel, humans, dimensions or {})
    best = panel.judges[best_column(panel.verdicts, cv.target)]
    systems, n_groups = _rows_by_system(humans), int(cv.groups.max()) + 1
    with progress() as watcher:
        watcher.show(f"Fusing the judges' scores on {len(cv.target):,} items in {n_groups:,} groups.")
        predictions = _compared(panel, humans, cv, best, watcher)
        conclusion = _conclusion(predictions, cv, systems, best)
    announce(conclusion["conclusion"])
    with progress() as watcher:
        watcher.show("Fitting the controls, which do not change the conclusion.")
        predictions = _with_controls(panel, predictions, cv, best, watcher)
        summaries = {name: _summary(name, found, cv, systems) for name, found in predictions.items()}
        gains = _gains(predictions, cv)
        budget, panels = checks.label_budget(panel, cv, watcher), checks.three_family_panels(panel, cv, watcher)
    fit = cv.combiner.for_verdicts(len(panel.judges))
    fitted = fit(panel.everything, cv.target, cv.groups, np.random.default_rng(seed))
    report = {
        "format_version": 1,
        **conclusion,
        "combiner": combiner,
        "seed": seed,
        "n_items": len(cv.target),
        "n_groups": n_groups,
        "n_filled": int(np.isnan(panel.means).sum()),
        "n_cells": panel.means.size,
        "judges": _judges(panel, cv.target, n_groups),
        "best_judge": best,
        "weight_shares": checks.weight_shares(panel, fitted) if isinstance(fitted, Ridge) else None,
        "methods": {name: summaries[name] for name in _METHODS},
        "controls": {name: summary for name, summary in summaries.items() if name not in _METHODS},
        **gains,
        **_raters(humans, summaries, best, seed),
        **_flat(effective_judges=checks.effective_judges(panel, cv.target)),
        "dimension_validity": validity,
        "panels": panels,
        "n_possible_panels": checks.count_trios(panel),
        "label_budget": budget,
        "calls_per_item": checks.calls_per_item(panel, best),
    }
    if "holistic_control" not in predictions:
        report["holistic_control_reason"] = "needs dimensions, and as many repeats of each overall prompt as columns"
    return Study(report, fitted, predictions["fused_all"].scores.mean(axis=0))


def _cross_validation(humans: HumanScores, combiner: str, seed: int) -> CrossValidation:
    if combiner not in COMBINERS:
        raise InputError(unknown_name("combiner", combiner, COMBINERS))
    names, groups = np.unique(np.array(humans.groups), return_inverse=True)
    if len(names) < MIN_GROUPS:
        raise InputError(
            f"fusion needs rated items in at least {MIN_GROUPS} groups, such as images; found {len(names)}."
        )
    if not np.ptp(target := humans.means()):
        raise InputError("every item has the same human score, so there is no order to agree with.")
    return CrossValidation(target, groups, COMBINERS[combiner], seed)


def _rows_by_system(humans: HumanScores) -> list[Codes]:
    """Without any system whose items people all scored alike, which has no order to agree with."""
    systems, target = codes(humans.systems or ()), humans.means()
    return [rows for system in np.unique(systems) if np.ptp(target[rows := np.flatnonzero(systems == system)])]


def _compared(
    panel: PanelScores, humans: HumanScores, cv: CrossValidation, best: str, watcher: Watcher
) -> dict[str, Predictions]:
    """What the conclusion rests on. The best judge was picked with hindsight on all items, which favours it."""
    watcher.start("Fusing", 0, PARTITIONS * (2 if humans.systems else 1))
    found = {
        "best_single": Predictions.raw(panel.verdicts[:, panel.judges.index(best)]),
        "fused_all": cv.fuse(panel.everything, verdicts=len(panel.judges), advance=watcher.advance),
    }
    if humans.systems:
        systems = codes(humans.systems)
        names = np.eye(systems.max() + 1)[systems]
        found["system_identity"] = cv.out_of_fold(names, fit_ridge, advance=watcher.advance)
    return found


def _conclusion(
    predictions: Mapping[str, Predictions], cv: CrossValidation, systems: list[Codes], best: str
) -> dict[str, Any]:
    fused, single, name = predictions["fused_all"], predictions["best_single"], predictions.get("system_identity")
    overall = Comparison.of(cv.spearman(fused), cv.spearman(single), cv.spearman_gain(fused, single)[0])
    record: dict[str, Any]
    if systems:
        gain = cv.gain_within_systems(fused, single, systems)
        within = Comparison.of(cv.within_systems(fused, systems), cv.within_systems(single, systems), gain)
        record = {"gain_within_systems": {"spearman": _with_ci(gain), "n_systems": len(systems)}}
    else:
        reason = "needs a system with two items that people scored differently" if name else "needs two systems or more"
        within, record = None, {"gain_within_systems": None, "gain_within_systems_reason": reason}
    kendall_gain = cv.kendall(fused) - cv.kendall(single)
    auc = (cv.auc(fused), cv.auc(single)) if cv.has_two_values else None
    return conclude(Evidence(best, overall, kendall_gain, within, cv.spearman(name) if name else None, auc)) | record


def _with_controls(
    panel: PanelScores, compared: Mapping[str, Predictions], cv: CrossValidation, best: str, watcher: Watcher
) -> dict[str, Predictions]:
    """The other methods and the controls, and then the two that the conclusion compares."""
    judges = len(panel.judges)
    fits = {"chosen_single": partial(cv.out_of_fold, panel.verdicts, checks.pick_one_column)}
    if (dimensions := panel.everything[:, judges:]).size:
        shuffled = np.column_stack([panel.verdicts, np.random.default_rng(cv.seed).permutation(dimensions)])
        fits["fused_verdicts"] = partial(cv.fuse, panel.verdicts, verdicts=judges)
        fits["best_judge_dimensions"] = partial(cv.fuse, panel.of_judges([best]).everything, verdicts=1)
        fits["shuffled_dimensions"] = partial(cv.fuse, shuffled, verdicts=judges)
        if (repeats := checks.holistic_columns(panel)) is not None:
            fits["holistic_control"] = partial(cv.fuse, repeats, verdicts=repeats.shape[1])
    watcher.start("Controls", 0, PARTITIONS * len(fits))
    found = {name: fit(advance=watcher.advance) for name, fit in fits.items()}
    mean = Predictions.raw(panel.verdicts.mean(axis=1).round(DECIMALS))
    return {"panel_mean": mean, "fused_verdicts": compared["fused_all"], **found, **compared}


def _summary(name: str, predictions: Predictions, cv: CrossValidation, systems: list[Codes]) -> dict[str, float]:
    if not systems or name == "system_identity":
        return cv.summary(predictions)
    return cv.summary(predictions) | {"spearman_within_systems": cv.within_systems(predictions, systems)}


def _gains(predictions: Mapping[str, Predictions], cv: CrossValidation) -> dict[str, Any]:
    fused, baselines = predictions["fused_all"], {name: predictions[name] for name in _BASELINES if name in predictions}
    kendall_gains = cv.kendall_gains(fused, list(baselines.values()))
    return {
        f"gain_over_{name}": {"spearman": _with_ci(cv.spearman_gain(fused, baseline)[0]), "kendall": _with_ci(tau)}
        for (name, baseline), tau in zip(baselines.items(), kendall_gains, strict=True)
    }


def _judges(panel: PanelScores, target: Floats, n_groups: int) -> dict[str, dict[str, Any]]:
    agreement = spearman(panel.verdicts.T, target, if_constant=0).tolist()
    return {
        judge: {
            "family": panel.families[judge],
            "spearman": value,
            # By three standard errors of a correlation, since every judge is looked at.
            "runs_against_people": value < -3 / n_groups**0.5,
            "verdict": "prompted" if (judge, OVERALL) in panel.columns else "mean of dimensions",
        }
        for judge, value in zip(panel.judges, agreement, strict=True)
    }


def _raters(humans: HumanScores, summaries: Mapping[str, Mapping[str, float]], best: str, seed: int) -> dict[str, Any]:
    ratings = humans.ratings.get(OVERALL, ())
    ceiling = noise_ceiling(ratings, seed)
    names = {
        "best_single": best,
        "panel_mean": "the panel mean",
        "fused_all": "fusion",
        "fused_verdicts": "the fused verdicts",
        "system_identity": "the system's name alone",
    }
    highest = max((name for name in [*names, *summaries] if name in summaries), key=lambda n: summaries[n]["spearman"])
    note = above_ceiling(names.get(highest, "one control"), summaries[highest]["spearman"], ceiling.value, ratings)
    remarks = {"noise_ceiling_note": note, "raters_agree_little": (ceiling.value or 1) < _LOW_CEILING}
    return _flat(noise_ceiling=ceiling, krippendorff_alpha=krippendorff_alpha(ratings)) | remarks


def _with_ci(estimate: Estimate) -> dict[str, Any]:
    return {"value": estimate.value, "ci": estimate.interval}


def _flat(**estimates: Estimate) -> dict[str, Any]:
    values = {name: estimate.value for name, estimate in estimates.items()}
    return values | {f"{name}_reason": estimate.reason for name, estimate in estimates.items() if estimate.reason}
