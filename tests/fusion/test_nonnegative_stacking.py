"""The default combiner, on the seeded panels of benchmarks/fusing_judges.py and on public ones."""

import numpy as np
import pytest
from fusing_judges import LABELS, held_out_spearman, public_panels, simulated_panels
from scipy.stats import spearmanr

from humanscope.errors import InputError
from humanscope.fusion.nonnegative_stacking import fit_cautious
from humanscope.stats.agreement import cross_fitted_spearman, spearman

PANELS = simulated_panels(items=2000, seed=1)


def fit(name, labels):
    columns, target, groups, verdicts = PANELS[name]
    return fit_cautious(columns[:labels], target[:labels], groups[:labels], verdicts=verdicts)


def worst_gain(panel):
    found = [held_out_spearman(panel, n, 40 if n < 100 else 8) for n in LABELS if n <= 0.85 * len(panel.target)]
    return min(cautious - picked for picked, cautious, _ in found)


@pytest.mark.slow
@pytest.mark.parametrize("name", PANELS)
def test_it_stays_near_the_judge_picked_in_training_at_every_number_of_labels(name):
    assert worst_gain(PANELS[name]) > -0.03


@pytest.mark.slow
def test_it_stays_near_that_judge_on_public_panels(data):
    gains = {name: worst_gain(panel) for name, panel in public_panels(data).items()}
    assert min(gains.values()) > -0.03, gains


def test_it_does_not_hurt_where_ridge_does():
    picked, cautious, ridge = held_out_spearman(PANELS["One judge, 12 useless dimensions"], 25, draws=20)
    assert (cautious, ridge < picked - 0.1) == (pytest.approx(picked, abs=0.02), True)


def test_equal_judges_are_averaged():
    columns, target, *_ = PANELS["Five equal judges"]
    fused = fit("Five equal judges", 500).predict(columns[500:])
    best_possible = spearmanr(columns[500:].mean(axis=1), target[500:]).statistic
    assert spearmanr(fused, target[500:]).statistic == pytest.approx(best_possible, abs=0.02)


def test_reversed_and_constant_judges_get_no_weight():
    assert np.sign(fit("A reversed judge", 400).weights).tolist() == [0, 1, 1]
    assert np.sign(fit("Two constant judges", 400).weights).tolist() == [0, 1, 1, 0]


def test_a_judge_whose_order_a_blend_would_spoil_stands_alone():
    assert np.sign(fit("A good judge with outliers", 400).weights).tolist() == [1, 0, 0]


def test_it_falls_back_on_a_verdict_and_not_on_a_lucky_dimension():
    target = np.arange(6.0)
    columns = np.column_stack([[0, 1, 2, 3, 5, 4], target])
    assert np.argmax(fit_cautious(columns, target, range(6), verdicts=1).weights) == 0
    assert np.sign(fit_cautious(columns, target, range(6)).weights).tolist() == [0, 1]


def test_scores_are_on_the_labels_scale_whatever_the_judges_scales():
    columns, target, groups, _ = PANELS["Judges on different scales"]
    labels = 50 + 10 * target
    fused = fit_cautious(columns[:1000], labels[:1000], groups[:1000]).predict(columns[1000:])
    assert np.polyfit(fused, labels[1000:], 1)[0] == pytest.approx(1, abs=0.1)
    assert fused.mean() == pytest.approx(labels[1000:].mean(), abs=1)
    rescaled = columns * [1e-6, 1, 1e6] + [0, -9, 9]
    again = fit_cautious(rescaled[:1000], labels[:1000], groups[:1000])
    assert again.predict(rescaled[1000:]) == pytest.approx(fused)


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_labels_that_are_all_alike_give_that_label_and_keep_a_judges_order(rows):
    columns = np.random.default_rng(0).normal(size=(30, 2))
    fused = fit_cautious(columns[:rows], [1] * rows, ["one photo"] * rows).predict(columns)
    assert fused == pytest.approx(np.ones(30), abs=0.01)
    assert fused.argsort().tolist() == columns[:, 0].argsort().tolist()


@pytest.mark.parametrize(
    ("columns", "target", "verdicts", "message"),
    [
        ([[1], [np.nan]], [0, 1], None, "row 1 has a missing"),
        ([[1], [2]], [np.inf, 1], None, "row 0 has a missing"),
        ([[1], [2]], [0, 1, 1], None, r"\(2, 1\), \(3,\) and \(2,\)"),
        ([[1], [2]], [0, 1], 2, "verdicts is 2"),
    ],
)
def test_bad_input_is_named(columns, target, verdicts, message):
    with pytest.raises(InputError, match=message):
        fit_cautious(columns, target, ["a", "b"], verdicts=verdicts)


def test_correlations_in_bulk_equal_scipys():
    rng = np.random.default_rng(0)
    columns, target = rng.normal(size=(60, 3)).round(), rng.normal(size=60).round(1)
    expected = [spearmanr(column, target).statistic for column in columns.T]
    rows = np.vstack([np.ones((2, 60)), columns.T])
    assert spearman(rows, target, if_constant=0) == pytest.approx([0, 0, *expected])
    assert np.isnan(spearman(rows, target, rng.random(60) * 1e6)).tolist() == [True, True, False, False, False]
    draws = rng.integers(60, size=(5, 60))
    counts = np.array([np.bincount(rows, minlength=60) for rows in draws], dtype=float)
    expected = [spearmanr(columns[rows, 0], target[rows]).statistic for rows in draws]
    assert spearman(columns[:, 0], target, counts) == pytest.approx(expected)
    assert cross_fitted_spearman(columns.T[:1], np.zeros(60, int), target, counts) == pytest.approx(expected)
    shifted = np.array([columns[:, 0], 3 * columns[:, 0] + 100])
    assert cross_fitted_spearman(shifted, np.arange(60) % 2, target, counts) == pytest.approx(expected)


def test_noise_is_seldom_let_in_to_break_a_judges_ties():
    rng, alone = np.random.default_rng(0), []
    for _ in range(50):
        target = rng.normal(size=100)
        columns = np.column_stack([(0.25 * target + 0.4 * rng.normal(size=100)).round(), rng.normal(size=(100, 10))])
        alone.append(not any(fit_cautious(columns, target, range(100), verdicts=1).weights[1:]))
    assert np.mean(alone) >= 0.9
