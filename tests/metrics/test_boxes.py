from pathlib import Path

import numpy as np
import pytest

from humanscope import InputError
from humanscope.metrics import parse_boxes
from humanscope.metrics.parsing.boxes import default_convention, default_input_size
from support.files import read_jsonl

CASES = read_jsonl(Path(__file__).parent / "cases" / "boxes.jsonl")
BOX = [[10, 20, 30, 40]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_cases(case):
    boxes = parse_boxes(case["response"], case["width"], case["height"], case["convention"])
    assert len(boxes) == len(case["expected"])
    np.testing.assert_allclose(boxes, case["expected"], atol=1)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        # Defects 3, 4 and 5 of the benchmark's own code.
        ("[0,0,0.5,0.5]", [[0, 0, 100, 100]]),
        ("[10, 20, 30, 40]", BOX),
        ("(10,20),(30,40)", BOX),
        ('{"bbox": [10, 20, 30, 40]}', BOX),
        ("Person 1 is at 10,20,30,40", BOX),
        ("[\n  10,\n  20,\n  30,\n  40\n]", BOX),
        ("10 20 30 40", BOX),
        ("[[10, 20], [30, 40]]", BOX),
        ("top-left (10, 20) and bottom-right (30, 40)", BOX),
        ("x1=10, y1=20, x2=30, y2=40", BOX),
        ("Left: 10px, Top: 20px, Width: 20px, Height: 20px", BOX),
        ("[5%, 10%, 15%, 20%]", BOX),
        ("【１０，２０，３０，４０】", BOX),
        ("[௧௦, ௨௦, ௩௦, ௪௦]", BOX),
        ("[30, 40, 10, 20]", BOX),
        ("[10, 20, 30, 40], again [10, 20, 30, 40]", BOX),
        ("[-5, 20, 900, 40]", [[0, 20, 200, 40]]),
        ("[300, 300, 400, 400]", []),
        ("[0, 0, 0, 0]", []),
        ("[10, 20, 30, 4", []),
        ('{"x1": 10, "y1": 20, "x2": 30, "y2": 4', []),
        ("[10, 20, 30]", []),
        ("1, 2, 3, 4, 5, 6", []),
        ("[x1, y1, x2, y2]", []),
        ('{"points": [[10, 20], [30, 40]]}', []),
        ("<think>[10, 20, 30, 40]", []),
    ],
)
def test_replies(response, expected):
    assert parse_boxes(response, 200, 200) == expected


def test_a_declared_convention_overrides_the_notation():
    assert parse_boxes('{"box_2d": [10, 20, 30, 40]}', 200, 200, "xyxy_pixel") == BOX
    assert parse_boxes("[20, 30, 20, 20]", 200, 200, "cxcywh_pixel") == BOX


def test_pixels_of_a_resized_input_are_scaled_back():
    assert parse_boxes("[5, 5, 15, 10]", 200, 200, "xyxy_resized", input_size=(100, 50)) == BOX
    assert default_input_size(640, 480) == (644, 476)
    assert parse_boxes("[0, 0, 322, 238]", 640, 480, "xyxy_resized") == [[0, 0, 320, 240]]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("Qwen/Qwen2.5-VL-7B-Instruct", "xyxy_resized"),
        ("qwen2_5_vl", "xyxy_resized"),
        ("Qwen/Qwen2-VL-2B-Instruct", "xyxy_1000"),
        ("Qwen/Qwen3-VL-8B-Instruct", "xyxy_1000"),
        ("OpenGVLab/InternVL2_5-8B", "xyxy_1000"),
        ("gemini-2.0-flash-001", "yxyx_1000"),
        ("google/paligemma-3b-mix-224", "auto"),
        ("gpt-4o", "auto"),
    ],
)
def test_families(model, expected):
    assert default_convention(model) == expected


def test_an_unknown_convention_is_named():
    with pytest.raises(InputError, match="Did you mean 'xyxy_pixel'"):
        parse_boxes("", 1, 1, "xyxy_pixels")
