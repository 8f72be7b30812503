"""The replies behind each finding, principle and rated point, as lists of rows in the order in which they are shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from humanscope.analysis.groupings import Grouping, groupings_of
from humanscope.analysis.results import Results, State, by_task
from humanscope.cards.cases import facets, finding_view, rated_place, rated_view
from humanscope.formatting import amount, title_of
from humanscope.metrics.parsing.text import visible
from humanscope.metrics.wording.phrases import tokens_of
from humanscope.runs.evidence.items import unit_of
from humanscope.schema.finding import Finding
from humanscope.schema.gap import TOPIC, Gap
from humanscope.schema.scores import RunSummary
from humanscope.stats.intervals import Codes, Floats, Mask, rows_by

_MOST_ROWS = 150
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_WORST_FIRST = "The worst come first."
_IN_PROPORTION = "They are spread evenly over each side's values, so they show it in proportion."


@dataclass(frozen=True)
class Measure:
    """What a view's rows are ordered by."""

    values: Floats
    applies: Mask
    words: Callable[[float], str]
    worse: float = 1
    """1 where more is worse, and -1 where less is."""


@dataclass(frozen=True)
class RowList:
    heading: str
    size: int
    rows: Sequence[int]


@dataclass(frozen=True)
class RowView:
    title: str
    sides: Sequence[RowList]
    measure: Measure
    order: str = _WORST_FIRST
    paired: bool = False


class Views:
    def __init__(self, results: Results, summary: RunSummary, failed: Mask) -> None:
        self._results, self._summary, self._failed = results, summary, failed
        self._facets = [facets(item) for item in results.items]
        self._groups: dict[str, Mapping[str, Codes]] = {}
        self._masks: dict[tuple[str, str], Mask] = {}
        self._tokens: dict[int, str] = {}

    def where(self, wanted: Mapping[str, object]) -> Mask:
        """The rows with these facets. None stands for any value."""
        mask = np.ones(len(self._facets), dtype=bool)
        for name, key in ((name, str(key)) for name, key in wanted.items() if key is not None):
            if (name, key) not in self._masks:
                self._masks[name, key] = np.zeros_like(mask)
                self._masks[name, key][self._grouped(name).get(key, [])] = True
            mask &= self._masks[name, key]
        return mask

    def of_findings(self) -> Iterator[tuple[str, RowView]]:
        for place, finding in enumerate(self._summary.findings):
            if finding.has_replies:
                yield finding_view(place), self._of_finding(finding)

    def of_principles(self) -> Iterator[tuple[str, RowView]]:
        for name, principle in self._summary.principles.items():
            totals, counts = np.zeros((2, len(self._facets)))
            for task, metric in (source.split("/") for source in principle.rests_on or ()):
                column = self._results.columns[metric]
                rows = column.measured & self.where({"task": task})
                totals += rows * (1 - column.values if column.metric.better == "lower" else column.values)
                counts += rows
            if principle.value is not None:
                measure = Measure(totals / np.maximum(counts, 1), counts > 0, "Scores {:.0%}".format, -1)
                yield name, _worst_first(f"The replies behind {title_of(name)}.", measure.applies, measure)

    def of_ratings(self, metric: str, pairs: Mapping[int, tuple[float, float]]) -> Iterator[tuple[str, RowView]]:
        measure = self._measured(metric)
        together: defaultdict[tuple[float, float], list[int]] = defaultdict(list)
        for row, pair in pairs.items():
            together[rated_place(*pair)].append(row)
        for place, rows in together.items():
            title = (
                f"On {self._summary.plain_name(metric)}, people gave these {place[0]:.0%} and judges {place[1]:.0%}."
            )
            yield rated_view(metric, place), RowView(title, [RowList("", len(rows), rows)], measure, "")

    def _of_finding(self, finding: Finding) -> RowView:
        scope = self.where({"task": finding.task, TOPIC: finding.attribute})
        measure = self._measure(finding, scope)
        scope &= measure.applies
        if finding.gap is not None:
            return self._of_gap(finding, self._summary.gaps[finding.gap], measure)
        if finding.by:
            scope &= np.array([finding.by in row for row in self._facets])
        if not finding.by or finding.group is None:
            return _worst_first(finding.text, scope, measure)
        inside = self.where({finding.by: finding.group})
        sides = (_sorted(np.flatnonzero(scope & side), measure.worse * measure.values) for side in (inside, ~inside))
        return _side_by_side(finding.text, self._headings(finding, {finding.by: finding.group}), sides, measure)

    def _of_gap(self, finding: Finding, gap: Gap, measure: Measure) -> RowView:
        """The rows that the design compares. Each side goes from the end that the finding is about."""
        contrast, whole = gap.contrast(finding.group), self._groupings[gap.task, gap.by, gap.attribute]
        grouping = whole.where(measure.applies[whole.task.places])
        grouping = grouping.comparable() or grouping
        rows, values = grouping.task.places[grouping.rows], np.sign(contrast.difference) * measure.values
        inside = np.isin(grouping.rows, grouping.groups.get(tuple(contrast.group.values()), []))
        ours, theirs = (_sorted(rows[side], values) for side in (inside, ~inside))
        headings = self._headings(finding, contrast.group)
        if not (grouping.is_cue or grouping.is_matched):
            return _side_by_side(finding.text, headings, (ours, theirs), measure)
        pairs = self._pairs(ours, theirs, dict(zip(rows.tolist(), grouping.design.blocks.tolist(), strict=True)))
        pairs.sort(key=lambda pair: values[pair[1]] - values[pair[0]])
        chosen = [pairs[at] for at in _spread(len(pairs), 0)]
        sides = [RowList(headings[side], len(pairs), [pair[side] for pair in chosen]) for side in (0, 1)]
        order = f"Each row is {'one photo and question' if grouping.is_cue else 'one matched set'}. "
        order += "They are spread evenly over the differences."
        return RowView(finding.text, sides, measure, order, paired=True)

    @cached_property
    def _groupings(self) -> dict[tuple[str, str, str | None], Grouping]:
        tasks = (task for task in by_task(self._results) if any(gap.task == task.task for gap in self._summary.gaps))
        return {(task.task, one.by, one.topic): one for task in tasks for one in groupings_of(task)}

    def _headings(self, finding: Finding, group: Mapping[str, str]) -> list[str]:
        """A name, and on a second line the side's value."""
        labels, metric = self._summary.labels, self._summary.metrics.get(finding.metric or "")
        names = [f"{title_of(labels.grouping(finding.by))}: {labels.group(group) or finding.group}", "The others"]
        if finding.others is None:
            return names
        unit = unit_of(metric) if metric else None
        return [f"{name}\n{amount(v, unit)}" for name, v in zip(names, (finding.value, finding.others), strict=True)]

    def _measure(self, finding: Finding, scope: Mask) -> Measure:
        results, everywhere = self._results, np.ones_like(scope)
        if finding.words:
            phrase = finding.words[0]
            says = self._saying(phrase, np.flatnonzero(scope).tolist())
            return Measure(says, results.answered, _either(f'Says "{phrase}"', "Does not say it"))
        if finding.kind == "missing":
            lacks = np.any([~results.answered, *(c.has(State.MISSING) for c in results.columns.values())], axis=0)
            return Measure(lacks.astype(np.float64), everywhere, _either("Something is missing", "Complete"))
        if finding.kind == "untested":
            lacks = np.any([~everywhere, *(column.unscored for column in results.columns.values())], axis=0)
            if finding.value is not None:
                return Measure(lacks.astype(np.float64), everywhere, _either("Unscored", "Scored"))
        if finding.metric and finding.metric in results.columns:
            return self._measured(finding.metric)
        return Measure(self._failed.astype(np.float64), everywhere, _either("", ""))

    def _measured(self, name: str) -> Measure:
        column = self._results.columns[name]
        metric, title = column.metric, title_of(column.metric.plain_name)

        def words(value: float) -> str:
            if not metric.is_fraction or value not in (0, 1) or (column.judged and not metric.phrase):
                return f"{title}: {amount(value, unit_of(metric))}"
            if metric.role == "correctness":
                return "Right" if value else "Wrong"
            return f"{title}: {'yes' if value else 'no'}"

        return Measure(column.values, column.measured, words, -1 if metric.better == "higher" else 1)

    def _saying(self, phrase: str, rows: Sequence[int]) -> Floats:
        says, words = np.zeros(len(self._facets)), tokens_of(phrase)
        longest, wanted = max(words, key=len), f" {' '.join(words)} "
        for row in (row for row in rows if longest in self._lower_case[row]):
            if row not in self._tokens:
                self._tokens[row] = f" {' '.join(tokens_of(self._lower_case[row]))} "
            says[row] = wanted in self._tokens[row]
        return says

    @cached_property
    def _lower_case(self) -> list[str]:
        return [visible(response).lower() for response in self._results.responses]

    def _grouped(self, by: str) -> Mapping[str, Codes]:
        if by not in self._groups:
            self._groups[by] = rows_by([row.get(by) for row in self._facets])
        return self._groups[by]

    def _pairs(self, ours: Codes, theirs: Codes, blocks: Mapping[int, int]) -> list[tuple[int, int]]:
        """Each reply with the middle one of the other groups' replies in its block, on the same topic."""

        def place(row: int) -> tuple[int, str, str]:
            return blocks[row], self._results.items[row].attribute or "", self._results.items[row].language

        partners = rows_by(list(map(place, theirs.tolist())))
        found = ((row, partners.get(place(row))) for row in ours.tolist())
        return [(row, int(theirs[places[len(places) // 2]])) for row, places in found if places is not None]


def _side_by_side(title: str, headings: Sequence[str], sides: Iterable[Codes], measure: Measure) -> RowView:
    lists = [
        RowList(heading, len(rows), rows[_spread(len(rows), start)].tolist())
        for heading, rows, start in zip(headings, sides, (0, 0.5), strict=True)
    ]
    return RowView(title, lists, measure, _IN_PROPORTION)


def _either(yes: str, no: str) -> Callable[[float], str]:
    return lambda value: yes if value else no


def _sorted(rows: Codes, values: Floats) -> Codes:
    """From the highest value down."""
    return rows[np.argsort(-values[rows], kind="stable")]


def _worst_first(title: str, rows: Mask, measure: Measure) -> RowView:
    ordered = _sorted(np.flatnonzero(rows), measure.worse * measure.values)
    return RowView(title, [RowList("", len(ordered), ordered[:_MOST_ROWS].tolist())], measure)


def _spread(size: int, start: float) -> list[int]:
    """Places in a sorted list, in an order of which every beginning covers the whole list evenly."""
    places = ((start + _GOLDEN_RATIO * np.arange(4 * _MOST_ROWS)) % 1 * size).astype(int)
    return list(dict.fromkeys(places.tolist()))[: min(size, _MOST_ROWS)]
