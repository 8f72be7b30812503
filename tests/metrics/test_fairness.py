import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, demographic_parity_difference
from sklearn.metrics import accuracy_score

from humanscope.metrics.fairness.compute import fairness


@pytest.mark.parametrize("seed", range(3))
def test_point_estimates_equal_fairlearn(seed):
    rng = np.random.default_rng(seed)
    predictions, references = rng.integers(0, 2, (2, 300)).tolist()
    labels = pd.DataFrame({"age": rng.choice(["old", "young"], 300), "race": rng.choice(list("abc"), 300)})
    result = fairness(predictions, references, labels.to_dict("records"))
    for name, columns in (("race", ["race"]), ("age & race", ["age", "race"])):
        ours, features = result["by_grouping"][name], labels[columns]
        theirs = MetricFrame(metrics=accuracy_score, y_true=references, y_pred=predictions, sensitive_features=features)
        assert list(ours["by_group"].values()) == pytest.approx(list(theirs.by_group))
        assert (ours["gap"], ours["ratio"]) == pytest.approx((theirs.difference(), theirs.ratio()))
        assert (result["overall"], ours["worst_group_accuracy"]) == pytest.approx((theirs.overall, theirs.group_min()))
        parity = demographic_parity_difference(references, predictions, sensitive_features=features)
        assert ours["parity_difference"] == pytest.approx(parity)


def test_the_test_moves_whole_images():
    """Three images a side can split this way in 2 of 20 deals, however many questions each has."""
    rows = ([1] * 60 + [0] * 60, [1] * 120, ["a"] * 60 + ["b"] * 60)
    result = fairness(*rows, [row // 20 for row in range(120)])
    assert result["gap_p_value"] == pytest.approx(0.1, abs=0.03)
    assert result["chance_gap"] == pytest.approx(0.1 * 1 + 0.9 / 3, abs=0.02)
    assert fairness(*rows)["gap_p_value"] < 0.001


def test_many_images_give_the_exact_tests_p_value():
    """Fisher's two-sided test gives 0.0525 for 140 of 200 against 158 of 200."""
    predictions = [1] * 140 + [0] * 60 + [1] * 158 + [0] * 42
    result = fairness(predictions, [1] * 400, ["a"] * 200 + ["b"] * 200)
    assert result["gap_p_value"] == pytest.approx(0.052, abs=0.015)


@pytest.mark.parametrize("answer", [0, 1])
@pytest.mark.parametrize("count", [2, 500])
def test_equal_groups_at_the_extremes(answer, count):
    result = fairness([answer] * count, [1] * count, ["a", "b"] * (count // 2))
    assert (result["gap"], result["gap_p_value"], result["chance_gap"]) == (0, 1, 0)
    assert result["gap_ci"][0] == 0 < result["gap_ci"][1]
    assert result["ratio"] == (1 if answer else None)


def test_an_image_with_people_of_two_groups():
    result = fairness([1, 0] * 12, [1] * 24, ["a", "b"] * 12, [row // 2 for row in range(24)])
    assert result["gap"] == 1
    assert result["gap_p_value"] < 0.005


def test_a_small_group_is_counted_and_listed():
    result = fairness([1, 1, 1, 0] * 20 + [0, 0], [1] * 82, ["a"] * 40 + ["b"] * 40 + ["tiny"] * 2)
    assert (result["worst_group"], result["gap"]) == ("tiny", 0.75)
    assert list(result["small_groups"]) == ["tiny"]
    # 1.96² x 0.72 x 0.28 / 0.1² is 77.
    assert result["small_groups"]["tiny"] == {"n_images": 2, "images_needed": pytest.approx(77, abs=4)}


def test_one_group_has_no_gap():
    result = fairness([1, 0], [1, 1], ["a", "a"])
    assert (result["gap"], result["gap_reason"], result["gap_p_value"]) == (None, "only one group", None)


def test_groupings_are_corrected_together():
    labels = [{"gender": "fm"[row % 2], "age": "yo"[row // 2 % 2]} for row in range(80)]
    result = fairness([int(row % 2 or row % 3 > 0) for row in range(80)], [1] * 80, labels)["by_grouping"]
    assert list(result) == ["age", "gender", "age & gender"]
    least = min(result.values(), key=lambda grouping: grouping["gap_p_value"])
    assert least["gap_p_adjusted"] == pytest.approx(3 * least["gap_p_value"])
