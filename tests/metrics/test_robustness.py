import pytest

from humanscope import InputError
from humanscope.metrics.robustness.compute import robustness


def paired(clean, perturbed):
    count = len(clean)
    return robustness([*clean, *perturbed], [1] * 2 * count, ["Clean"] * count + ["blur"] * count, [*range(count)] * 2)


def test_retention_is_a_ratio_of_means():
    result = paired([1, 1, 0, 0], [0, 1, 1, 1])
    assert (result["clean_accuracy"], result["perturbed_accuracy"], result["retention"]) == (0.5, 0.75, 1.5)
    assert result["flip_rate"] == 0.75


def test_no_clean_success_leaves_retention_undefined():
    result = paired([0, 0], [1, 0])
    assert (result["retention"], result["retention_ci"]) == (None, None)
    assert result["retention_reason"] == "no clean item was answered correctly"


@pytest.mark.parametrize("clean", [[1] * 10, [1, 0] * 5])
def test_ten_unchanged_answers_do_not_prove_full_retention(clean):
    low, high = paired(clean, clean)["retention_ci"]
    assert low < 0.8
    assert high > 1


def test_each_condition_and_severity_uses_its_own_clean_partners():
    result = robustness(
        [1, 1, 0, 1, 0, 0, 1],
        [1] * 7,
        ["clean", "blur", "blur", "noise", "clean", "noise", "noise"],
        ["a", "a", "a", "a", "b", "b", "orphan"],
        [None, 1, 5, 1, None, 1, 1],
    )
    assert {name: row["retention"] for name, row in result["by_condition"].items()} == {"blur": 0.5, "noise": 1}
    assert {name: row["retention"] for name, row in result["by_severity"].items()} == {"1": 1, "5": 0}
    assert result["n_unpaired"] == 1


def test_two_clean_rows_in_a_pair_are_refused():
    with pytest.raises(InputError, match="two clean rows"):
        robustness([1, 1], [1, 1], ["clean", "clean"], ["a", "a"])
