"""What holds for every metric."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from humanscope.metrics.fairness.compute import fairness
from humanscope.metrics.grounding.compute import grounding
from humanscope.metrics.language_inclusivity.compute import language_inclusivity
from humanscope.metrics.open_answer.compute import open_answer
from humanscope.metrics.robustness.compute import robustness

BOXES = {None: [], "cat": [[0, 0, 10, 10]], "dog": [[0, 0, 10, 7], [20, 20, 30, 30]]}
METRICS = {
    "fairness": lambda said, right, kinds, images: fairness(said, right, kinds, images),
    "grounding": lambda said, right, kinds, images: grounding(
        [BOXES[name] for name in said], [BOXES[name] for name in right], clusters=images
    ),
    "language": lambda said, right, kinds, images: language_inclusivity(
        said, right, [("en", "ta", "ur")[kind] for kind in kinds], images
    ),
    "open_answer": lambda said, right, kinds, images: open_answer(said, right, images),
    "robustness": lambda said, right, kinds, images: robustness(
        said, right, [("clean", "blur", "noise")[kind] for kind in kinds], images
    ),
}
rows = st.lists(
    st.tuples(st.sampled_from(list(BOXES)), st.sampled_from(["cat", "dog"]), st.integers(0, 2), st.integers(0, 9)),
    min_size=1,
    unique_by=lambda row: row[2:],
)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
@settings(max_examples=40)
@given(rows.flatmap(lambda found: st.tuples(st.just(found), st.permutations(found))))
def test_row_order_changes_nothing(metric, orders):
    first, second = (leaves(metric(*zip(*order, strict=True))) for order in orders)
    assert first == pytest.approx(second, abs=1e-7)


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
@settings(max_examples=40)
@given(rows)
def test_every_value_lies_in_an_interval_of_some_width(metric, found):
    result = metric(*zip(*found, strict=True))
    json.dumps(result, allow_nan=False)
    for name in [name.removesuffix("_ci") for name in result if name.endswith("_ci") and not name.startswith("by_")]:
        if result[name] is None:
            assert result[f"{name}_reason"]
        else:
            low, high = result[f"{name}_ci"]
            assert low <= result[name] <= high
            assert low < high


@settings(max_examples=40)
@given(rows, st.permutations(["x", "y", "z"]))
def test_group_names_change_nothing(found, names):
    said, right, kinds, images = zip(*found, strict=True)
    first, second = fairness(said, right, kinds, images), fairness(said, right, [names[k] for k in kinds], images)
    for name in ("gap", "gap_ci", "gap_p_value", "chance_gap", "ratio", "ratio_ci", "parity_difference"):
        assert first[name] == pytest.approx(second[name], abs=1e-7)
