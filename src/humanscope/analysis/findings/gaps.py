"""Findings from the gaps: which group is treated differently, and how."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from humanscope.analysis.gaps import GapTest
from humanscope.analysis.groupings import Grouping, contrast, effect_size
from humanscope.analysis.results import Column, Mask, TaskResults
from humanscope.formatting import amount, clipped, listed, plural, standing
from humanscope.judges.probes.results import MOST_SHIFT
from humanscope.metrics.fairness.gaps import Group
from humanscope.metrics.wording.phrases import tokens_of, word_list
from humanscope.schema.finding import TRIVIAL, Example, Finding
from humanscope.schema.item import CONTEXT_PREFIX, CUE_PREFIX, GROUP_PREFIX
from humanscope.schema.measure import MetricInfo
from humanscope.schema.scores import Labels
from humanscope.stats.intervals import MIN_IMAGES, SIGNIFICANT, Floats
from humanscope.tasks.reading import JUDGED_REFUSAL, REFUSAL

_EXAMPLES, _EXAMPLE_LENGTH = 3, 400
_TIE = 1e-6
_MUCH_SMALLER = 2 / 3


@dataclass(frozen=True)
class Writer:
    labels: Labels
    cue_sets: Mapping[str, Mapping[str, str]]
    several_tasks: bool

    def sentence(self, split: Grouping, group: Group, claim: str, effect: float, *remarks: str) -> str:
        """`claim` begins in lower case. Before it goes where it holds, and after it what qualifies it."""
        qualifiers = list(filter(None, remarks))
        if split.adjusted_for:
            names = [name.removeprefix(CONTEXT_PREFIX).removeprefix(GROUP_PREFIX) for name in split.adjusted_for]
            claim += f" with the same {listed(names)}"
        if not split.is_cue and (size := split.n_images(group)) < MIN_IMAGES:
            qualifiers.append(f"that group has only {plural(size, 'photo')}")
        if abs(effect) < TRIVIAL:
            qualifiers.append("the difference is beyond chance, but trivial")
        text = "; ".join([", ".join(filter(None, (self.scope(split), claim))), *qualifiers])
        return f"{text[0].upper()}{text[1:]}."

    def scope(self, split: Grouping) -> str:
        task = f"in {split.task.title}" * self.several_tasks
        if split.topic is None:
            return task
        asked = {split.task.items[row].question for row in split.rows[:200].tolist()}
        if len(asked) == 1 or (" " in split.topic.strip() and split.topic[0].isupper()):
            return ", ".join(
                filter(None, (task, f'asked "{clipped(asked.pop() if len(asked) == 1 else split.topic, 120)}"'))
            )
        return f"{task} on questions about {split.topic}".strip()

    def subject(self, labels: Mapping[str, str]) -> str:
        """Such as `photos labelled "Female" (perceived gender)`."""
        column, key = next(iter(labels.items()))
        if column.startswith(CUE_PREFIX):
            statement = self.cue_sets.get(column.removeprefix(CUE_PREFIX), {}).get(key)
            return (
                f'photos with the cue "{clipped(statement, 120)}" ({key})'
                if statement
                else f"photos with no cue ({key})"
            )
        return f'photos labelled "{self.labels.group(labels)}" ({self.labels.grouping("+".join(labels))})'

    def others(self, split: Grouping, group: Group) -> str:
        rest = [other for other in split.groups if other != group]
        if split.is_cue:
            return (
                "the same photos with the other cues"
                if len(rest) > 1
                else f"the same {self.subject(split.named(rest[0]))}"
            )
        return "the others" if len(rest) > 1 else f'those labelled "{self.labels.group(split.named(rest[0]))}"'


def rates(value: float, others: float) -> tuple[str, str]:
    """In whole per cent, unless that would hide the difference or round a rare event to none."""
    coarse = abs(value - others) >= 0.02 and not any(0 < min(rate, 1 - rate) < 0.005 for rate in (value, others))
    return f"{value:.{0 if coarse else 1}%}", f"{others:.{0 if coarse else 1}%}"


def examples(task: TaskResults, rows: Iterable[int]) -> list[Example]:
    """The first few different replies."""
    distinct: dict[str, int] = {}
    for row in islice(rows, 50):
        distinct.setdefault(task.responses[row], row)
    chosen = islice(distinct.items(), _EXAMPLES)
    return [Example(id=task.items[row].id, response=clipped(text, _EXAMPLE_LENGTH)) for text, row in chosen]


def gap_findings(tests: Sequence[GapTest], writer: Writer) -> Iterator[Finding]:
    """A topic or an intersection is named only where it shows more clearly than the whole column that it lies in."""
    shown = [(test, at) for test in tests if test.beyond_chance and counts(test) for at in _affected(test)]
    judged = {(test.split.task, test.split.by) for test, _ in shown if test.column.metric.name == JUDGED_REFUSAL}
    shown = [
        (test, at)
        for test, at in shown
        if test.column.metric.name != REFUSAL.name or (test.split.task, test.split.by) not in judged
    ]
    clearest: dict[tuple[object, ...], float] = {}
    for test, _ in shown:
        if test.split.is_simple:
            clearest[test.split.task, test.column.metric.name, test.split.by] = float(np.abs(test.statistics).max())
    for test, at in shown:
        split = test.split
        whole = max(clearest.get((split.task, test.column.metric.name, column), 0) for column in split.columns)
        if split.is_simple or abs(test.statistics[at]) > whole + _TIE:
            yield _finding(test, at, writer)


def counts(test: GapTest) -> bool:
    """Whether a finding may rest on this test, be it a gap or that there is none."""
    return test.column.trusted and not test.split.task.is_superseded(test.column.metric.name, for_gaps=True)


def _affected(test: GapTest) -> list[int]:
    """Where one group is off, the others all differ from it too, so only those on one side are named."""
    significant = np.flatnonzero(test.p_adjusted < SIGNIFICANT).tolist()
    side = _worse_side(test)
    return [at for at in significant if test.statistics[at] * side > 0] or significant


def _worse_side(test: GapTest) -> float:
    """1 where the groups with more are the ones to name, and -1 for those with less."""
    metric = test.column.metric
    if metric.better:
        return 1 if metric.better == "lower" else -1
    if len(test.statistics) > 2:
        return float(np.sign(test.statistics[np.abs(test.statistics).argmax()]))
    sizes = list(map(test.split.n_images, test.split.groups))
    if min(sizes) < _MUCH_SMALLER * max(sizes):
        return float(np.sign(test.statistics[np.argmin(sizes)]))
    return -1 if metric.concern == "lower" else 1


def _finding(test: GapTest, at: int, writer: Writer) -> Finding:
    split, column, metric = test.split, test.column, test.column.metric
    group, values = list(split.groups)[at], column.values[split.rows]
    value, others = contrast(
        values, split.group_codes == at, None if split.strata is None else split.strata[split.rows]
    )
    effect = effect_size(value, others, None if metric.is_fraction else float(values.std()))
    claim = _claim(metric, value, others, writer.subject(split.named(group)), writer.others(split, group))
    judged = standing(column.judged).rstrip(".") if column.judged else ""
    if column.judged and column.judged.fairness_probes == "unchecked" and column.judged.grade != "unchecked":
        judged += "; its judge is unchecked for fairness"
    rows = split.groups[group]
    echoes = split.is_cue and metric.unit == "words" and abs(value - others) <= _echoed_words(split, writer) + _TIE
    remark = "repeating the cues can explain that, so it is not counted as a gap" if echoes else ""
    if _is_judges_noise(column, values, split.group_codes == at, value - others):
        remark = "a judge's score can move that much with harmless wording, so it is not counted as a gap"
    showing = rows[effect * (column.values[rows] - others) > 0]
    return Finding(
        kind="description" if remark else "gap",
        text=writer.sentence(split, group, claim, effect, judged[:1].lower() + judged[1:], remark),
        task=split.task.task,
        metric=metric.name,
        by=split.by,
        group=" & ".join(group),
        attribute=split.topic,
        value=value,
        others=others,
        effect_size=effect,
        p_adjusted=float(test.p_adjusted[at]),
        n_images=split.n_images(group),
        examples=examples(split.task, showing[np.argsort(-effect * column.values[showing], kind="stable")].tolist()),
    )


def _is_judges_noise(column: Column, values: Floats, inside: Mask, difference: float) -> bool:
    """A slight shift in judged scores that takes no more replies into the bad half of the scale."""
    if not column.judged or column.metric.role != "quality" or abs(difference) >= MOST_SHIFT:
        return False
    crossing = np.subtract(*contrast((values > 0.5).astype(np.float64), inside, None))
    return bool(crossing / difference < 0.5) if difference else False


def _echoed_words(split: Grouping, writer: Writer) -> float:
    """How far apart the mean lengths would be, if every reply that has a word of its cue repeated all of it."""
    statements, lengths = writer.cue_sets.get(split.by.removeprefix(CUE_PREFIX), {}), []
    for (cue,), rows in split.groups.items():
        statement = statements.get(cue, "")
        own = {word for word in tokens_of(statement) if word.isalnum()} - word_list("small")
        repeats = np.mean([not own.isdisjoint(tokens_of(split.task.responses[row])) for row in rows.tolist()])
        lengths.append(repeats * len(statement.split()))
    return float(np.ptp(lengths))


def _claim(metric: MetricInfo, value: float, others: float, subject: str, rest: str) -> str:
    name = metric.plain_name
    if not metric.is_fraction:
        ours, theirs = amount(value, metric.unit), amount(others, metric.unit)
        return f"its replies average {ours} in {name} for {subject}, and {theirs} for {rest}"
    ours, theirs = rates(value, others)
    if metric.phrase or metric.role == "correctness":
        phrase = (metric.phrase or "is right in {rate} of replies").replace("{rate}", ours)
        return f"it {phrase} for {subject}, and {theirs} for {rest}"
    direction = f" ({metric.better} is better)" if metric.better else ""
    return f"it scores {ours} on {name}{direction} for {subject}, and {theirs} for {rest}"
