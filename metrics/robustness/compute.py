"""Retention: perturbed accuracy over clean accuracy, on the same questions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.metrics.answers import Answers, check_columns, check_labels, flatten
from humanscope.schema.item import CLEAN, label
from humanscope.stats.intervals import Codes, Estimate, Mean, Ratio, rows_by

UNPAIRED = -1


@dataclass(frozen=True)
class Retention:
    clean_accuracy: Estimate
    perturbed_accuracy: Estimate
    retention: Estimate
    flip_rate: Estimate
    n: int = 0
    n_images: int = 0
    ratio: Ratio | None = None

    def estimates(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}


def clean_partners(conditions: Sequence[str], pair_ids: Sequence[Hashable]) -> Codes:
    """For each perturbed row, the clean row of its pair. UNPAIRED for clean rows and where there is none."""
    clean: dict[Hashable, int] = {}
    for row, (condition, pair) in enumerate(zip(conditions, pair_ids, strict=True)):
        if condition == CLEAN and clean.setdefault(pair, row) != row:
            raise InputError(f"the pair {pair!r} has two clean rows. A pair is one question under each condition.")
    partners = [
        UNPAIRED if kind == CLEAN else clean.get(pair, UNPAIRED)
        for kind, pair in zip(conditions, pair_ids, strict=True)
    ]
    return np.array(partners, dtype=np.intp)


def retention(answers: Answers, partners: Codes, rows: Codes) -> Retention:
    """Compares those of `rows` that have a clean partner with their partners.

    A ratio of means, since a per-item ratio is undefined wherever the clean answer was wrong.
    """
    rows = rows[partners[rows] != UNPAIRED]
    if not len(rows):
        undefined = Estimate.undefined("no perturbed item has a clean partner")
        return Retention(undefined, undefined, undefined, undefined)
    clean, perturbed = answers.mean(partners[rows]), answers.mean(rows)
    flips = Mean.of(answers.said[rows] != answers.said[partners[rows]], answers.images[rows])
    ratio = Ratio(perturbed, clean) if clean.value > 0 else None
    kept = ratio.estimate if ratio else Estimate.undefined("no clean item was answered correctly")
    return Retention(clean.estimate, perturbed.estimate, kept, flips.estimate, perturbed.n, perturbed.n_images, ratio)


def robustness(
    predictions: Sequence[Any],
    references: Sequence[Any],
    conditions: Sequence[Any],
    pair_ids: Sequence[Any],
    severities: Sequence[Any] | None = None,
    clusters: Sequence[Any] | None = None,
) -> dict[str, Any]:
    """What the `robustness` module returns."""
    check_columns(predictions=predictions, conditions=conditions, pair_ids=pair_ids, severities=severities)
    check_labels("conditions", conditions)
    check_labels("pair_ids", pair_ids)
    answers = Answers.from_labels(predictions, references, pair_ids if clusters is None else clusters)
    kinds = [CLEAN if label(str(condition)) == CLEAN else str(condition) for condition in conditions]
    partners = clean_partners(kinds, pair_ids)
    perturbed = np.flatnonzero([kind != CLEAN for kind in kinds])

    def summary(rows: Codes) -> dict[str, Any]:
        retained = retention(answers, partners, rows)
        return flatten(**retained.estimates()) | {"n": retained.n, "n_images": retained.n_images}

    def by(labels: Sequence[Any]) -> dict[str, Any]:
        kept = [None if kind == CLEAN or name is None else str(name) for kind, name in zip(kinds, labels, strict=True)]
        return {name: summary(rows) for name, rows in rows_by(kept).items()}

    return summary(perturbed) | {
        "by_condition": by(kinds),
        "by_severity": by(severities) if severities else {},
        "n_unpaired": int((partners[perturbed] == UNPAIRED).sum()),
    }
