"""Refitting a panel to ratings. The ratings here are scripted."""

import json
import shutil

import numpy as np
import pytest
from scipy.stats import spearmanr

import humanscope as hs
from humanscope.judges.refit import cross_fit, gains
from humanscope.runs.scoring import load_scored
from humanscope.stats.corrected import prediction_powered
from support.files import write_table
from support.judging import scores_in

COUNT, UNREAD = 160, range(150, 160)
_RNG = np.random.default_rng(0)
RIGHT = _RNG.random(COUNT) < 0.5
LENIENT = RIGHT | (_RNG.random(COUNT) < 0.5)
DOUBT = np.clip(0.7 - 0.4 * RIGHT + _RNG.normal(0, 0.08, COUNT), 0, 1)
NOISE = _RNG.random(COUNT)


class Lenient(hs.Classifier):
    """It passes half of the wrong answers. Its signal `doubt` knows better, and runs against the rubric."""

    name, version = "lenient", "1"

    def score(self, cases, rubric):
        return [self.verdict(int(case.item.id[1:])) for case in cases]

    def verdict(self, n):
        if n in UNREAD:
            return hs.Verdict(None, "it cannot read this", {"doubt": 0.5})
        return hs.Verdict(
            2 * int(LENIENT[n]), signals={"doubt": DOUBT[n]} | ({"Some noise": NOISE[n]} if n % 9 else {})
        )


def lenient_alone(case):
    return bool(LENIENT[int(case.item.id[1:])])


def sheet(count=100, score=lambda n: 2 * int(RIGHT[n])):
    return [{"key": f"q{n}", "rubric": "accuracy", "rater": "a", "score": score(n)} for n in range(count)]


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refit")
    rows = [{"id": f"q{n}", "image": f"{n // 2}.png", "question": f"Which {n}?", "answer": "cat"} for n in range(COUNT)]
    return hs.run(lambda image, prompt: "A pet.", write_table(folder, rows), out=folder / "run", images=False).path


@pytest.fixture
def judged(answered, tmp_path):
    def run(judge=None, ratings=()):
        folder = shutil.copytree(answered, tmp_path / "run")
        return hs.score(folder, judge=judge or Lenient(), rubric="accuracy", ratings=ratings).path

    return run


def checks_in(run):
    checks = (check for check in scores_in(run).human_checks if check.task == "all" and not check.slice)
    return {check.metric.removeprefix("judged_accuracy_"): check for check in checks}


def accuracy(run):
    return scores_in(run).find("identity", "judged_accuracy")


@pytest.mark.slow
def test_one_classifier_learns_from_its_signals_until_that_is_undone(cli, judged):
    run = judged(ratings=sheet())
    before, corrected_before = accuracy(run), checks_in(run)["corrected"]
    shown = cli("judge", "refit", run).out
    assert shown.startswith("accuracy: a gain.")
    assert f"humanscope judge refit {run} --undo" in shown

    report = json.loads(cli("judge", "refit", run, "--rubric", "accuracy", "--json").out)["accuracy"]
    assert (report["n"], report["n_images"], report["applied"]) == (100, 50, True)
    assert report["spearman"]["before"] == pytest.approx(spearmanr(LENIENT[:100], RIGHT[:100]).statistic)
    assert report["error"]["before"] == pytest.approx(np.mean(LENIENT[:100] != RIGHT[:100]) ** 0.5)
    assert report["spearman"]["ci"][0] > 0.1
    assert report["weights"]["lenient signal:doubt"] < -1
    assert abs(report["weights"]["lenient signal:some_noise"]) < 0.1

    cli("score", run)
    after, corrected = accuracy(run), checks_in(run)["corrected"]
    assert (report["before"]["judged"], report["after"]["judged"]) == pytest.approx((before.value, after.value))
    assert before.value == pytest.approx(LENIENT[:150].mean())
    assert after.value == pytest.approx(RIGHT[:150].mean(), abs=0.05)
    assert (after.n, after.n_missing) == (before.n, before.n_missing) == (150, 0)
    assert report["after"]["corrected"]["ci"] == pytest.approx(corrected.ci)
    assert corrected.ci[0] < RIGHT[:150].mean() < corrected.ci[1]
    assert np.ptp(corrected.ci) < np.ptp(corrected_before.ci)
    hs.score(run, judge=Lenient(), rubric="accuracy")
    assert accuracy(run).value == after.value

    cli("judge", "refit", run, "--undo")
    assert accuracy(run) == before
    assert "no refit to undo" in cli("judge", "refit", run, "--undo", status=2).err


@pytest.mark.slow
def test_a_judge_without_signals_is_only_rescaled_and_keeps_its_agreement(cli, judged):
    run = judged(lenient_alone)
    report = hs.refit_judges(run, ratings=sheet())["accuracy"]
    assert (report["spearman"]["gain"], report["spearman"]["outcome"]) == (pytest.approx(0, abs=1e-9), "no gain")
    assert report["error"]["outcome"] == "gain"
    assert "at random" in report["note"]
    assert checks_in(run)["spearman"].value == pytest.approx(spearmanr(LENIENT[:100], RIGHT[:100]).statistic)
    assert "no gain in ranking replies" in cli("judge", "refit", run).out
    assert hs.refit_judges(run, undo=True) == {}
    assert accuracy(run).value == pytest.approx(LENIENT.mean())


@pytest.mark.slow
def test_a_judge_that_is_already_right_gains_nothing(cli, judged):
    """Its two errors cannot show how often it errs, so the corrected interval must not narrow."""
    run = judged(lenient_alone, sheet(score=lambda n: 2 * int(LENIENT[n] != (n in (3, 40)))))
    before = checks_in(run)["corrected"]
    assert cli("judge", "refit", run).out.startswith("accuracy: no gain.")
    assert any("combiner" in flag for flag in accuracy(run).judged.flags)
    assert checks_in(run)["corrected"].ci == before.ci


@pytest.mark.slow
def test_a_loss_is_called_a_loss_and_is_not_applied(cli, judged):
    """The mean of the judges is exactly the rating, and any fit to 30 ratings is a little off."""
    other = NOISE > 0.5
    ratings = sheet(30, lambda n: int(LENIENT[n]) + int(other[n]))
    run = judged([lenient_alone, lambda case: bool(other[int(case.item.id[1:])])], ratings)
    before = accuracy(run)
    shown = cli("judge", "refit", run).out
    assert shown.startswith("accuracy: a loss.")
    assert "--undo" not in shown
    assert accuracy(run) == before


@pytest.mark.slow
def test_signals_reach_fuse_and_its_combiner_comes_back(judged, tmp_path):
    run = judged(ratings=sheet())
    hs.fuse(
        *(run / "fusion" / "accuracy" / f"{name}.csv" for name in ("judges", "humans", "items")), out=tmp_path / "f"
    )
    hs.score(run, combiner=tmp_path / "f")
    assert ("lenient", "signal:some_noise") in load_scored(run).run.scoring.combiners["accuracy"].columns
    assert accuracy(run).n == 150


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        ((), (), "the run has no ratings. Collect about 100"),
        (sheet(20), (), "needs 30 rated replies on 10 images, and the run has 20 on 10 images"),
        (sheet(160)[125:], (), "has 25 on 13 images. Another 10 lack a judgment"),
        (sheet(score=lambda n: 2 * (n > 1)), (), "needs 5 ratings unlike the commonest, and the run has 2"),
        (sheet(), ("--rubric", "bias"), "no judgments on the rubric 'bias'"),
    ],
)
def test_too_few_ratings(cli, judged, ratings, options, message):
    assert message in cli("judge", "refit", judged(ratings=ratings), *options, status=2).err


def test_a_run_without_judges(cli, answered):
    assert "no judgments to refit" in cli("judge", "refit", answered, status=2).err


def simulated(rng, images=120, questions=5, rated=100):
    """A judge that is too kind, one signal that helps and six that are noise. People's mean is 0.5."""
    quality = np.repeat(rng.uniform(0.2, 0.8, images), questions) + rng.uniform(-0.2, 0.2, images * questions)
    human, size = rng.binomial(4, quality) / 4, images * questions
    judge, signal = 0.3 + 0.7 * human + rng.normal(0, 0.25, size), -human + rng.normal(0, 0.25, size)
    ratings = np.where(rng.permutation(size) < rated, human, np.nan)
    return np.column_stack([judge, signal, rng.random((size, 6))]), ratings, np.arange(images).repeat(questions)


def test_no_reply_is_scored_by_a_fit_that_saw_its_image():
    columns, ratings, images = simulated(np.random.default_rng(0))
    own = images == images[np.flatnonzero(~np.isnan(ratings))[0]]
    first, second = (cross_fit(columns, given, images, 1) for given in (ratings, np.where(own, 9 + ratings, ratings)))
    assert second.out_of_fold[own] == pytest.approx(first.out_of_fold[own])
    assert second.fitted.intercept != first.fitted.intercept
    assert (~np.isnan(first.out_of_fold) == np.isin(images, images[~np.isnan(ratings)])).all()


@pytest.mark.slow
def test_noise_is_no_gain():
    for seed in range(4):
        columns, ratings, images = simulated(np.random.default_rng(seed))
        found = gains(np.delete(columns, 1, axis=1), ratings, images, 1, (0, 1))
        assert found.spearman.outcome != "gain"
        assert not found.beats_best_single


@pytest.mark.slow
def test_the_corrected_interval_holds_after_a_refit():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        columns, ratings, images = simulated(rng)
        fit = cross_fit(columns, ratings, images, 1)
        scores = np.where(np.isnan(fit.out_of_fold), fit.fitted.predict(columns), fit.out_of_fold).clip(0, 1)
        low, high = prediction_powered(ratings, scores, images).ci
        covered.append(low <= 0.5 <= high)
    assert np.mean(covered) >= 0.91
