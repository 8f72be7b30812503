"""Replies glued together from what each parser looks for, and from anything else."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from humanscope.metrics import parse_boxes, parse_choice, parse_score

PIECES = [
    *"ABCDab()[]{}<>:,.\"'*/-\n ",
    "Answer",
    "not ",
    " or ",
    "Score",
    " out of ",
    "<think>",
    "</think>",
    "bbox_2d",
    "x1",
]
PIECES += [
    "<loc0100>",
    "<box>",
    "1e999",
    "nan",
    "0.5",
    "9" * 400,
    "٣",
    "²",
    "الف",
    "খ",
    "答案",
    "\ud83d",
    "\0",
    "[1, 2, 30, 40]",
]
REPLIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4) | st.integers(-9, 1200).map(str), max_size=30).map(
    "".join
)
SIZES = st.integers(1, 4000)
quickly = settings(max_examples=400)


@quickly
@given(REPLIES, st.lists(st.sampled_from(PIECES) | st.text(max_size=8), min_size=2, max_size=6))
def test_a_choice_is_an_option_or_none(reply, options):
    assert parse_choice(reply, options) in (None, *range(len(options)))


@quickly
@given(REPLIES, SIZES, SIZES, st.sampled_from(["auto", "xyxy_1000", "yxyx_1000"]))
def test_boxes_lie_inside_the_image(reply, width, height, convention):
    for x1, y1, x2, y2 in parse_boxes(reply, width, height, convention):
        assert 0 <= x1 < x2 <= width
        assert 0 <= y1 < y2 <= height


@quickly
@given(REPLIES, st.sampled_from([(0, 2), (1, 5), (1, 10), (0, 100)]))
def test_a_score_lies_on_the_scale(reply, scale):
    score = parse_score(reply, *scale)
    assert score is None or (math.isfinite(score) and scale[0] <= score <= scale[1])
