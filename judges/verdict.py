"""What a judge's figures come to: the verdict and the cautions that its card stores."""

from collections.abc import Iterator, Mapping

from humanscope.formatting import listed, percent, plural, points
from humanscope.schema.judge_card import Figures, Interval, JudgeCard, JudgeResult, SliceFigures

NAMES = {"kappa": "kappa", "auc": "AUC", "spearman": "Spearman", "auc_above_lowest": "AUC above the lowest label"}
_GRADES = ((0.6, "well"), (0.4, "moderately"), (0.0, "weakly"))
_RANKS_WELL = 0.8
_SLICE_ROWS, _SLICE_ROWS_OF_EACH_LABEL, _SLICE_SHORTFALL = 30, 10, 0.1


def with_verdict(card: JudgeCard) -> JudgeCard:
    return card.model_copy(update={"verdict": list(_verdict(card)), "cautions": [*_cautions(card), *card.cautions]})


def coefficient(value: float | None, ci: Interval | None = None) -> str:
    if value is None:
        return "–"
    shown, *bounds = (f"{round(number, 2) + 0:.2f}" for number in (value, *(ci or ())))
    return f"{shown} ({' to '.join(bounds)})" if bounds else shown


def figure(figures: Figures, name: str) -> str:
    return coefficient(getattr(figures, name), figures.intervals.get(name))


def _headline(card: JudgeCard) -> str:
    """The figure that the verdict goes by."""
    return "kappa" if card.data.binary else "spearman"


def _verdict(card: JudgeCard) -> Iterator[str]:
    for name, sets in card.fitted_on.items():
        held_out = "; ".join(
            f"{NAMES[key]} {coefficient(value)} on {kept.data}"
            for kept in card.judges[name].published
            for key, value in list(kept.figures.items())[:1]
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
