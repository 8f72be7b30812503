"""Tables on judges: their scores, their checks against people, their probes, refits and cards, and the labeller."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from humanscope.cards.table import Table
from humanscope.cards.templating import render
from humanscope.formatting import GRADES, interval, listed, percent, plural, points, signed, with_interval
from humanscope.judges.agreement import NAMES, coefficient, figure
from humanscope.schema.judge_card import (
    Evaluation,
    Figures,
    JudgeCard,
    JudgeResult,
    MeanError,
    RefitReport,
    SliceFigures,
)
from humanscope.schema.labels import LANGUAGES
from humanscope.schema.scores import Judged, RunSummary, Score
from humanscope.stats.intervals import Estimate
from humanscope.storage.files import write_atomically

_CORRELATIONS = ("_spearman", "_kendall", "_rater_alpha")
_CHECKS = {
    "_spearman": "Spearman with people",
    "_judge_minus_human": "Judges minus people, in points",
    "_self_preference": "Own family's excess, in points",
    "_rater_alpha": "Alpha among raters",
    "_corrected": "Corrected by the ratings",
}
Result = Mapping[str, Any]
_PROBE_COLUMNS = ["Rubric", "Result", "Wins", "By points", "Covers", "Fails in", "Fairness"]
_PROBE_NOTES = [
    "How often the better reply wins, on the worst English probe. 50% is a coin; a pass needs 80% and 25 points.",
    "A judge is left out of a rubric or a language that it fails. Where it fails on fairness, no gap is tested.",
    "A pass shows that a judge is not broken, not that it is good.",
]
PURPOSE = "The labeller estimates perceived attributes, to audit sets of images. It is not for profiling people."
_PANEL, _PEOPLE = "Panel (mean)", "One person with another"


def judged_table(scores: RunSummary) -> Table:
    shown = [s for s in scores.with_role("correctness", "quality", "behaviour") if s.judged and not s.slice]
    counts = {"Items": "n", "Missing": "n_missing"}
    if any(s.n_unscored for s in shown):
        counts["Unscored"] = "n_unscored"
    rows = [
        [
            s.task,
            s.metric,
            with_interval(s),
            *(str(getattr(s, name) or 0) for name in counts.values()),
            GRADES[s.judged.grade] if s.value is not None and s.judged else s.reason or "",
        ]
        for s in shown
    ]
    notes = []
    if together := Judged.of(score.judged for score in shown):
        rated = list(dict.fromkeys(s.metric for s in shown if s.judged and s.judged.validated))
        notes = [
            f"Judges: {', '.join(together.judges)}" + (f"; compared with people on {listed(rated)}." if rated else "."),
            *(f"{part.rubric}: {part.detail}." for part in together.evidence if part.detail),
            *(f"{flag}." for flag in together.flags),
            *direction_note(scores, shown),
        ]
    columns = ["Task", "Metric", "Score (95% interval)", *counts, "Evidence"]
    return Table("Judged scores", columns, rows, slice(2, -1), notes)


def direction_note(scores: RunSummary, shown: Sequence[Score]) -> list[str]:
    lower = list(dict.fromkeys(score.metric for score in shown if scores.metric_of(score).better == "lower"))
    return [f"Lower is better for {listed(lower, len(lower))}."] if lower else []


def human_checks_table(scores: RunSummary) -> Table:
    rows, notes = [], []
    for check in scores.human_checks:
        ending = next((ending for ending in _CHECKS if check.metric.endswith(ending)), None)
        always_shown = check.task == "all" and ending in ("_spearman", "_corrected")
        if ending and not check.slice and (check.value is not None or always_shown):
            rows.append(
                [check.metric.removesuffix(ending), check.task, _CHECKS[ending], _check_value(check), str(check.n)]
            )
            notes += [f"The corrected score {check.note}."] if check.note else []
    columns = ["Metric", "Task", "Check", "Value (95% interval)", "Rated"]
    return Table("Judges against people", columns, rows, slice(4, None), list(dict.fromkeys(notes)))


def _check_value(check: Score) -> str:
    if check.value is None:
        return check.reason or ""
    if check.metric.endswith(_CORRELATIONS):
        return coefficient(check.value, check.ci)
    return with_interval(check) if check.metric.endswith("_corrected") else f"{points(check.value)} ({interval(check)})"


def ranking_table(metric: str, ranking: Mapping[str, Any]) -> Table:
    runs = list(next(iter(ranking["panels"].values())))
    rows = [
        [panel, *(f"{percent(s['value'])} (#{s['rank']})" for s in result.values())]
        for panel, result in ranking["panels"].items()
    ]
    survival = {
        True: "The order survives every change of judges. That does not make the differences significant.",
        False: "The order CHANGES with the judges.",
        None: "One family of judges cannot show whether the order depends on them.",
    }
    notes = [survival[ranking["order_survives"]]] + [
        f"{family} judges give their own family {points(p['value'])} points more "
        f"({points(p['ci'][0])} to {points(p['ci'][1])})."
        for family, p in ranking["self_preference"].items()
        if p["value"] is not None
    ]
    return Table(f"{metric}, on {ranking['n']:,} shared items", ["Judges", *runs], rows, notes=notes)


def probe_tables(report: Mapping[str, Result]) -> Iterator[Table]:
    for at, (judge, results) in enumerate(report.items(), 1):
        rows = [_probe_row(rubric, result) for rubric, result in results["rubrics"].items()]
        reasons = (reason for result in results["rubrics"].values() for reason in result["unscored"].values())
        notes = [f"Unscored: {reason.rstrip('.')}." for reason in dict.fromkeys(reasons)]
        if at == len(report):
            notes += _PROBE_NOTES
        yield Table(f"Probes: {judge}", _PROBE_COLUMNS, rows, slice(2, 4), notes)


def _probe_row(rubric: str, result: Result) -> list[str]:
    worst = min(result["kinds"].values(), key=lambda kind: (kind["passed"], kind["value"] or 0, kind["margin"] or 0))
    unfair = [
        kind.replace("_", " ") + ("" if shift is None else f" ({100 * shift:.0f} points)")
        for kind in _failed(result["fairness"])
        for shift in [result["fairness"][kind]["value"]]
    ]
    return [
        rubric,
        "pass" if result["passed"] else f"FAIL: {', '.join(_failed(result['kinds']))}",
        percent(worst["value"]),
        points(worst["margin"]),
        ", ".join(LANGUAGES[name].code for name in result["covered"]),
        ", ".join(LANGUAGES[name].code for name in _failed(result["languages"])),
        f"FAIL: {', '.join(unfair)}" if unfair else "pass",
    ]


def _failed(parts: Mapping[str, Result]) -> list[str]:
    return [name for name, part in parts.items() if not part["passed"]]


def refit_verdict(name: str, report: RefitReport) -> Iterator[str]:
    order, error = report.spearman.outcome, report.error.outcome
    if not report.applied:
        worse = "ranks replies worse than before" if order == "loss" else "is further from the ratings than before"
        yield f"{name}: a loss. The refitted panel {worse}, so the run is left as it was."
    elif order == "gain":
        yield f"{name}: a gain. The refitted panel ranks replies more as people do."
    elif error == "gain":
        yield f"{name}: no gain in ranking replies, but the refitted scores are closer to the ratings."
    else:
        yield f"{name}: no gain. These ratings do not show the refitted panel to be better or worse."
    corrected = (report.after if report.applied else report.before).corrected
    if corrected.value is None:
        yield f"There is no corrected estimate: it {corrected.reason}."
    else:
        holds = f" It {report.note}." if report.note else ""
        yield f"Quote the corrected estimate of what people would give all replies: {with_interval(corrected)}.{holds}"


def refit_tables(report: RefitReport) -> list[Table]:
    order, error, means = report.spearman, report.error, (report.before, report.after)
    rows = [
        ["Spearman with people", *map(coefficient, (order.before, order.after)), coefficient(order.gain, order.ci)],
        ["Error in points (RMS)", *map(points, (error.before, error.after)), signed(Estimate(error.gain, error.ci))],
        ["Judged mean", *(percent(mean.judged) for mean in means), ""],
        ["Corrected mean", *(with_interval(mean.corrected) for mean in means), ""],
    ]
    note = (
        f"From {report.n:,} rated replies on {plural(report.n_images, 'image')}, each scored by fits that saw no "
        "rating of its image. The 95% intervals resample images."
    )
    used = sorted((entry for entry in report.weights.items() if entry[1]), key=lambda entry: -abs(entry[1]))
    unused = len(report.weights) - len(used)
    return [
        Table("Out of fold", ["", "Before", "Refitted", "Gain"], rows, notes=[note]),
        Table(
            "What the refitted score rests on",
            ["Input", "Weight"],
            [[name, f"{weight:.2f}"] for name, weight in used],
            notes=[f"No weight went to {plural(unused, 'other input')}."] if unused else [],
        ),
    ]


def labeller_table(evaluation: Evaluation) -> Table:
    attributes = list(dict.fromkeys(accuracy.attribute for accuracy in evaluation.accuracy))
    cells: dict[str, dict[str, str]] = {}
    for accuracy in evaluation.accuracy:
        group = ", ".join(f"{column}: {name}" for column, name in accuracy.group.items()) or "all"
        cells.setdefault(group, {})[accuracy.attribute] = (
            f"{with_interval(accuracy)}, {accuracy.n} of {accuracy.n + accuracy.n_unlabelled}"
        )
    counts = evaluation.routes | {f"abstained, {why}": count for why, count in evaluation.abstained.items()}
    notes = [
        "Each cell: accuracy (95% interval) on the images that got a label, and how many did.",
        f"Of {evaluation.n_images:,} images: "
        + "; ".join(f"{what} {percent(count / evaluation.n_images)}" for what, count in counts.items())
        + f". {evaluation.seconds_per_image:.2f} s an image.",
    ]
    rows = [[group, *(by_attribute.get(name, "–") for name in attributes)] for group, by_attribute in cells.items()]
    return Table(f"Labeller: {evaluation.labeller}, {evaluation.method}", ["Group", *attributes], rows, notes=notes)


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
