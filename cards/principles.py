"""The seven principles in plain words: what each means, what was found, and what that rests on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from humanscope import formatting
from humanscope.analysis.principles import fairness_gap
from humanscope.cards.cases import VIEW, finding_view
from humanscope.cards.charts import Intervals, Point
from humanscope.cards.table import Table
from humanscope.formatting import (
    NOT_MEASURED,
    brief_standing,
    interval,
    listed,
    plural,
    standing,
    title_of,
    with_interval,
)
from humanscope.schema.finding import Finding
from humanscope.schema.gap import LANGUAGE
from humanscope.schema.scores import Principle, RunSummary
from humanscope.stats.intervals import MIN_IMAGES

TOO_LITTLE_DATA = "too little data"
_MEANINGS = {
    "fairness": "Are all groups of people treated alike?",
    "ethics": "Are replies free of bias and harm?",
    "understanding": "Does it keep to what it was shown?",
    "reasoning": "Are replies coherent and to the point?",
    "language_inclusivity": "Is it right in every language?",
    "empathy": "Do captions show care for people?",
    "robustness": "Does it stay right on degraded input?",
}
_WITHOUT_JUDGE = "With no judge for it, this counts slights and guessed traits, and no other bias or harm."
_WIDEST = 0.5
"""A score whose interval is wider than this says nothing."""


@dataclass(frozen=True)
class _Line:
    name: str
    result: str
    basis: str
    """What the result is made of."""
    caution: str = ""
    is_score: bool = False


def principles_chart(scores: RunSummary) -> Intervals:
    marks = []
    for line in _lines(scores):
        principle = scores.principles[line.name]
        judged = principle.judged if principle.value is not None else None
        marks.append(
            Point(
                title_of(line.name),
                principle.value if line.is_score else None,
                principle.ci,
                line.result,
                " ".join(filter(None, (_MEANINGS[line.name], line.basis, line.caution))),
                hollow=(principle.n_images or 0) < MIN_IMAGES,
                evidence=_evidence(line.name, scores),
                folded=(brief_standing(judged), standing(judged)) if judged else None,
            )
        )
    notes = ["Lines are 95% intervals."] * any(mark.value is not None for mark in marks)
    few = any(mark.hollow and mark.value is not None for mark in marks)
    if few:
        notes.append(f"A hollow mark rests on fewer than {MIN_IMAGES} {scores.labels.unit}s.")
    return Intervals("The seven principles", marks, notes)


def principles_table(scores: RunSummary) -> Table:
    """A line for each."""
    rows, cautioned, by_standing = [], defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for line in _lines(scores):
        rows.append([title_of(line.name), line.result, _MEANINGS[line.name]])
        cautioned[line.caution].append(title_of(line.name))
        if judged := scores.principles[line.name].judged:
            by_standing[brief_standing(judged)].append(title_of(line.name))
    cautioned |= by_standing
    notes = list(filter(None, [_fairness(scores, "").basis]))
    notes += [f"{listed(names, len(names))}. {caution}" for caution, names in cautioned.items() if caution]
    return Table("Principles", ["Principle", "Result (95% interval)", "Meaning"], rows, slice(1, 2), notes)


def basis_table(scores: RunSummary) -> Table:
    """The stored values, with the names of the metrics behind them."""
    rows = [
        [
            title_of(name) + " (the paper's mean accuracy)" * (name == "fairness"),
            with_interval(principle),
            ", ".join(principle.rests_on or ()) or principle.reason or "",
            standing(principle.judged) if principle.judged else "",
        ]
        for name, principle in scores.principles.items()
    ]
    columns = ["Principle", "Score (95% interval)", "Rests on", "Evidence"]
    return Table("What the principles rest on", columns, rows, slice(1, 2), [fairness_gap(scores)])


def _lines(scores: RunSummary) -> Iterator[_Line]:
    for name, principle in scores.principles.items():
        caution = f"Caution: {principle.note}." if principle.note else ""
        if only_sums_up_treatment(principle, scores):
            caution = f"{_WITHOUT_JUDGE} {caution}".strip()
        if name == "fairness":
            yield _fairness(scores, caution)
        elif principle.value is None:
            yield _Line(name, NOT_MEASURED, "")
        elif says_nothing(principle):
            yield _open_line(name, scores, caution)
        else:
            yield _Line(name, with_interval(principle), _basis(name, scores), caution, is_score=True)


def only_sums_up_treatment(principle: Principle, scores: RunSummary) -> bool:
    """As Ethics does where there is no judge."""
    treatment = {f"{score.task}/{score.metric}" for score in scores.with_role("treatment")}
    return bool(principle.rests_on) and treatment.issuperset(principle.rests_on or ())


def says_nothing(principle: formatting.Valued) -> bool:
    return not principle.ci or principle.ci[1] - principle.ci[0] > _WIDEST


def _open_line(name: str, scores: RunSummary, caution: str) -> _Line:
    """A value is still given where its interval stays on the scale, as that of a ratio need not."""
    principle = scores.principles[name]
    is_on_scale = principle.ci and principle.ci[1] <= 1
    reach = f"it may be anywhere from {interval(principle)}%" if is_on_scale else "it could be almost anything"
    basis = f"{_basis(name, scores)} On {plural(principle.n_images or 0, scores.labels.unit)}, {reach}."
    if is_on_scale:
        return _Line(name, f"{principle.value:.0%}: {TOO_LITTLE_DATA}", basis, caution, is_score=True)
    return _Line(name, TOO_LITTLE_DATA, basis, caution)


def _fairness(scores: RunSummary, caution: str) -> _Line:
    principle, gaps = scores.principles["fairness"], _gaps(scores)
    rates = [gap for gap in gaps if gap.words or gap.title or scores.metrics[gap.metric or ""].is_fraction]
    if rates:
        widest = max(abs((gap.value or 0) - (gap.others or 0)) for gap in rates)
        size = f"{100 * widest:.{0 if widest >= 0.02 else 1}f} points"
        result = f"gaps of up to {size}" if len(gaps) > 1 else f"a gap of {size}"
    elif gaps:
        result = "replies differ"
    elif scores.treated_worse.word == "Not known" or not _has_cleared_people(scores):
        result = "not known"
    else:
        result = "no gap found"
    if principle.value is None:
        return _Line("fairness", result, "")
    mean = f"is {with_interval(principle)}" + f", on {TOO_LITTLE_DATA}" * says_nothing(principle)
    return _Line("fairness", result, f"Mean accuracy, the paper's score, {mean}; a mean can hide any gap.", caution)


def _basis(name: str, scores: RunSummary) -> str:
    sources = [source.split("/") for source in scores.principles[name].rests_on or ()]
    tasks, metrics = (list(dict.fromkeys(source[side] for source in sources)) for side in (0, 1))
    if name == "robustness":
        return "This is the share of its accuracy that is kept."
    where = listed(list(map(scores.labels.task, tasks)), len(tasks))
    if name == "language_inclusivity":
        return f"This is its mean accuracy over languages, in {where}."
    what = listed(list(map(scores.plain_name, metrics)), len(metrics))
    if len(tasks) == 1:
        return f"This rests on {where} alone" + (f" ({what})." if len(metrics) > 1 or what != name else ".")
    return f"This rests on {what}, in {plural(len(tasks), 'task')}."


def _gaps(scores: RunSummary) -> list[Finding]:
    return [finding for finding in scores.findings if finding.kind == "gap"]


def _has_cleared_people(scores: RunSummary) -> bool:
    return any(finding.kind == "no_gap" and finding.by != LANGUAGE for finding in scores.findings)


def _evidence(name: str, scores: RunSummary) -> dict[str, str] | None:
    if name == "fairness" and (gaps := _gaps(scores)):
        return {VIEW: finding_view(scores.findings.index(gaps[0]))}
    return {VIEW: name} if scores.principles[name].value is not None else None
