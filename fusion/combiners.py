"""A panel's scores as arrays, and the small models that turn them into one. Fitted, each is plain numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from humanscope.errors import InputError, unknown_name
from humanscope.stats.intervals import Codes, Floats
from humanscope.storage.files import digest
from humanscope.storage.records import Record, Stored

FOLDS = 5
INNER_FOLDS = 4
_PENALTIES = np.logspace(-1, 4, 11)
_LEAF = -1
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
        means = [np.mean(scores) if len(scores) else np.nan for scores in self.ratings[dimension]]
        return np.array(means).round(DECIMALS)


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


class Ridge(Record):
    kind: Literal["ridge"] = "ridge"
    penalty: float
    intercept: float
    weights: list[float]

    def predict(self, columns: Floats) -> Floats:
        return np.asarray(columns @ np.array(self.weights) + self.intercept)

    def reads(self, count: int) -> bool:
        return len(self.weights) == count


class Tree(Record):
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    value: list[float]

    @model_validator(mode="after")
    def _ends_in_leaves(self) -> Self:
        nodes = list(zip(self.left, self.right, self.feature, self.threshold, self.value, strict=True))
        for at, (left, right, *_) in enumerate(nodes):
            if left != _LEAF and not (at < left < len(nodes) and at < right < len(nodes)):
                raise ValueError("not a tree")
        return self

    def predict(self, columns: Floats) -> Floats:
        feature, threshold, left, right = map(np.array, (self.feature, self.threshold, self.left, self.right))
        nodes = np.zeros(len(columns), dtype=np.intp)
        while (rows := np.flatnonzero(left[nodes] != _LEAF)).size:
            at = nodes[rows]
            nodes[rows] = np.where(columns[rows, feature[at]] <= threshold[at], left[at], right[at])
        return np.asarray(np.array(self.value)[nodes])


class Boosting(Record):
    kind: Literal["boosting"] = "boosting"
    intercept: float
    trees: list[Tree]

    def predict(self, columns: Floats) -> Floats:
        # scikit-learn splits on single-precision values.
        single = columns.astype(np.float32).astype(np.float64)
        return np.asarray(self.intercept + np.sum([tree.predict(single) for tree in self.trees], axis=0))

    def reads(self, count: int) -> bool:
        return all(feature < count for tree in self.trees for feature in tree.feature)


Fit = Callable[[Floats, Floats, Codes, np.random.Generator], Ridge | Boosting]


def fit_ridge(columns: Floats, target: Floats, groups: Codes, rng: np.random.Generator) -> Ridge:
    """The penalty is chosen by squared error in grouped folds of these rows."""
    errors = np.zeros(len(_PENALTIES))
    for test in folds(groups, rng, INNER_FOLDS):
        weights, intercepts = _ridge_path(columns[~test], target[~test])
        errors += ((columns[test] @ weights + intercepts - target[test, None]) ** 2).sum(axis=0)
    best = int(errors.argmin())
    weights, intercepts = _ridge_path(columns, target)
    return Ridge(penalty=_PENALTIES[best], intercept=intercepts[best], weights=weights[:, best].tolist())


def fit_boosting(columns: Floats, target: Floats, groups: Codes, rng: np.random.Generator) -> Boosting:
    """Shallow trees on random columns: the default settings overfit a few hundred labels."""
    from sklearn.ensemble import GradientBoostingRegressor

    rate = 0.08
    settings = {"n_estimators": 50, "max_depth": 2, "min_samples_leaf": 10, "max_features": "sqrt", "subsample": 0.7}
    fitted = GradientBoostingRegressor(learning_rate=rate, random_state=int(rng.integers(1 << 31)), **settings)
    trees = [
        Tree(
            feature=tree.feature.tolist(),
            threshold=tree.threshold.tolist(),
            left=tree.children_left.tolist(),
            right=tree.children_right.tolist(),
            value=(rate * tree.value.ravel()).tolist(),
        )
        for tree in (stage[0].tree_ for stage in fitted.fit(columns, target).estimators_)
    ]
    return Boosting(intercept=target.mean(), trees=trees)


def folds(groups: Codes, rng: np.random.Generator, count: int = FOLDS) -> Iterator[np.typing.NDArray[np.bool_]]:
    """Each fold's rows. Groups are shuffled and dealt in turn."""
    present, index = np.unique(groups, return_inverse=True)
    fold = rng.permutation(len(present))[index] % count
    if len(present) < 2:
        return iter(())
    return (fold == number for number in range(min(count, len(present))))


def _ridge_path(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Weights on the raw columns, and intercepts, for every penalty at once."""
    centre, spread = columns.mean(axis=0), columns.std(axis=0)
    spread[spread < 1e-12] = 1
    standard = (columns - centre) / spread
    sizes, directions = np.linalg.eigh(standard.T @ standard)
    along = directions.T @ (standard.T @ (target - target.mean()))
    weights = directions @ (along[:, None] / (sizes[:, None] + _PENALTIES)) / spread[:, None]
    return weights, target.mean() - centre @ weights


class Combiner(Stored):
    """combiner.json: a fitted model, and the judges and rubric that it is for."""

    rubric: str | None
    rubric_hash: str | None
    judges: dict[str, str | None]
    """Each judge's hash."""
    data_fingerprint: str
    beats_best_single: bool
    columns: list[Column] = Field(min_length=1)
    fitted: Annotated[Ridge | Boosting, Field(discriminator="kind")]
    out_of_fold: dict[str, float]
    """For the items that it learnt from, which it must not score as if it had never seen them."""

    @model_validator(mode="after")
    def _fits_its_columns(self) -> Self:
        if not self.fitted.reads(features(self.columns, np.zeros((1, len(self.columns)))).shape[1]):
            raise ValueError("the fitted model does not match the columns")
        return self

    def predict(self, panel: PanelScores) -> Floats:
        """On the raters' scale. NaN for an item that lacks a column: a failed call is never filled in."""
        if not set(self.columns) <= set(panel.columns):
            return np.full(len(panel.items), np.nan)
        means = panel.means[:, [panel.columns.index(column) for column in self.columns]]
        fresh = self.fitted.predict(features(self.columns, np.nan_to_num(means)))
        scores = [self.out_of_fold.get(item, score) for item, score in zip(panel.items, fresh, strict=True)]
        return np.where(np.isnan(means).any(axis=1), np.nan, scores)
