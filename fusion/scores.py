"""A panel's scores as arrays, and the columns that a combiner learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from humanscope.core.errors import InputError, unknown_name
from humanscope.core.estimates import Floats
from humanscope.core.files import digest

OVERALL = "overall"
DECIMALS = 9
"""Means are rounded, so that floating-point error does not break their ties."""
Column = tuple[str, str]
"""A judge and a dimension."""


@dataclass(frozen=True)
class PanelScores:
    items: Sequence[str]
    repeats: Mapping[Column, Floats]
    """For each column, a row per item and a column per repeat. NaN is missing."""
    families: Mapping[str, str]
    rubric: str | None = None
    rubric_hash: str | None = None
    judge_hashes: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[Column]:
        return sorted(column for column, scores in self.repeats.items() if not np.isnan(scores).all())

    @cached_property
    def judges(self) -> list[str]:
        return sorted({judge for judge, _ in self.columns})

    @cached_property
    def means(self) -> Floats:
        """A column for each of `columns`, with its repeats averaged."""
        return np.column_stack([row_means(self.repeats[column]) for column in self.columns])

    @cached_property
    def medians(self) -> Floats:
        return np.asarray(np.nanmedian(self.means, axis=0))

    @cached_property
    def filled(self) -> Floats:
        """A missing cell takes its column's median, which uses no labels."""
        return np.where(np.isnan(self.means), self.medians, self.means)

    @property
    def verdicts(self) -> Floats:
        return verdicts(self.columns, self.filled)

    @property
    def everything(self) -> Floats:
        return features(self.columns, self.filled)

    @property
    def fingerprint(self) -> str:
        return digest([self.columns, sorted(zip(self.items, self.means.round(6).tolist(), strict=True))])[:32]

    def of_judges(self, judges: Sequence[str]) -> "PanelScores":
        for judge in judges:
            if judge not in self.judges:
                raise InputError(unknown_name("judge", judge, self.judges))
        return replace(self, repeats={column: self.repeats[column] for column in self.columns if column[0] in judges})

    def of_items(self, rows: Sequence[int]) -> "PanelScores":
        repeats = {column: scores[list(rows)] for column, scores in self.repeats.items()}
        return replace(self, items=[self.items[row] for row in rows], repeats=repeats)


@dataclass(frozen=True)
class HumanScores:
    ratings: Mapping[str, Sequence[Sequence[float]]]
    """For each dimension, each item's ratings."""
    groups: Sequence[str]
    """Items of one group, such as one image, stay on one side of every fold and resample."""
    systems: Sequence[str] | None = None
    target: Floats | None = None
    """Where it is not the mean of the `overall` ratings."""

    def means(self, dimension: str = OVERALL) -> Floats:
        if dimension == OVERALL and self.target is not None:
            return self.target.round(DECIMALS)
        return np.array([np.mean(scores) if len(scores) else np.nan for scores in self.ratings[dimension]]).round(
            DECIMALS
        )


def row_means(scores: Floats) -> Floats:
    counts = (~np.isnan(scores)).sum(axis=1)
    return np.asarray(np.divide(np.nansum(scores, axis=1), counts, out=np.full(len(scores), np.nan), where=counts > 0))


def verdicts(columns: Sequence[Column], filled: Floats) -> Floats:
    """A column for each judge: its `overall`, or else the mean of its dimensions."""
    found = []
    for judge in sorted({judge for judge, _ in columns}):
        own = [at for at, column in enumerate(columns) if column[0] == judge]
        found.append(filled[:, [at for at in own if columns[at][1] == OVERALL] or own].mean(axis=1))
    return np.column_stack(found).round(DECIMALS)


def features(columns: Sequence[Column], filled: Floats) -> Floats:
    """The verdicts, and then every dimension."""
    return np.column_stack([verdicts(columns, filled), filled[:, [name != OVERALL for _, name in columns]]])
