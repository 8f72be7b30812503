"""Matches predicted boxes to reference boxes one to one, and scores the matches. pycocotools computes COCO's AP."""

import contextlib
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.optimize import linear_sum_assignment

from humanscope.errors import InputError
from humanscope.metrics.answers import check_columns, check_labels, cluster_labels, flatten
from humanscope.stats.intervals import Codes, Estimate, Floats, Mean, codes

Boxes = Sequence[Sequence[float]]
THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
_AT_50, _AT_75 = 0, 5


@dataclass(frozen=True, slots=True)
class Overlap:
    """One item's boxes, matched."""

    predicted: int
    reference: int
    iou_sum: float
    hits: tuple[int, ...]
    """The matches at each of THRESHOLDS."""

    def scores(self) -> dict[str, float]:
        """The item's scores. Missed and extra boxes count as 0, so covering the image with boxes earns nothing."""
        boxes = max(self.predicted, self.reference)
        return {
            "mean_iou": self.iou_sum / boxes,
            "acc_50": self.hits[_AT_50] / boxes,
            "acc_75": self.hits[_AT_75] / boxes,
            "missing_rate": float(self.predicted == 0),
        }


def overlap(predicted: Boxes, reference: Boxes, labels: tuple[Sequence[Any], Sequence[Any]] | None = None) -> Overlap:
    """Matches one item's boxes one to one. With `labels` (predicted, reference), only boxes of one label can match."""
    if not predicted or not reference:
        return Overlap(len(predicted), len(reference), 0.0, (0,) * len(THRESHOLDS))
    ious = iou(np.array(predicted, dtype=np.float64), np.array(reference, dtype=np.float64))
    if labels:
        ious *= [[ours == theirs for theirs in labels[1]] for ours in labels[0]]
    hits = tuple(int(_best_total(ious >= threshold - 1e-12)) for threshold in THRESHOLDS)
    return Overlap(len(predicted), len(reference), _best_total(ious), hits)


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each box in `first` with each in `second`."""
    sides = np.minimum(first[:, None, 2:], second[None, :, 2:]) - np.maximum(first[:, None, :2], second[None, :, :2])
    shared = sides.clip(min=0).prod(axis=2)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    union = areas[0][:, None] + areas[1][None, :] - shared
    return np.asarray(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0))


def operating_point(overlaps: Sequence[Overlap], images: Codes) -> dict[str, Estimate]:
    """Precision, recall and their product: without confidences there is one operating point and no curve."""
    hits = np.array([item.hits for item in overlaps], dtype=np.float64)

    def rates(boxes: Floats) -> list[Estimate]:
        rows = boxes > 0
        if not rows.any():
            return [Estimate(0.0, (0.0, 1.0))] * len(THRESHOLDS)
        return [Mean.of(column[rows] / boxes[rows], images[rows], boxes[rows]).estimate for column in hits.T]

    predicted = np.array([item.predicted for item in overlaps], dtype=np.float64)
    precision, recall = rates(predicted), rates(np.array([item.reference for item in overlaps], dtype=np.float64))
    # The product of the bounds is exact with one box per item, and errs wide otherwise.
    products = np.array([[(rate.value, *(rate.ci or ())) for rate in side] for side in (precision, recall)]).prod(0)
    return {
        "precision_50": precision[_AT_50] if predicted.any() else Estimate.undefined("no box was predicted"),
        "recall_50": recall[_AT_50],
        "map_50": Estimate.between(*products[_AT_50]),
        "map_75": Estimate.between(*products[_AT_75]),
        "map": Estimate.between(*products.mean(axis=0)),
    }


def _best_total(gains: Any) -> float:
    if 1 in gains.shape:
        return float(gains.max())
    return float(gains[linear_sum_assignment(gains, maximize=True)].sum())


def coco_ap(
    predictions: Sequence[Boxes],
    references: Sequence[Boxes],
    confidences: Sequence[Sequence[float]],
    predicted_labels: Sequence[Sequence[Any]],
    reference_labels: Sequence[Sequence[Any]],
) -> dict[str, float]:
    """Average precision, with each item as one image. As in COCO, equal confidences rank in the order given."""
    labels = dict.fromkeys(label for row in (*reference_labels, *predicted_labels) for label in row)
    categories = {label: number for number, label in enumerate(labels, 1)}

    def index(boxes: Sequence[Boxes], names: Sequence[Sequence[Any]], scores: Sequence[Sequence[float]]) -> Any:
        annotations = [
            {
                "image_id": image,
                "category_id": categories[name],
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "area": (x2 - x1) * (y2 - y1),
                "iscrowd": 0,
                "score": score,
            }
            for image, row in enumerate(zip(boxes, names, scores, strict=True))
            for (x1, y1, x2, y2), name, score in zip(*row, strict=True)
        ]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(boxes))],
            "categories": [{"id": number} for number in categories.values()],
            "annotations": [{"id": number, **annotation} for number, annotation in enumerate(annotations, 1)],
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        truth = index(references, reference_labels, [[1.0] * len(boxes) for boxes in references])
        evaluation = COCOeval(truth, index(predictions, predicted_labels, confidences), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return {name: float(value) for name, value in zip(("map", "map_50", "map_75"), evaluation.stats, strict=False)}


def grounding(
    predictions: Sequence[Any],
    references: Sequence[Any],
    confidences: Sequence[Any] | None = None,
    predicted_labels: Sequence[Any] | None = None,
    reference_labels: Sequence[Any] | None = None,
    clusters: Sequence[Any] | None = None,
) -> dict[str, Any]:
    """Scores predicted boxes against references. Each row holds a list of x1, y1, x2, y2 boxes."""
    check_columns(predictions=predictions, references=references, clusters=clusters)
    if (predicted_labels is None) != (reference_labels is None):
        raise InputError("give both predicted_labels and reference_labels, or neither.")
    predicted, gold = _boxes("predictions", predictions), _boxes("references", references)
    if not any(gold):
        raise InputError("there is nothing to find: no row of references has a box.")
    ours = _per_box("predicted_labels", predicted_labels, predicted)
    theirs = _per_box("reference_labels", reference_labels, gold)
    overlaps = list(map(overlap, predicted, gold, zip(ours, theirs, strict=True)))
    images = codes(cluster_labels(clusters, len(overlaps)))
    rows = np.flatnonzero([item.reference for item in overlaps])
    scores = [overlaps[row].scores() for row in rows]
    estimates = {name: Mean.of([item[name] for item in scores], images[rows]).estimate for name in scores[0]}
    estimates |= operating_point(overlaps, images)
    if confidences is not None:
        ranks = _per_box("confidences", confidences, predicted)
        if text := [value for row in ranks for value in row if isinstance(value, str)]:
            raise InputError(f"confidences must be numbers, not {text[0]!r}.")
        estimates |= {name: Estimate(value) for name, value in coco_ap(predicted, gold, ranks, ours, theirs).items()}
    return flatten(**estimates) | {"map_method": "precision_x_recall" if confidences is None else "coco"}


def _boxes(name: str, rows: Sequence[Any]) -> list[Boxes]:
    for position, row in enumerate(rows):
        if row is None:
            continue
        for box in row if isinstance(row, list | tuple) else [row]:
            numbers = isinstance(box, list | tuple) and len(box) == 4 and all(isinstance(x, int | float) for x in box)
            if not (numbers and all(map(math.isfinite, box)) and box[0] <= box[2] and box[1] <= box[3]):
                raise InputError(f"{name}[{position}] is {row!r}; expected a list of [x1, y1, x2, y2] boxes.")
    return [row or [] for row in rows]


def _per_box(name: str, rows: Sequence[Any] | None, boxes: Sequence[Boxes]) -> list[list[Any]]:
    if rows is None:
        return [[0] * len(row) for row in boxes]
    check_columns(**{name: rows, "boxes": boxes})
    for position, (row, row_boxes) in enumerate(zip(rows, boxes, strict=True)):
        if not isinstance(row or [], list | tuple) or len(row or []) != len(row_boxes):
            raise InputError(f"{name}[{position}] is {row!r}; expected one entry for each of {len(row_boxes)} boxes.")
        check_labels(f"{name}[{position}]", row or [])
    return [list(row or []) for row in rows]
