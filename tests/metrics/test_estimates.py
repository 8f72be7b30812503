import numpy as np
import pytest
from scipy.stats import binomtest

from humanscope.stats.intervals import Mean, holm


@pytest.mark.parametrize(("right", "count"), [(0, 1), (0, 10), (10, 10), (3, 10), (610, 1000)])
def test_one_question_an_image_gives_wilsons_interval(right, count):
    found = Mean.of([1] * right + [0] * (count - right), np.arange(count)).estimate
    assert found.ci == pytest.approx(tuple(binomtest(right, count).proportion_ci(method="wilson")), abs=0.002)


@pytest.mark.parametrize("scores", [[1, 0, 1, 1] * 10, [1] * 40])
def test_repeating_each_question_adds_no_certainty(scores):
    once = Mean.of(scores, np.arange(40))
    repeated = Mean.of(np.repeat(scores, 20), np.repeat(np.arange(40), 20))
    assert repeated.estimate.ci == pytest.approx(once.estimate.ci)


def test_a_mean_of_one_task_with_itself_adds_no_certainty():
    mean = Mean.of([1, 0, 1, 1] * 10, np.arange(40))
    assert Mean.across([mean, mean]).estimate.ci == pytest.approx(mean.estimate.ci)


def test_a_few_wrong_answers_do_not_make_a_task_certain():
    perfect, hopeless = Mean.of([1] * 1000, np.arange(1000)), Mean.of([0] * 5, np.arange(1000, 1005))
    assert Mean.across([perfect, hopeless]).estimate.ci[1] == pytest.approx((1 + hopeless.estimate.ci[1]) / 2)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
