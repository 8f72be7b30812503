import json

import evaluate
import pytest

import humanscope
from humanscope.metrics import parse_boxes
from humanscope.metrics.grounding.compute import grounding

HIT, MISS = [0, 0, 10, 10], [50, 50, 60, 60]


@pytest.mark.parametrize(("hits", "count"), [(1, 4), (1, 285), (5, 285)])
def test_a_few_hits_are_not_half_the_marks(hits, count):
    result = grounding([[HIT]] * hits + [[MISS]] * (count - hits), [[HIT]] * count)
    assert result["acc_50"] == pytest.approx(hits / count)
    assert result["map_50"] == pytest.approx((hits / count) ** 2)


def test_missing_boxes_stay_in_the_denominator():
    result = grounding([[HIT], [], None, []], [[HIT]] * 4)
    assert [result[name] for name in ("mean_iou", "acc_50", "map_50", "missing_rate")] == [0.25, 0.25, 0.25, 0.75]


def test_fractions_are_converted_before_scoring():
    assert grounding([parse_boxes("[0,0,0.5,0.5]", 200, 200)], [[[0, 0, 100, 100]]])["mean_iou"] == 1


def test_two_predictions_cannot_share_a_reference():
    result = grounding([[HIT, HIT]], [[HIT, MISS]])
    assert [result[name] for name in ("precision_50", "recall_50", "map_50", "acc_50")] == [0.5, 0.5, 0.25, 0.5]


def test_matching_is_optimal_rather_than_greedy():
    result = grounding([[[0, 0, 10, 10], [0, 0, 6, 10]]], [[[0, 0, 9, 10], [3, 0, 12, 10]]])
    assert result["acc_50"] == 1


def test_extra_boxes_cost_marks():
    assert grounding([[HIT, MISS]], [[HIT]])["acc_50"] == 0.5


def test_no_box_at_all():
    result = grounding([[], []], [[HIT], [HIT]], confidences=[[], []])
    assert (result["map"], result["mean_iou"], result["precision_50"]) == (0, 0, None)


def test_labels_must_agree():
    assert grounding([[HIT]], [[HIT]], predicted_labels=[["cat"]], reference_labels=[["dog"]])["acc_50"] == 0


@pytest.mark.parametrize("row", [HIT, [[0, 0, 10]], [[10, 0, 0, 10]], "box", [[0, 0, float("nan"), 1]]])
def test_a_malformed_box_is_shown(row):
    with pytest.raises(humanscope.InputError, match=r"predictions\[0\] is"):
        grounding([row], [[HIT]])


def test_average_precision_equals_pycocotools(data):
    truth, found, expected = (
        json.loads((data / "coco_map" / f"{name}.json").read_text())
        for name in ("val2014_100_gt", "val2014_100_fakebbox_results", "expected")
    )
    images = sorted(image["id"] for image in truth["images"])

    def column(records, read):
        return [[read(record) for record in records if record["image_id"] == image] for image in images]

    def corners(record):
        x, y, width, height = record["bbox"]
        return [x, y, x + width, y + height]

    result = evaluate.load(humanscope.metric_path("grounding")).compute(
        predictions=column(found, corners),
        references=column(truth["annotations"], corners),
        confidences=column(found, lambda record: record["score"]),
        predicted_labels=column(found, lambda record: record["category_id"]),
        reference_labels=column(truth["annotations"], lambda record: record["category_id"]),
    )
    wanted = [expected["val2014_100"][name] for name in ("AP", "AP50", "AP75")]
    assert [result["map"], result["map_50"], result["map_75"]] == pytest.approx(wanted, abs=1e-9)
