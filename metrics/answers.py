"""What the `evaluate` modules take and give: scored answers as arrays, and estimates as flat dictionaries."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from humanscope.errors import InputError
from humanscope.stats.intervals import FRACTIONS, Codes, Estimate, Floats, Limits, Mean, codes, rows_by

UNREAD = -1
Group = tuple[str, ...]


@dataclass(frozen=True)
class Answers:
    scores: Floats
    """From 0 (wrong) to 1 (right), or any measure within `limits`."""
    images: Codes
    said: Codes
    """Equal where two answers say the same; UNREAD where none was given."""
    limits: Limits = FRACTIONS

    @classmethod
    def of(cls, scores: Sequence[float], images: Sequence[Hashable], said: Sequence[Hashable]) -> "Answers":
        answers = np.where([answer is None for answer in said], UNREAD, codes(said))
        return cls(np.asarray(scores, dtype=np.float64), codes(images), answers)

    @classmethod
    def from_labels(
        cls, predictions: Sequence[Any], references: Sequence[Any], clusters: Sequence[Any] | None
    ) -> "Answers":
        """Right where a prediction equals its reference. A prediction of None is a wrong answer."""
        check_columns(predictions=predictions, references=references, clusters=clusters)
        check_labels("references", references)
        check_labels("predictions", [label for label in predictions if label is not None])
        for position, (predicted, reference) in enumerate(zip(predictions, references, strict=True)):
            if predicted is not None and isinstance(predicted, str) != isinstance(reference, str):
                raise InputError(
                    f"predictions[{position}] is {predicted!r} and references[{position}] is {reference!r}: "
                    "text never equals a number. Give both in one form."
                )
        scores = [float(predicted == reference) for predicted, reference in zip(predictions, references, strict=True)]
        return cls.of(scores, cluster_labels(clusters, len(scores)), predictions)

    def mean(self, rows: Codes | NDArray[np.bool_] | slice = slice(None)) -> Mean:
        return Mean.of(self.scores[rows], self.images[rows], limits=self.limits)


def column_combinations(columns: Sequence[str]) -> list[tuple[str, ...]]:
    """Each column, each pair of columns, and all of them together."""
    sizes = sorted({1, 2, len(columns)} - {0})
    return [combination for size in sizes for combination in combinations(columns, size)]


def group_rows(labels: Sequence[Mapping[str, str]], columns: Sequence[str]) -> dict[Group, Codes]:
    """The rows of each group. A row that lacks one of the columns' labels is in none."""
    keys = [tuple(map(row.get, columns)) for row in labels]
    return rows_by([None if None in key else key for key in keys])


def check_columns(**columns: Sequence[Any] | None) -> None:
    """All columns that were given have the same length, above 0."""
    lengths = {name: len(column) for name, column in columns.items() if column is not None}
    if len(set(lengths.values())) > 1:
        raise InputError("columns differ in length: " + ", ".join(f"{n} has {size}" for n, size in lengths.items()))
    if not any(lengths.values()):
        raise InputError("there is nothing to score: the columns are empty.")


def check_labels(name: str, labels: Sequence[Any]) -> None:
    for position, label in enumerate(labels):
        if not isinstance(label, str | int | float) or label != label:
            raise InputError(f"{name}[{position}] is {label!r}; expected text or a number.")


def cluster_labels(clusters: Sequence[Any] | None, count: int) -> Sequence[Hashable]:
    """Without clusters, each row counts as an image of its own."""
    if clusters is None:
        return range(count)
    check_labels("clusters", clusters)
    return clusters


def flatten(**estimates: Estimate) -> dict[str, Any]:
    """`NAME` and `NAME_ci` for each estimate, and `NAME_reason` where it is undefined."""
    result: dict[str, Any] = {}
    for name, estimate in estimates.items():
        result |= {name: estimate.value, f"{name}_ci": estimate.interval}
        if estimate.reason:
            result[f"{name}_reason"] = estimate.reason
    return result
