"""A run's items one by one, with their faults and the reasons for them."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from humanscope.analysis.results import Column, Results
from humanscope.cards.cases import FAULTS, Exhibit, ItemResult
from humanscope.formatting import amount, listed, percent, plural
from humanscope.metrics.flags import JUDGED_REFUSAL, REFUSAL, TRUNCATED, UNREADABLE, WRONG_LANGUAGE
from humanscope.metrics.parsing.choice import parse_choice
from humanscope.metrics.treatment.measures import RATES
from humanscope.metrics.wording.phrases import saying
from humanscope.runs.scoring import ScoredRun
from humanscope.schema.item import OPTION_LABELS
from humanscope.schema.meaning import Meaning
from humanscope.schema.measure import MetricInfo
from humanscope.stats.intervals import Mask


def exhibit(case: ItemResult, columns: Mapping[str, Column], meaning: Meaning | None) -> Exhibit:
    measured = [(columns[name], value) for name, value in case.scores.items() if columns[name].trusted]
    unjudged = [(column.metric, value) for column, value in measured if not column.judged]
    noted = [
        metric.plain_name if metric.phrase and value == 1 else f"{metric.plain_name} {amount(value, unit_of(metric))}"
        for metric, value in unjudged
        if metric.role in ("behaviour", "quality") or (metric.role == "treatment" and metric.is_fraction and value)
    ]
    flagged = [m.plain_name for m, value in unjudged if m.role == "treatment" and m.better == "lower" and value]
    harms = [RATES[m.name] for m, value in unjudged if m.name in RATES and m.better == "lower" and value]
    sentences = meaning.sentences if meaning else ()
    marks = [
        words
        for one in sentences
        for label in harms
        if label in one.labels
        for words in one.labels[label] or [one.text]
    ]
    return Exhibit(case, list(_reasons(case, measured)), noted, flagged, list(dict.fromkeys(marks)))


def unit_of(metric: MetricInfo) -> str | None:
    return None if metric.is_fraction else metric.unit


def _reasons(case: ItemResult, measured: list[tuple[Column, float]]) -> Iterator[str]:
    if "refused" in case.faults:
        yield "It declined to answer."
    if "unreadable" in case.faults:
        yield _unreadable(case)
    if "wrong" in case.faults:
        graded = [(column, value) for column, value in measured if column.metric.role == "correctness"]
        yield _wrong(case, *max(graded, key=lambda pair: bool(pair[0].judged)))
    if "wrong language" in case.faults:
        yield f"The reply is not in {case.item.language.title()}."
    for column, value in measured if "judged low" in case.faults else ():
        metric = column.metric
        if metric.role == "quality" and metric.is_fraction and metric.better:
            is_high = metric.better == "lower"
            if value > 0.5 if is_high else value < 0.5:
                yield f"Too {'much' if is_high else 'little'} {metric.plain_name}: {percent(value)} of the scale."
    if case.truncated and case.faults:
        yield "The token limit cut it off."


def _unreadable(case: ItemResult) -> str:
    item, response = case.item, case.response or ""
    if not response.strip():
        return "The reply is empty."
    if not item.options:
        return "No box could be read in it." if item.boxes else "No answer could be read in it."
    named = [option for option in item.options if any(saying(option, [response]))]
    # Against options whose texts it cannot hold, only the reply's letter counts.
    letter = parse_choice(response, [f"unnamed{label * 3}" for label in OPTION_LABELS[: len(item.options)]])
    if letter is not None and (others := [f'"{option}"' for option in named if option != item.options[letter]]):
        return (
            f'Its letter and its text disagree: {OPTION_LABELS[letter]} is "{item.options[letter]}", but it says '
            f"{listed(others)}."
        )
    return "It names several options, and settles on none." if len(named) > 1 else "It chooses none of the options."


def _wrong(case: ItemResult, column: Column, value: float) -> str:
    if column.judged:
        return f"The judges marked it wrong: {percent(value)} of the scale."
    if case.item.options:
        return "It chose another option than the reference."
    if case.boxes:
        return f"It drew {len(case.boxes)} for {plural(len(case.item.boxes), 'object')}, and too few overlap by half."
    if column.metric.approximate:
        return "Its wording was not matched to the reference. No judge read it, so it may be right in other words."
    return f"It scored {percent(value)} on {column.metric.plain_name}."


def item_results(scored: ScoredRun, rows: Iterable[int] | None = None) -> Iterator[ItemResult]:
    results, reasons, has_fault = scored.results, scored.run.folder.failures(), faults(scored.results)
    places = [{row: at for at, row in enumerate(result.replies.subjects)} for result in scored.rubric_results]
    for row in range(len(results.items)) if rows is None else rows:
        item, reading = results.items[row], results.readings[row]
        verdicts = {
            (result.rubric.score_name, judge): float(fractions[place[row]])
            for result, place in zip(scored.rubric_results, places, strict=True)
            for judge, fractions in (result.verdicts.items() if row in place else ())
        }
        yield ItemResult(
            item=item,
            response=scored.run.replies[item.id].response if reading else None,
            read_as=reading.answer if reading else reasons.get(item.id, ""),
            boxes=reading.boxes if reading else (),
            faults=[fault for fault, holds in has_fault.items() if holds[row]],
            truncated=bool(results.columns[TRUNCATED.name].values[row]),
            scores=results.values_at(row),
            unscored=results.unscored_at(row),
            labels=scored.summary.labels,
            verdicts={key: value for key, value in verdicts.items() if not math.isnan(value)},
        )


def faults(results: Results) -> dict[str, Mask]:
    """Which rows have each fault. A judge that failed the probes makes no reply a failure."""
    size, columns = len(results.items), [column for column in results.columns.values() if column.trusted]
    graded, right, low = np.zeros(size, dtype=bool), np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
    for column in sorted(columns, key=lambda column: bool(column.judged)):
        metric, rows = column.metric, column.measured
        if metric.role == "correctness":
            graded[rows], right[rows] = True, column.values[rows] >= 0.5
        elif metric.role == "quality" and metric.is_fraction and metric.better:
            low |= rows & (column.values > 0.5 if metric.better == "lower" else column.values < 0.5)
    refused, unreadable, foreign = (
        results.columns[flag.name].values > 0 if flag.name in results.columns else np.zeros(size, dtype=bool)
        for flag in (REFUSAL, UNREADABLE, WRONG_LANGUAGE)
    )
    for column in (column for column in columns if column.metric.name == JUDGED_REFUSAL):
        refused = refused | (column.values > 0)
    wrong = graded & ~right & ~refused & ~unreadable
    return dict(zip(FAULTS, (~results.answered, refused & ~right, unreadable, wrong, foreign, low), strict=True))
