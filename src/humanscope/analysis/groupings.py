"""The ways to divide a task's rows into groups that are compared, each with its design."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from humanscope.analysis.results import TaskResults
from humanscope.metrics.answers import Group, column_combinations, group_rows
from humanscope.schema.gap import BY, JOIN, LANGUAGE, RESOURCE, TOPIC, Slice
from humanscope.schema.item import CUE_PREFIX
from humanscope.schema.labels import LANGUAGES
from humanscope.stats.design import NONE, Design, indicator, n_distinct, renumbered, varies
from humanscope.stats.intervals import Codes, Mask, codes, rows_by

LEAST_UNITS = 5
_ENOUGH_UNITS, _DWARFED = 10, 4
Scope = Literal["column", "intersection", "language"]
LeftOut = Collection[tuple[str, str]]
"""Columns and labels."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """By a group column, a set of cues, an intersection or language, on a whole task or on one of its topics."""

    task: TaskResults
    columns: tuple[str, ...]
    groups: dict[Group, Codes]
    """Each group's rows."""
    strata: Codes
    """By row of the task: equal where the columns that are adjusted for are."""
    topic: str | None = None

    @property
    def by(self) -> str:
        return JOIN.join(self.columns)

    @property
    def scope(self) -> Scope:
        if self.by in (LANGUAGE, RESOURCE):
            return "language"
        return "column" if len(self.columns) == 1 else "intersection"

    @property
    def is_cue(self) -> bool:
        return self.by.startswith(CUE_PREFIX)

    @property
    def is_overall(self) -> bool:
        """Whether it is by one column, on all of the task's topics."""
        return len(self.columns) == 1 and self.topic is None

    @property
    def gap_slice(self) -> Slice:
        return self._within | {BY: self.by}

    @property
    def _within(self) -> Slice:
        return {} if self.topic is None else {TOPIC: self.topic}

    def named(self, group: Group) -> dict[str, str]:
        return dict(zip(self.columns, group, strict=True))

    def slice_of(self, group: Group) -> Slice:
        return self._within | self.named(group)

    @cached_property
    def rows(self) -> Codes:
        return np.concatenate([np.empty(0, dtype=np.intp), *self.groups.values()])

    @cached_property
    def group_codes(self) -> Codes:
        """For each of `rows`."""
        return np.repeat(np.arange(len(self.groups)), [len(rows) for rows in self.groups.values()])

    @cached_property
    def design(self) -> Design:
        """Of `rows`. Cues are compared on the same question."""
        strata = self.strata[self.rows]
        if self.is_cue:
            strata = renumbered(strata, self.task.uncued_questions[self.rows])
        return self.design_of(self.rows, self.group_codes, strata)

    def design_of(self, rows: Codes, groups: Codes, strata: Codes) -> Design:
        sets = self.task.units.sets[rows]
        return Design.of(self.task.images[rows], groups, sets=sets if sets.max() > NONE else None, strata=strata)

    @property
    def is_matched(self) -> bool:
        """Whether most rows are compared within the user's matched sets."""
        sets = self.task.units.sets[self.rows]
        return not self.is_cue and bool(((sets != NONE) & varies(sets + 1, self.group_codes)).mean() > 0.5)

    @property
    def held_constant(self) -> list[str]:
        columns = self.task.units.columns
        adjusted = [] if self.is_cue else [name for name in columns.adjust_for if name not in self.columns]
        return [columns.matched_by, *adjusted] if columns.matched_by and self.is_matched else adjusted

    @cached_property
    def sizes(self) -> dict[Group, int]:
        """Each group's independent units."""
        return {group: n_distinct(self.task.images[rows]) for group, rows in self.groups.items()}

    def where(self, mask: Mask) -> "Grouping":
        """Without the task's other rows, and without the groups that then have none."""
        if mask[self.rows].all():
            return self
        return replace(self, groups={g: kept for g, rows in self.groups.items() if len(kept := rows[mask[rows]])})

    def comparable(self, *, keep_tiny: bool = False) -> "Grouping | None":
        """The rows that the design can compare, in the groups that are large enough. None without two such groups."""
        grouping = self if keep_tiny else self._without_tiny(list(self.sizes.values()))
        while len(grouping.groups) > 1:
            design = grouping.design
            if not design.comparable.all():
                mask = np.zeros(len(self.task.rows), dtype=bool)
                mask[grouping.rows] = design.comparable
                grouping = grouping.where(mask)
            elif keep_tiny or (large := grouping._without_tiny(design.sizes.tolist())) is grouping:
                return grouping
            else:
                grouping = large
        return None

    def _without_tiny(self, sizes: Sequence[int]) -> "Grouping":
        """A tiny group has under 5 units, or under 10 and under a quarter of the largest group's."""
        least = max(LEAST_UNITS, min(_ENOUGH_UNITS, max(sizes, default=0) / _DWARFED))
        kept = {group: rows for (group, rows), size in zip(self.groups.items(), sizes, strict=True) if size >= least}
        return self if len(kept) == len(self.groups) else replace(self, groups=kept)


def groupings_of(task: TaskResults, left_out: LeftOut = ()) -> Iterator[Grouping]:
    """Each is also made within each topic, since a gap on one prompt is diluted by the others, or cancelled out."""
    topics = np.array([item.attribute for item in task.items], dtype=object)
    masks = {topic: topics == topic for topic in rows_by(topics.tolist())}
    for grouping in _whole_groupings(task, left_out):
        yield grouping
        for topic, mask in masks.items():
            if 0 < np.count_nonzero(mask[grouping.rows]) < len(grouping.rows):
                yield replace(grouping.where(mask), topic=topic)


def _whole_groupings(task: TaskResults, left_out: LeftOut) -> Iterator[Grouping]:
    labels = [{**item.groups, **item.cues, LANGUAGE: item.language} for item in task.items]
    if left_out:
        labels = [dict(pair for pair in row.items() if pair not in left_out) for row in labels]
    languages = {row[LANGUAGE] for row in labels if LANGUAGE in row}
    resources = {name: f"{LANGUAGES[name].resource}-resource" for name in languages & LANGUAGES.keys()}
    compared: list[tuple[str, ...]] = [(name,) for name in sorted({name for item in task.items for name in item.cues})]
    compared += column_combinations(sorted({name for item in task.items for name in item.groups}))
    if len(languages) > 1:
        compared.append((LANGUAGE,))
    if sum(count > 1 for count in Counter(resources.values()).values()) == 2:
        compared.append((RESOURCE,))
        labels = [
            row | {RESOURCE: resources[row[LANGUAGE]]} if row.get(LANGUAGE) in resources else row for row in labels
        ]
    for columns in compared:
        grouping = Grouping(task, columns, group_rows(labels, columns), _strata(task, columns))
        if grouping.groups:
            yield _without_stray_labels(grouping)


def _strata(task: TaskResults, compared: Sequence[str]) -> Codes:
    free = [LANGUAGE] if RESOURCE in compared else compared
    columns = [name for name in task.units.columns.adjust_for if name not in free]
    if not columns:
        return np.zeros(len(task.rows), dtype=np.intp)
    return codes(tuple(map(item.cell, columns)) for item in task.items)


def _without_stray_labels(grouping: Grouping) -> Grouping:
    """Where a unit's rows mostly agree on its group, as photos of one person do, those that dissent are left out.

    Kept, they would have each such person compared only with themselves, which shows nothing about the groups.
    """
    if not grouping.task.units.columns.units or grouping.is_cue or grouping.scope == "language":
        return grouping
    units, groups = renumbered(grouping.task.images[grouping.rows]), grouping.group_codes
    counts = (indicator(units) @ indicator(groups).T).toarray()
    sizes, by_chance = counts.sum(axis=1), ((counts.sum(axis=0) / len(units)) ** 2).sum()
    agreeing, pairs = (counts * (counts - 1)).sum(), (sizes * (sizes - 1)).sum()
    if agreeing <= pairs * (1 + by_chance) / 2:
        return grouping
    mask = np.zeros(len(grouping.task.rows), dtype=bool)
    mask[grouping.rows] = counts[units, groups] == counts.max(axis=1)[units]
    return grouping.where(mask)
