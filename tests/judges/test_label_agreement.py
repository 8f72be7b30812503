import krippendorff
import numpy as np
import pytest
from scipy.stats import pearsonr, rankdata, spearmanr
from sklearn.metrics import brier_score_loss, cohen_kappa_score, roc_auc_score

from humanscope import InputError
from humanscope.judges.agreement import agreement_with_people, rater_agreement


def noisy(count=300, seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(count) < 0.35).astype(float)
    return np.clip(0.3 + 0.3 * labels + rng.normal(0, 0.2, count), 0, 1).round(1), labels, rng


def test_the_figures_are_those_of_scikit_learn_and_scipy():
    scores, labels, rng = noisy()
    weights = rng.integers(1, 5, len(scores))
    found = agreement_with_people(scores, labels, weights=weights)
    assert (found.n, found.n_yes) == (300, labels.sum())
    assert 0.5 in scores
    assert found.kappa == pytest.approx(cohen_kappa_score(scores > 0.5, labels))
    assert found.auc == pytest.approx(roc_auc_score(labels, scores))
    assert found.spearman == pytest.approx(spearmanr(scores, labels).statistic)
    assert found.weighted.kappa == pytest.approx(cohen_kappa_score(scores > 0.5, labels, sample_weight=weights))
    assert found.weighted.auc == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
    assert found.weighted.spearman == pytest.approx(spearmanr(scores.repeat(weights), labels.repeat(weights)).statistic)
    assert found.mean.error == pytest.approx(np.average(scores - labels, weights=weights))
    assert found.yes_rate.judge == pytest.approx(np.average(scores > 0.5, weights=weights))
    assert found.calibration.brier == pytest.approx(brier_score_loss(labels, scores, sample_weight=weights))


def test_graded_labels_have_no_kappa():
    scores, labels = [0.1, 0.4, 0.3, 0.9, 0.2], [0, 0, 0.25, 1, 0.5]
    found = agreement_with_people(scores, labels)
    assert (found.kappa, found.auc, found.weighted, found.yes_rate) == (None,) * 4
    assert found.reasons["kappa"] == "the labels are not binary"
    assert found.spearman == pytest.approx(spearmanr(scores, labels).statistic)
    assert found.auc_above_lowest == pytest.approx(roc_auc_score([0, 0, 1, 1, 1], scores))
    assert found.intervals == {}


def test_what_does_not_vary_is_null_with_a_reason():
    flat = agreement_with_people([0.9] * 4, [0, 1, 0, 1])
    assert (flat.kappa, flat.auc, flat.spearman) == (0, 0.5, None)
    assert agreement_with_people([0, 1], [1, 1]).reasons["auc"] == "all the labels are the same"
    unscored = agreement_with_people([np.nan] * 2, [0, 1], lengths=[1, 2])
    assert (unscored.n, unscored.n_without_score, unscored.kappa, unscored.mean) == (0, 2, None, None)


def test_intervals_resample_groups():
    scores, labels, rng = noisy(100)
    alone = agreement_with_people(scores, labels)
    copied = agreement_with_people(scores.repeat(8), labels.repeat(8), np.arange(100).repeat(8))
    assert copied.n_groups == 100
    for name in ("kappa", "auc", "spearman"):
        assert copied.intervals[name] == pytest.approx(alone.intervals[name])
    resampled = [spearmanr(scores[rows], labels[rows]).statistic for rows in rng.integers(100, size=(500, 100))]
    assert alone.intervals["spearman"] == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.04)
    assert agreement_with_people(scores, labels, seed=1).intervals != alone.intervals


def test_calibration():
    found = agreement_with_people([0.1, 0.1, 0.9, 1.0], [0, 1, 1, 1], weights=[3, 1, 2, 2]).calibration
    assert [(part.low, part.n, part.mean_label) for part in found.bins] == [(0, 2, 0.25), (0.8, 2, 1)]
    assert found.expected_error == pytest.approx(0.5 * 0.15 + 0.5 * 0.05)


def test_a_judge_that_only_sees_length_has_no_lead():
    rng = np.random.default_rng(0)
    lengths = rng.integers(10, 500, 300)
    labels = (lengths + rng.normal(0, 100, 300) < 250).astype(float)
    scores = np.clip(1 - lengths / 500 + rng.normal(0, 0.05, 300), 0, 1)
    found = agreement_with_people(scores, labels, lengths=lengths).length
    assert found.with_labels == pytest.approx(spearmanr(lengths, labels).statistic)
    assert found.auc == pytest.approx(roc_auc_score(labels, -lengths))
    assert found.lead == pytest.approx(spearmanr(scores, labels).statistic + found.with_labels)
    assert found.lead_ci[0] < 0
    given = rankdata(lengths)
    rests = [ranks - np.polyval(np.polyfit(given, ranks, 1), given) for ranks in map(rankdata, (scores, labels))]
    assert found.spearman_given_length == pytest.approx(pearsonr(*rests).statistic)


def test_slices_count_their_unscored_rows():
    scores, labels, _ = noisy(90)
    scores[60:] = np.nan
    found = agreement_with_people(scores, labels, languages=np.repeat(["english", "korean", "tamil"], 30))
    assert found.by_language["korean"].auc == pytest.approx(roc_auc_score(labels[30:60], scores[30:60]))
    assert (found.by_language["tamil"].n, found.by_language["tamil"].n_without_score, found.n) == (0, 30, 60)


def test_people_are_paired_by_their_first_two_raters():
    ratings = [(1, 1, None), (0, 0, None), (1, 0, 1), (1, None, 1), (0, 0), (1,), ()]
    found = rater_agreement(ratings, range(7), np.ones(7), binary=True)
    assert (found.n, found.kappa) == (4, pytest.approx(cohen_kappa_score([1, 0, 1, 0], [1, 0, 0, 0])))
    padded = np.array([[*row, None, None, None][:3] for row in ratings], dtype=float).T
    assert found.alpha == pytest.approx(krippendorff.alpha(padded))
    assert rater_agreement([(1,), ()], range(2), np.ones(2), binary=True) is None


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [([3, 1], [0, 1], "a score should be a fraction from 0 to 1, not 3"), ([0], [0, 1], "differ in length")],
)
def test_bad_arrays(scores, labels, message):
    with pytest.raises(InputError, match=message):
        agreement_with_people(scores, labels)
