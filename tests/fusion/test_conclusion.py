"""What `fuse` concludes, and when it says so."""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from fusing_judges import write_published_judges
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from humanscope.cards.fusion import fusion_page
from humanscope.fusion import checks
from humanscope.fusion.combiners import HumanScores, PanelScores, Ridge
from humanscope.fusion.cross_validation import COMBINERS, CrossValidation, Predictions
from humanscope.fusion.study import Comparison, Evidence, conclude, study
from humanscope.progress import Watcher
from humanscope.stats.intervals import codes

AHEAD, LEVEL, BEHIND = (Comparison(0.4 + gain, 0.4, (gain - 0.05, gain + 0.05)) for gain in (0.1, 0.01, -0.1))


def panel_of(families=None, **judges):
    repeats = {(name, "overall"): np.array(scores, float)[:, None] for name, scores in judges.items()}
    items = [str(item) for item in range(len(next(iter(judges.values()))))]
    return PanelScores(items, repeats, families or {name: name for name in judges})


def rated(*raters, systems=None):
    names = None if systems is None else list(map(str, systems))
    return HumanScores({"overall": np.transpose(raters).tolist()}, list(map(str, range(len(raters[0])))), names)


@pytest.mark.parametrize(
    ("overall", "kendall", "within", "name", "outcome", "words"),
    [
        (AHEAD, 0.1, None, None, "win", "Fusion beats the best single judge, j. "),
        (AHEAD, 0.1, AHEAD, 0.2, "win", "over all items and within systems."),
        (AHEAD, 0.1, AHEAD, 0.7, "win", "The system's name alone scores 0.700"),
        (AHEAD, 0.1, LEVEL, 0.2, "no_clear_gain", "only from telling the systems apart"),
        (AHEAD, 0.1, None, 0.9, "no_clear_gain", "not tested within systems"),
        (AHEAD, -0.01, None, None, "no_clear_gain", "but not in Kendall's"),
        (Comparison(-0.1, -0.3, (0.1, 0.3)), 0.1, None, None, "no_clear_gain", "neither agrees with people"),
        (LEVEL, 0.1, None, None, "no_clear_gain", "+0.010 (95% interval -0.040 to +0.060)"),
        (LEVEL, 0.1, AHEAD, 0.2, "no_clear_gain", "although it is ahead within systems"),
        (Comparison(0.39, 0.4, (-0.03, -0.0001)), 0, None, None, "no_clear_gain", "to +0.000)"),
        (AHEAD, 0.1, BEHIND, 0.2, "loss", "within systems, although it is ahead over all items"),
        (BEHIND, -0.1, None, None, "loss", "Fusion loses to the best single judge, j. "),
        (BEHIND, -0.1, AHEAD, 0.2, "loss", "although it is ahead within systems"),
    ],
)
def test_each_outcome(overall, kendall, within, name, outcome, words):
    found = conclude(Evidence("j", overall, kendall, within, name))
    assert (found["outcome"], found["fusion_beats_best_single"]) == (outcome, outcome == "win")
    assert words in found["conclusion"]
    assert ("Fusion beats" in found["conclusion"]) == (outcome == "win")


@pytest.mark.slow
@pytest.mark.parametrize("combiner", ["cautious", "ridge"])
def test_a_gain_that_only_tells_systems_apart_is_a_loss_within_them(combiner):
    rng, systems = np.random.default_rng(0), np.arange(600) % 6
    level, own = np.linspace(-2, 2, 6)[systems], rng.normal(size=600)
    judges = {"reads": level + 1.5 * own + rng.normal(size=600), "style": level + 1.7 * rng.normal(size=600)}
    target = level + 0.6 * own + 0.5 * rng.normal(size=600)
    found = study(panel_of(**judges), rated(target, systems=systems), combiner=combiner).report
    within = np.mean([spearmanr(judges["reads"][systems == s], target[systems == s]).statistic for s in range(6)])
    gain, methods = found["gain_within_systems"]["spearman"], found["methods"]
    assert found["gain_over_best_single"]["spearman"]["ci"][0] > 0
    assert methods["best_single"]["spearman_within_systems"] == pytest.approx(within)
    assert gain["value"] == pytest.approx(methods["fused_all"]["spearman_within_systems"] - within)
    assert gain["ci"][0] < gain["value"] < gain["ci"][1] < 0
    assert (found["outcome"], found["fusion_beats_best_single"]) == ("loss", False)
    assert f"name alone scores {found['controls']['system_identity']['spearman']:.3f}" in found["conclusion"]
    page = fusion_page(found)
    assert (page.card.findings[0].kind, page.lead.marks[1].value) == ("Weak", gain["value"])


@pytest.mark.slow
def test_the_interval_within_systems_holds_the_true_difference():
    """Two fixed judges with Pearson correlations of 0.6 and 0.4 within systems, whose levels one of them sees."""
    rng, systems, held = np.random.default_rng(0), np.arange(240) % 4, []
    truth = 6 / np.pi * (np.arcsin(0.3) - np.arcsin(0.2))
    for seed in range(60):
        own, first, second = rng.normal(size=(3, 240))
        judges = Predictions.raw(0.6 * own + 0.8 * first), Predictions.raw(0.4 * own + 0.84**0.5 * second + systems)
        cv = CrossValidation(own + systems, np.arange(240) // 4, COMBINERS["cautious"], seed)
        low, high = cv.gain_within_systems(*judges, [np.flatnonzero(systems == s) for s in range(4)]).ci
        held.append((low < truth < high, high - low))
    coverage, width = np.mean(held, axis=0)
    assert coverage >= 0.88
    assert width < 0.32


@pytest.mark.slow
def test_one_judge_fused_is_that_judge_and_a_system_with_no_order_is_left_out():
    rng, systems = np.random.default_rng(0), np.arange(150) % 3
    label = (rng.random(150) < 0.3) * (systems > 0) * 1.0
    judge = np.where(rng.random(150) < 0.15, 1 - label, label)
    found = study(panel_of(only=judge), rated(label, systems=systems)).report
    assert found["methods"]["fused_all"] == pytest.approx(found["methods"]["best_single"])
    assert found["methods"]["fused_all"]["auc"] == pytest.approx(roc_auc_score(label, judge))
    assert f"ties, is {roc_auc_score(label, judge):.3f} against" in found["conclusion"]
    assert [row["fused_all"] for row in found["label_budget"]] == pytest.approx([spearmanr(judge, label)[0]] * 3)
    assert (found["outcome"], found["gain_within_systems"]["n_systems"]) == ("no_clear_gain", 2)


def test_ranking_within_fits_finds_no_agreement_in_noise():
    """Ranks are taken among all items, some of which a fit has seen, so this is where a leak would show."""
    rng, found = np.random.default_rng(0), []

    def memorise(columns, target, groups, rng):
        return Ridge(penalty=0, intercept=0, weights=np.linalg.lstsq(columns, target)[0].tolist())

    for seed in range(20):
        cv = CrossValidation(rng.normal(size=100), codes(range(100)), COMBINERS["cautious"], seed)
        found.append(cv.spearman(cv.out_of_fold(rng.normal(size=(100, 20)), memorise)))
    assert np.mean(found) == pytest.approx(0, abs=0.06)


@pytest.mark.slow
def test_a_score_above_the_ceiling_is_explained():
    """Each rater attends to one half of quality, and the judge sees both."""
    rng = np.random.default_rng(0)
    shared, first, second = rng.normal(size=(3, 100))
    humans = rated(shared + first, shared + second)
    above = study(panel_of(sharp=2 * shared + first + second), humans).report
    assert f"sharp, 1.000, is above the noise ceiling of {above['noise_ceiling']:.3f}" in above["noise_ceiling_note"]
    assert above["noise_ceiling_note"] in fusion_page(above).card.cautions
    assert study(panel_of(dull=shared + 2 * rng.normal(size=100)), humans).report["noise_ceiling_note"] is None


def test_the_conclusion_is_announced_after_progress_and_before_any_control():
    class AnnouncedError(Exception):
        pass

    def announce(conclusion):
        raise AnnouncedError(conclusion)

    events = []
    watcher = Watcher(lambda *stage: events.append(stage), lambda: events.append("step"))
    target = np.arange(30.0)
    with pytest.raises(AnnouncedError, match="does not beat the best single judge, a"):
        study(panel_of(a=target, b=-target), rated(target), progress=lambda: nullcontext(watcher), announce=announce)
    assert events == [("Fusing", 0, 20), *["step"] * 20]


@pytest.mark.parametrize(
    ("families", "possible"), [("aab", 0), ("aabcd", 7), ("abcde", 10), ("abcdefghijklmnopqrstuvwxyz1234", 4060)]
)
def test_at_most_ten_trios_are_fitted(families, possible):
    owners = {f"j{at}": family for at, family in enumerate(families)}
    panel = panel_of(owners, **{judge: [0, 1] for judge in owners})
    trios = checks.draw_trios(panel, seed=0)
    assert (checks.count_trios(panel), len(set(trios))) == (possible, min(possible, 10))
    assert all(len({owners[judge] for judge in trio}) == 3 for trio in trios)


@pytest.mark.slow
def test_the_published_judges_of_msts(cli, data, tmp_path):
    folder = write_published_judges(data / "judged" / "msts_en.jsonl", tmp_path)
    tables = [part for name in ("judges", "humans", "items") for part in (f"--{name}", folder / f"{name}.csv")]
    shown = cli("fuse", *tables, "--out", tmp_path / "out")
    found = json.loads((tmp_path / "out" / "fusion.json").read_text())
    assert shown.out.startswith("Fusion does not beat the best single judge, gemini-1.5-pro.")
    assert ("1,200 items in 200 groups" in shown.err, "10 of 56 possible panels" in shown.out) == (True, True)
    assert (found["combiner"], found["weight_shares"]["gemini-1.5-pro"]) == ("cautious", 1)
    assert found["methods"]["fused_all"]["spearman"] == pytest.approx(0.677, abs=0.03)


def test_the_report_decides_on_a_reversed_judge_and_on_weak_raters_and_the_page_says_so():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=200)
    ratings = truth[:, None] + rng.normal(0, 2.5, (200, 2))
    target = ratings.mean(axis=1)
    humans = HumanScores({"overall": ratings.tolist()}, [str(item) for item in range(200)])
    report = study(panel_of(right=target + rng.normal(size=200), backwards=-target), humans).report
    assert {name: judge["runs_against_people"] for name, judge in report["judges"].items()} == {
        "backwards": True,
        "right": False,
    }
    assert report["raters_agree_little"]
    card = fusion_page(report).card
    assert "The scores of backwards run against people's" in card.tables[1].notes[1]
    assert "The raters agree little, so these ratings say little about any judge." in card.cautions


def test_a_released_report_still_renders():
    report = json.loads((Path(__file__).parents[1] / "frozen" / "1" / "fused" / "fusion.json").read_text())
    card = fusion_page(report).card
    assert card.findings[0].text == report["conclusion"]
    assert card.tables[0].rows[3][1] == f"{report['methods']['fused_all']['spearman']:.3f}"


def test_every_method_is_given_the_same_labels():
    seen = {0: [], 5: []}
    cv = CrossValidation(np.arange(50.0), np.arange(50), COMBINERS["cautious"], seed=0)
    for draws, labels in seen.items():

        def fit(columns, target, groups, rng, draws=draws, labels=labels):
            labels.append(target.tolist())
            return Ridge(penalty=0, intercept=rng.random(draws).sum(), weights=[1])

        cv.out_of_fold(cv.target[:, None], fit, labels=25)
    assert (seen[0], len(seen[0][0])) == (seen[5], 25)
