"""The ways to divide a task's rows into groups that are compared: by a column, a cue, an intersection or a topic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from humanscope.analysis.results import TaskResults
from humanscope.metrics.fairness.gaps import Group, group_rows, groupings
from humanscope.schema.item import CUE_PREFIX
from humanscope.schema.scores import BY, JOIN, Slice
from humanscope.stats.intervals import Codes, Floats, codes, rows_by
from humanscope.stats.permutation import Design

_LEAST_IMAGES, _ENOUGH_IMAGES, _DWARFED = 5, 10, 4


@dataclass(frozen=True, eq=False)
class Grouping:
    task: TaskResults
    columns: tuple[str, ...]
    groups: dict[Group, Codes]
    """Each group's rows."""
    strata: Codes | None
    """By row of the task: labels are shuffled only among rows that have the same one."""
    adjusted_for: tuple[str, ...] = ()
    topic: str | None = None

    @property
    def by(self) -> str:
        return JOIN.join(self.columns)

    @property
    def is_cue(self) -> bool:
        return self.columns[0].startswith(CUE_PREFIX)

    @property
    def is_simple(self) -> bool:
        return len(self.columns) == 1 and self.topic is None

    @property
    def gap_slice(self) -> Slice:
        return self._within | {BY: self.by}

    @property
    def _within(self) -> Slice:
        return {} if self.topic is None else {"attribute": self.topic}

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

    def n_images(self, group: Group) -> int:
        return int(np.count_nonzero(np.bincount(self.task.images[self.groups[group]])))

    def where(self, mask: np.typing.NDArray[np.bool_]) -> "Grouping":
        """Without the other rows, and without the groups that then have none."""
        return replace(self, groups={g: kept for g, rows in self.groups.items() if len(kept := rows[mask[rows]])})

    def without_tiny_groups(self) -> "Grouping":
        """A tiny group has under 5 images, or under 10 and under a quarter of the largest group's."""
        sizes = {group: self.n_images(group) for group in self.groups}
        least = max(_LEAST_IMAGES, min(_ENOUGH_IMAGES, max(sizes.values(), default=0) / _DWARFED))
        return replace(self, groups={group: rows for group, rows in self.groups.items() if sizes[group] >= least})

    def design(self) -> Design:
        strata = None if self.strata is None else self.strata[self.rows]
        return Design.of(self.task.images[self.rows], self.group_codes, strata)


def splits_of(task: TaskResults, adjust_for: Sequence[str]) -> Iterator[Grouping]:
    """Each column is also split by topic, since gaps on two kinds of question can cancel out."""
    labels, cues = [item.groups for item in task.items], [item.cues for item in task.items]
    topics = np.array([item.attribute for item in task.items], dtype=object)
    masks = {topic: topics == topic for topic in rows_by(topics.tolist())}
    splits = [Grouping(task, (name,), group_rows(cues, [name]), task.images) for name in sorted(set().union(*cues))]
    for columns in groupings(sorted(set().union(*labels))):
        others = tuple(name for name in adjust_for if name not in columns)
        splits.append(Grouping(task, columns, group_rows(labels, columns), _strata(task, others), others))
    for split in splits:
        yield split
        for topic, mask in masks.items() if len(split.columns) == 1 and len(masks) > 1 else ():
            yield replace(split.where(mask), topic=topic)


def _strata(task: TaskResults, columns: Sequence[str]) -> Codes | None:
    """An image stays whole, so one whose rows differ is in the stratum of all their values."""
    if not columns:
        return None
    by_image: dict[str, set[object]] = {}
    for item in task.items:
        cells = {"attribute": item.attribute, "language": item.language, **item.groups, **item.context}
        by_image.setdefault(item.image_id, set()).add(tuple(map(cells.get, columns)))
    return codes(frozenset(by_image[item.image_id]) for item in task.items)


def contrast(values: Floats, inside: np.typing.NDArray[np.bool_], strata: Codes | None) -> tuple[float, float]:
    """A group's mean and the others'. With strata, the others are weighted to the mix of strata that the group has."""
    if strata is not None:
        ours, theirs = np.bincount(strata, inside), np.bincount(strata, ~inside)
        weights = np.where(inside, theirs[strata] > 0, ours[strata] / np.maximum(theirs[strata], 1))
        if weights.any():
            return _mean(values, weights * inside), _mean(values, weights * ~inside)
    return float(values[inside].mean()), float(values[~inside].mean())


def effect_size(value: float, others: float, spread: float | None) -> float:
    """Cohen's h for fractions; with `spread`, the difference in those standard deviations."""
    if spread is None:
        return float(2 * np.subtract(*np.arcsin(np.sqrt(np.clip([value, others], 0, 1)))))
    return (value - others) / spread if spread else 0.0


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.average(values, weights=weights))
