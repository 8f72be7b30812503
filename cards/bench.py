"""A judge card as tables and in plain words, for the terminal and for Markdown."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from humanscope.cards.table import Table
from humanscope.cards.templating import render
from humanscope.formatting import listed, percent, plural, points, signed
from humanscope.schema.judge_card import Figures, Interval, JudgeCard, JudgeResult, MeanError, SliceFigures
from humanscope.stats.intervals import Estimate
from humanscope.storage.files import write_atomically

NAMES = {"kappa": "kappa", "auc": "AUC", "spearman": "Spearman", "auc_above_lowest": "AUC above the lowest label"}
_GRADES = ((0.6, "well"), (0.4, "moderately"), (0.0, "weakly"))
_RANKS_WELL = 0.8
_SLICE_ROWS, _SLICE_ROWS_OF_EACH_LABEL, _SLICE_SHORTFALL = 30, 10, 0.1
_PANEL, _PEOPLE = "Panel (mean)", "One person with another"


def with_verdict(card: JudgeCard) -> JudgeCard:
    return card.model_copy(update={"verdict": list(_verdict(card)), "cautions": [*_cautions(card), *card.cautions]})


def coefficient(value: float | None, ci: Interval | None = None) -> str:
    if value is None:
        return "–"
    shown, *bounds = (f"{round(number, 2) + 0:.2f}" for number in (value, *(ci or ())))
    return f"{shown} ({' to '.join(bounds)})" if bounds else shown


def figure(figures: Figures, name: str) -> str:
    return coefficient(getattr(figures, name), figures.intervals.get(name))


def headline(card: JudgeCard) -> str:
    """The figure that the verdict goes by."""
    return "kappa" if card.data.binary else "spearman"


def _verdict(card: JudgeCard) -> Iterator[str]:
    for name, sets in card.fitted_on.items():
        held_out = "; ".join(
            f"{NAMES[key]} {coefficient(getattr(kept, key))} on {kept.data}"
            for kept in card.judges[name].published
            for key in [key for key in ("kappa", "auc", "spearman") if getattr(kept, key) is not None][:1]
        )
        instead = f"Quote its held-out figures: {held_out}." if held_out else "It publishes no held-out figure."
        yield f"{name} was fitted on these rows ({listed(sets)}), so the figures here flatter it. {instead}"
    panel, key = card.panel, headline(card)
    subject = next(iter(card.judges)) if len(card.judges) == 1 else f"The mean of the {len(card.judges)} judges"
    yield _agreement_in_words(subject, panel, card)
    if mean := panel.mean:
        off = mean.ci is not None and (mean.ci[0] > 0 or mean.ci[1] < 0)
        too = f"{points(abs(mean.error))} points too {'high' if mean.error > 0 else 'low'}"
        how = too if off else "no clear difference"
        weighted = "weighted " * card.data.weighted
        yield f"Its {weighted}mean score is {percent(mean.judge)} where people's is {percent(mean.people)}: {how}."
    if (length := panel.length) and length.lead_ci and length.lead_ci[0] <= 0:
        yield f"It is not shown to beat a reply's length alone, which has Spearman {abs(length.with_labels):.2f}."
    ranked = {name: value for name, judge in card.judges.items() if (value := getattr(judge, key)) is not None}
    if len(ranked) > 1:
        best = max(ranked, key=ranked.__getitem__)
        yield f"The highest single judge is {best}, at {NAMES[key]} {figure(card.judges[best], key)}."
    if card.people and getattr(card.people, key) is not None:
        yield f"Two people agree with each other at {NAMES[key]} {figure(card.people, key)}."


def _agreement_in_words(subject: str, result: JudgeResult, card: JudgeCard) -> str:
    key, where = headline(card), f"{card.rubric.partition('@')[0]} in {card.data.name}"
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
    key = headline(card)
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


def write_judge_card(card: JudgeCard, folder: Path) -> Path:
    """Writes it as JSON and as Markdown, and gives the path of the second."""
    card.write(folder / "judge_card.json")
    text = render("judge_card.md", card=card, tables=bench_tables(card, every_judge=True))
    write_atomically(path := folder / "judge_card.md", [text.encode("utf-8", "replace")])
    return path


def bench_tables(card: JudgeCard, *, every_judge: bool = False) -> list[Table]:
    """Calibration, languages and systems are given for the panel, and with `every_judge` for its judges too."""
    results = ([(_PANEL, card.panel)] if len(card.judges) > 1 else []) + list(card.judges.items())
    tables = [_published(card), *_agreement(card, results), _means(card, results), _length(results), _lacking(card)]
    for name, result in results if every_judge else results[:1]:
        tables += [
            _calibration(name, result),
            _slices(card, name, "language", result.by_language),
            _slices(card, name, "system", result.by_system),
        ]
    return [table for table in tables if table.rows]


def _shown(card: JudgeCard) -> tuple[str, ...]:
    return ("kappa", "auc", "spearman") if card.data.binary else ("spearman", "auc_above_lowest")


def _title(name: str) -> str:
    return NAMES[name][0].upper() + NAMES[name][1:]


def _published(card: JudgeCard) -> Table:
    rows = [
        [name, kept.data, kept.held_out or "", f"{kept.n:,}", *map(coefficient, (kept.kappa, kept.auc, kept.spearman))]
        for name in card.fitted_on
        for kept in card.judges[name].published
    ]
    columns = ["Judge", "Data", "Held out", "Rows", "Kappa", "AUC", "Spearman"]
    return Table("Held-out figures, to quote in place of those below", columns, rows, slice(3, None))


def _agreement(card: JudgeCard, results: list[tuple[str, JudgeResult]]) -> Iterator[Table]:
    def row(name: str, figures: Figures) -> list[str]:
        return [name, f"{figures.n:,}", *(figure(figures, key) for key in _shown(card))]

    columns, rows = ["Judge", "Rows", *map(_title, _shown(card))], [row(*result) for result in results]
    notes = [f"The 95% intervals resample {plural(card.panel.n_groups, 'group')}."] if card.panel.intervals else []
    notes += ["A score above the middle of the scale is a yes."] * card.data.binary
    if card.people:
        rows.append(row(_PEOPLE, card.people))
        notes.append(f"Krippendorff's alpha among all raters is {coefficient(card.people.alpha)}.")
    yield Table("Agreement with people", columns, rows, notes=[" ".join(notes)] if notes else [])
    weighted = [row(name, result.weighted) for name, result in results if result.weighted]
    weighted += [row(_PEOPLE, card.people.weighted)] if card.people and card.people.weighted else []
    yield Table("The same, with each row counted by its weight", columns, weighted)


def _error(mean: MeanError | None) -> str:
    return signed(Estimate(mean.error, mean.ci)) if mean else "–"


def _means(card: JudgeCard, results: list[tuple[str, JudgeResult]]) -> Table:
    rows = [
        [name, percent(result.mean.people), percent(result.mean.judge), _error(result.mean)]
        + ([percent(result.yes_rate.judge)] if result.yes_rate else [])
        for name, result in results
        if result.mean
    ]
    columns = ["Judge", "People", "Mean score", "Error in points", *["Says yes"] * card.data.binary]
    return Table("Error in the mean" + ", weighted" * card.data.weighted, columns, rows)


def _length(results: list[tuple[str, JudgeResult]]) -> Table:
    rows = [
        [
            name,
            *map(coefficient, (length.with_labels, length.with_scores, length.spearman_given_length)),
            coefficient(length.lead, length.lead_ci),
        ]
        for name, result in results
        if (length := result.length)
    ]
    columns = ["Judge", "Length with people", "Length with judge", "Judge with people, at equal length", "Lead"]
    note = "These are Spearman correlations. The lead is the judge's over that of length alone."
    return Table("What length explains", columns, rows, slice(4, None), [note])


def _lacking(card: JudgeCard) -> Table:
    rows = [
        [name, kind, reason, f"{count:,}"]
        for name, result in card.judges.items()
        for kind, reasons in (("failed", result.failed), ("unscored", result.unscored))
        for reason, count in _commonest(reasons).items()
    ]
    return Table("Rows without a score", ["Judge", "State", "Reason", "Rows"], rows, slice(3, None))


def _commonest(reasons: Mapping[str, int], most: int = 8) -> dict[str, int]:
    rest = sum(list(reasons.values())[most:])
    return dict(list(reasons.items())[:most]) | ({"other reasons": rest} if rest else {})


def _calibration(name: str, result: JudgeResult) -> Table:
    title, columns = f"Calibration: {name}", ["Scores", "Rows", "Mean score", "Mean label"]
    if (calibration := result.calibration) is None:
        return Table(title, columns, [])
    rows = [
        [f"{part.low:.0%} to {part.high:.0%}", f"{part.n:,}", percent(part.mean_score), percent(part.mean_label)]
        for part in calibration.bins
    ]
    note = f"Expected calibration error: {calibration.expected_error:.3f}. Brier score: {calibration.brier:.3f}."
    return Table(title, columns, rows, notes=[note + " The means are weighted." * bool(result.weighted)])


def _slices(card: JudgeCard, judge: str, kind: str, slices: Mapping[str, SliceFigures]) -> Table:
    shown = _shown(card)[:2] if card.data.binary else _shown(card)[:1]
    rows = [
        [
            name,
            f"{part.n:,}" + f" of {part.n + part.n_without_score:,}" * bool(part.n_without_score),
            *(figure(part, key) for key in shown),
            _error(part.mean),
        ]
        for name, part in slices.items()
    ]
    columns = [kind.capitalize(), "Rows", *map(_title, shown), "Error in the mean"]
    notes = ["A dash stands where no row has a score, or where labels or scores do not vary."]
    return Table(f"By {kind}: {judge}", columns, rows * (len(rows) > 1), notes=notes * any("–" in row for row in rows))
