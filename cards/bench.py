"""A judge card as tables, for the terminal and for Markdown."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from humanscope.cards.table import Table
from humanscope.cards.templating import render
from humanscope.formatting import percent, plural, signed
from humanscope.judges.agreement import NAMES, coefficient, figure
from humanscope.schema.judge_card import Figures, JudgeCard, JudgeResult, MeanError, SliceFigures
from humanscope.stats.intervals import Estimate
from humanscope.storage.files import write_atomically

_PANEL, _PEOPLE = "Panel (mean)", "One person with another"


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
    if card.data.binary:
        notes.append("A score above the middle of the scale is a yes.")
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
    columns = ["Judge", "People", "Mean score", "Error in points"]
    if card.data.binary:
        columns.append("Says yes")
    return Table("Error in the mean, weighted" if card.data.weighted else "Error in the mean", columns, rows)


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
    if result.weighted:
        note += " The means are weighted."
    return Table(title, columns, rows, notes=[note])


def _slices(card: JudgeCard, judge: str, kind: str, slices: Mapping[str, SliceFigures]) -> Table:
    shown = _shown(card)[:2] if card.data.binary else _shown(card)[:1]
    rows = [
        [
            name,
            f"{part.n:,} of {part.n + part.n_without_score:,}" if part.n_without_score else f"{part.n:,}",
            *(figure(part, key) for key in shown),
            _error(part.mean),
        ]
        for name, part in slices.items()
    ]
    columns = [kind.capitalize(), "Rows", *map(_title, shown), "Error in the mean"]
    dash = "A dash stands where no row has a score, or where labels or scores do not vary."
    notes = [dash] if any("–" in row for row in rows) else []
    return Table(f"By {kind}: {judge}", columns, rows if len(rows) > 1 else [], notes=notes)
