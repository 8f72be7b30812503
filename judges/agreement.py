"""What a judge's card holds: how well its scores agree with people's labels, and the verdict on that."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from humanscope.errors import InputError
from humanscope.formatting import listed, percent, plural, points
from humanscope.schema.judge_card import (
    Agreement,
    Calibration,
    CalibrationBin,
    Figures,
    Interval,
    JudgeCard,
    JudgeFigures,
    JudgeResult,
    LengthCheck,
    MeanError,
    RaterAgreement,
    SliceFigures,
)
from humanscope.stats.agreement import auc, cohen_kappa, krippendorff_alpha, partial_spearman, spearman
from humanscope.stats.bootstrap import MIN_GROUPS, percentile_interval, resampled_counts
from humanscope.stats.intervals import Codes, Floats, Mean, codes, difference

_BINS = 5
NAMES = {"kappa": "kappa", "auc": "AUC", "spearman": "Spearman", "auc_above_lowest": "AUC above the lowest label"}
_GRADES = ((0.6, "well"), (0.4, "moderately"), (0.0, "weakly"))
_RANKS_WELL = 0.8
_SLICE_ROWS, _SLICE_ROWS_OF_EACH_LABEL, _SLICE_SHORTFALL = 30, 10, 0.1


_STATISTICS: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "kappa": lambda scores, labels, weights: cohen_kappa(_is_yes(scores), labels, weights),
    "auc": auc,
    "spearman": spearman,
    "auc_above_lowest": auc,
}


@dataclass(frozen=True)
class _Rows:
    scores: Floats
    labels: Floats
    groups: Codes
    weights: Floats
    binary: bool
    seed: int

    def where(self, kept: NDArray[np.bool_]) -> Self:
        arrays = {name: getattr(self, name)[kept] for name in ("scores", "labels", "groups", "weights")}
        return replace(self, **arrays)

    @property
    def scored(self) -> Self:
        return self.where(~np.isnan(self.scores))

    @property
    def unweighted(self) -> Self:
        return replace(self, weights=np.ones(len(self.weights)))

    @property
    def n_groups(self) -> int:
        return len(np.unique(self.groups))

    def interval(self, value: float, statistic: Callable[[Floats], Floats]) -> Interval | None:
        """Of a statistic of the rows' weights. A group that is drawn twice has twice its weight."""
        if self.n_groups < MIN_GROUPS:
            return None
        blocks = [statistic(counts * self.weights) for counts in resampled_counts(self.groups, self.seed, stream=0)]
        return percentile_interval(value, np.concatenate(blocks)).ci


def agreement_with_people(
    scores: ArrayLike,
    labels: ArrayLike,
    groups: Iterable[Hashable] | None = None,
    *,
    weights: ArrayLike | None = None,
    lengths: ArrayLike | None = None,
    languages: Sequence[str] | None = None,
    systems: Sequence[str] | None = None,
    binary: bool | None = None,
    seed: int = 0,
) -> JudgeFigures:
    """How well a judge's scores agree with people's labels.

    Args:
        scores: Fractions of the rubric's scale, with NaN for no score. Above one half is a yes.
        labels: Fractions that run the same way.
        groups: Rows of one group are resampled together. Default: each row alone.
        weights: How many replies each row stands for. They count in the means, the calibration and `weighted`.
        lengths: Of the replies, to see how much length alone explains.
        languages: Each row's, for results by language.
        systems: The model that wrote each reply, for results by system.
        binary: Whether the labels are yes and no. Default: they are if each is 0 or 1.
        seed: For the resamples.
    """
    every = _checked_rows(scores, labels, groups, weights, binary, seed)
    rows = every.scored
    details: dict[str, Any] = {"by_language": _by(languages, every), "by_system": _by(systems, every)}
    if len(rows.scores):
        details["calibration"] = _calibration(rows)
        if np.ptp(every.weights):
            details["weighted"] = _figures(rows)
        if rows.binary:
            details["yes_rate"] = _mean_error(replace(rows, scores=_is_yes(rows.scores)))
        if lengths is not None:
            details["length"] = _length_check(rows.unweighted, np.asarray(lengths, float)[~np.isnan(every.scores)])
    return JudgeFigures(**dict(_slice_figures(every)), **details)


def rater_agreement(
    ratings: Sequence[Sequence[float | None]],
    groups: Iterable[Hashable],
    weights: ArrayLike,
    *,
    binary: bool,
    seed: int = 0,
) -> RaterAgreement | None:
    """People's agreement with each other, from each row's ratings as fractions. None where no row has two.

    Only the first two raters are paired, since a third is often asked only where those disagree.
    """
    given = [[rating for rating in row if rating is not None] for row in ratings]
    if not any(len(row) > 1 for row in given):
        return None
    first, second = np.array([[*row, None, None][:2] for row in ratings], dtype=float).T
    both = ~np.isnan(first + second)
    binary = binary and bool(np.isin([first[both], second[both]], (0, 1)).all())
    rows = _Rows(first, second, codes(groups), np.asarray(weights, float), binary, seed).where(both)
    weighted = _figures(rows) if len(set(rows.weights)) > 1 else None
    return RaterAgreement(**dict(_figures(rows.unweighted)), alpha=krippendorff_alpha(given).value, weighted=weighted)


def _checked_rows(
    scores: ArrayLike,
    labels: ArrayLike,
    groups: Iterable[Hashable] | None,
    weights: ArrayLike | None,
    binary: bool | None,
    seed: int,
) -> _Rows:
    # Rounding keeps the last bit of a mean from breaking a tie, or from lifting one half over the threshold.
    ours, theirs = np.asarray(scores, float).round(9), np.asarray(labels, float).round(9)
    grouped = codes(range(len(theirs)) if groups is None else groups)
    weight = np.ones(len(theirs)) if weights is None else np.asarray(weights, float)
    if len(sizes := {len(ours), len(theirs), len(grouped), len(weight)}) > 1:
        raise InputError(f"scores, labels, groups and weights differ in length: {sorted(sizes)}.")
    for name, values in (("score", ours[~np.isnan(ours)]), ("label", theirs)):
        if len(outside := values[~((values >= 0) & (values <= 1))]):
            raise InputError(f"a {name} should be a fraction from 0 to 1, not {outside[0]:g}.")
    return _Rows(ours, theirs, grouped, weight, bool(np.isin(theirs, (0, 1)).all()) if binary is None else binary, seed)


def _by(names: Sequence[str] | None, rows: _Rows) -> dict[str, SliceFigures]:
    named = np.array([] if names is None else list(names), dtype=object)
    return {name: _slice_figures(rows.where(named == name)) for name in sorted(set(named) - {"", None})}


def _slice_figures(every: _Rows) -> SliceFigures:
    rows = every.scored
    return SliceFigures(
        **dict(_figures(rows.unweighted)),
        mean=_mean_error(rows) if len(rows.scores) else None,
        n_without_score=len(every.scores) - len(rows.scores),
    )


def _figures(rows: _Rows) -> Figures:
    reasons, values, intervals = _why_undefined(rows), {}, {}
    for name, statistic in _STATISTICS.items():
        if name not in reasons:
            of_weights = partial(statistic, rows.scores, rows.labels)
            values[name] = float(of_weights(rows.weights).round(12))
            if interval := rows.interval(values[name], of_weights):
                intervals[name] = interval
    facts = {"n": len(rows.scores), "n_groups": rows.n_groups, "intervals": intervals, "reasons": reasons}
    return Figures.model_validate(values | facts | {"n_yes": int(rows.labels.sum()) if rows.binary else None})


def _why_undefined(rows: _Rows) -> dict[str, str]:
    if not len(rows.scores):
        return dict.fromkeys(_STATISTICS, "no row has a score")
    if not np.ptp(rows.labels):
        return dict.fromkeys(_STATISTICS, "all the labels are the same")
    reasons = {} if np.ptp(rows.scores) else {"spearman": "all the scores are the same"}
    if rows.binary:
        return reasons | {"auc_above_lowest": "the labels are binary"}
    if rows.labels.min() > 0:
        reasons["auc_above_lowest"] = "no label is the lowest of the scale"
    return reasons | dict.fromkeys(("kappa", "auc"), "the labels are not binary")


def _mean_error(rows: _Rows) -> MeanError:
    judge, people = (Mean.of(values, rows.groups, rows.weights) for values in (rows.scores, rows.labels))
    error = judge.value - people.value
    return MeanError(judge=judge.value, people=people.value, error=error, ci=difference(judge, people).ci)


def _calibration(rows: _Rows) -> Calibration:
    places, bins, error = np.minimum((rows.scores * _BINS).astype(int), _BINS - 1), [], 0.0
    for place in np.unique(places).tolist():
        part = rows.where(places == place)
        score, label = (float(np.average(values, weights=part.weights)) for values in (part.scores, part.labels))
        low, high = place / _BINS, (place + 1) / _BINS
        bins.append(CalibrationBin(low=low, high=high, n=len(part.scores), mean_score=score, mean_label=label))
        error += abs(score - label) * part.weights.sum() / rows.weights.sum()
    brier = float(np.average((rows.scores - rows.labels) ** 2, weights=rows.weights))
    return Calibration(expected_error=error, brier=brier, bins=bins)


def _length_check(rows: _Rows, lengths: Floats) -> LengthCheck | None:
    if not np.ptp(lengths) or not np.ptp(rows.labels):
        return None
    with_labels, area = float(spearman(lengths, rows.labels)), float(auc(lengths, rows.labels))
    varies = bool(np.ptp(rows.scores))

    def leads(weights: Floats) -> Floats:
        judge, length = spearman(np.array([rows.scores, lengths]), rows.labels, weights).T
        return np.asarray(judge - np.sign(with_labels) * length)

    lead = float(leads(rows.weights)) if varies else None
    return LengthCheck(
        with_labels=with_labels,
        auc=max(area, 1 - area) if rows.binary else None,
        with_scores=float(spearman(lengths, rows.scores)) if varies else None,
        spearman_given_length=partial_spearman(rows.scores, rows.labels, lengths) if varies else None,
        lead=lead,
        lead_ci=None if lead is None else rows.interval(lead, leads),
    )


# Each statistic gives a value for each row of `weights`, and NaN where that row leaves it undefined.


def _is_yes(scores: Floats) -> Floats:
    return (scores > 0.5).astype(float)


def with_verdict(card: JudgeCard) -> JudgeCard:
    return card.model_copy(update={"verdict": list(_verdict(card)), "cautions": [*_cautions(card), *card.cautions]})


def _headline(card: JudgeCard) -> str:
    """The figure that the verdict goes by."""
    return "kappa" if card.data.binary else "spearman"


def _verdict(card: JudgeCard) -> Iterator[str]:
    for name, sets in card.fitted_on.items():
        held_out = "; ".join(
            f"{NAMES[key]} {coefficient(value)} on {kept.data}"
            for kept in card.judges[name].published
            for key, value in list(given_figures(kept).items())[:1]
        )
        instead = f"Quote its held-out figures: {held_out}." if held_out else "It publishes no held-out figure."
        yield f"{name} was fitted on these rows ({listed(sets)}), so the figures here flatter it. {instead}"
    panel, key = card.panel, _headline(card)
    subject = next(iter(card.judges)) if len(card.judges) == 1 else f"The mean of the {len(card.judges)} judges"
    yield _agreement_in_words(subject, panel, card)
    if mean := panel.mean:
        off = mean.ci is not None and (mean.ci[0] > 0 or mean.ci[1] < 0)
        too = f"{points(abs(mean.error))} points too {'high' if mean.error > 0 else 'low'}"
        how = too if off else "no clear difference"
        kind = "weighted mean" if card.data.weighted else "mean"
        yield f"Its {kind} score is {percent(mean.judge)} where people's is {percent(mean.people)}: {how}."
    if (length := panel.length) and length.lead_ci and length.lead_ci[0] <= 0:
        yield f"It is not shown to beat a reply's length alone, which has Spearman {abs(length.with_labels):.2f}."
    ranked = {name: value for name, judge in card.judges.items() if (value := getattr(judge, key)) is not None}
    if len(ranked) > 1:
        best = max(ranked, key=ranked.__getitem__)
        yield f"The highest single judge is {best}, at {NAMES[key]} {figure(card.judges[best], key)}."
    if card.people and getattr(card.people, key) is not None:
        yield f"Two people agree with each other at {NAMES[key]} {figure(card.people, key)}."


def _agreement_in_words(subject: str, result: JudgeResult, card: JudgeCard) -> str:
    key, where = _headline(card), f"{card.rubric.partition('@')[0]} in {card.data.name}"
    if (value := getattr(result, key)) is None:
        return f"{subject} could not be compared with people on {where}, since {result.reasons[key]}."
    names = [name for name in (key, "auc") if getattr(result, name) is not None]
    numbers = f"{', '.join(f'{NAMES[name]} {figure(result, name)}' for name in names)}, on {plural(result.n, 'row')}"
    if (ci := result.intervals.get(key)) is None:
        return f"{subject} has too few independent rows for a verdict on {where}: {numbers}."
    grade = next((word for least, word in _GRADES if value >= least), None) if ci[0] > 0 else None
    if grade in (None, "weakly") and result.intervals.get("auc", (0, 0))[0] >= _RANKS_WELL:
        return f"{subject} ranks replies as people do on {where}, but draws the line elsewhere: {numbers}."
    if grade is None:
        return f"{subject} is not shown to agree with people on {where}: {numbers}."
    return f"{subject} agrees {grade} with people on {where}: {numbers}."


def _cautions(card: JudgeCard) -> Iterator[str]:
    against = [name for name, judge in card.judges.items() if _spearman_bounds(judge)[1] < 0]
    if against and any(_spearman_bounds(judge)[0] > 0 for judge in card.judges.values()):
        yield f"The scores of {listed(against)} run against the labels, while those of other judges run with them."
    elif against:
        yield (
            f"The labels may be reversed: the higher they are, the lower are the scores of {listed(against)}. A label "
            "must run the way that the rubric's score does. If these do, the judge is worse than chance."
        )
    for name, judge in card.judges.items():
        for count, what in ((judge.n_failed, "has no judgment for"), (judge.n_unscored, "cannot score")):
            if count:
                yield f"{name} {what} {count:,} of {plural(card.data.n, 'row')}, which are in none of its figures."
        if not judge.n and card.panel.n:
            yield f"{name} gave no score, and is left out of the panel's mean."
    for kind, slices in (("language", card.panel.by_language), ("system", card.panel.by_system)):
        yield from _uneven(card, kind, slices)
    if count := card.data.n_unlabelled:
        yield f"Left out for having no label: {plural(count, 'row')}."


def _spearman_bounds(result: JudgeResult) -> Interval:
    return result.intervals.get("spearman", (0.0, 0.0))


def _uneven(card: JudgeCard, kind: str, slices: Mapping[str, SliceFigures]) -> Iterator[str]:
    """A judge's weakness in one language would pass for the model's."""
    key = _headline(card)
    if (overall := getattr(card.panel, key)) is None or len(slices) < 2:
        return
    if unmeasured := [name for name, figures in slices.items() if not figures.n]:
        yield f"No reply has a score where the {kind} is {listed(unmeasured)}, so the figures say nothing about that."
    weak = [
        f"{name} ({coefficient(getattr(figures, key))})"
        for name, figures in slices.items()
        if _has_enough_rows(figures) and figures.intervals.get(key, (1, 1))[1] < overall - _SLICE_SHORTFALL
    ]
    if weak:
        yield f"Agreement ({NAMES[key]}) is clearly lower where the {kind} is {listed(weak)}."


def _has_enough_rows(figures: Figures) -> bool:
    rarer = figures.n if figures.n_yes is None else min(figures.n_yes, figures.n - figures.n_yes)
    return figures.n >= _SLICE_ROWS and rarer >= _SLICE_ROWS_OF_EACH_LABEL


def given_figures(agreement: Agreement) -> dict[str, float]:
    return agreement.model_dump(include={"kappa", "auc", "spearman"}, exclude_none=True)


def coefficient(value: float | None, ci: Interval | None = None) -> str:
    if value is None:
        return "–"
    shown, *bounds = (f"{round(number, 2) + 0:.2f}" for number in (value, *(ci or ())))
    return f"{shown} ({' to '.join(bounds)})" if bounds else shown


def figure(figures: Figures, name: str) -> str:
    return coefficient(getattr(figures, name), figures.intervals.get(name))
