import csv
import json

import krippendorff
import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from humanscope.fusion.combiners import Combiner, fit_boosting, fit_ridge, folds
from humanscope.fusion.tables import photo_ratings
from humanscope.io.spreadsheets import write_sheet
from humanscope.metrics.rubric_fusion.compute import rubric_fusion
from humanscope.stats.agreement import krippendorff_alpha

# Spearman and Kendall of the four methods; the two gains with their intervals; the ceiling; alpha.
REFERENCE = {
    "vie_t2i": "0.5065 0.3769 0.5450 0.4061 0.550 0.408 0.582 0.435 .076 .042 .110 .058 .031 .087 0.875 0.5263",
    "vie_edit": "0.5113 0.4045 0.4598 0.3586 0.525 0.412 0.599 0.472 .088 .062 .114 .068 .047 .090 0.927 0.6912",
    "llm_rubric": "0.2462 0.1849 0.2462 0.1849 0.225 0.168 0.260 0.194 .014 -.048 .075 .009 -.038 .055 0.362 0.0648",
}
METHODS = ("best_single", "panel_mean", "fused_verdicts", "fused_all")


@pytest.fixture
def fuse(cli, tmp_path):
    def run(folder, *options, humans=None, status=0):
        tables = [
            "--judges",
            folder / "judges.csv",
            "--humans",
            humans or folder / "humans.csv",
            "--items",
            folder / "items.csv",
        ]
        shown = cli("fuse", *tables, "--out", tmp_path / "out", *options, status=status)
        return shown.err if status else json.loads((tmp_path / "out" / "fusion.json").read_text())

    return run


@pytest.fixture
def made_up(tmp_path):
    """Quality is colour plus shape. Each judge's verdict sees mostly colour, and is asked three times."""
    rng, items = np.random.default_rng(0), range(120)
    colour, shape = rng.normal(size=(2, 120))
    truths = [("overall", repeat, colour + 0.2 * shape) for repeat in range(3)] + [
        ("colour", 0, colour),
        ("shape", 0, shape),
    ]
    judged = [
        (item, judge, judge[0], dimension, repeat, truth[item] + 0.5 * rng.normal())
        for judge in ("a1", "b1", "c1")
        for dimension, repeat, truth in truths
        for item in items
    ]
    rated = [
        (item, rater, dimension, truth[item] + 0.3 * rng.normal())
        for dimension, truth in (("overall", colour + shape), ("form", shape))
        for rater in "xy"
        for item in items
    ]
    write_sheet(tmp_path / "judges.csv", ("item_id", "judge", "family", "dimension", "repeat", "score"), judged)
    write_sheet(tmp_path / "humans.csv", ("item_id", "rater", "dimension", "score"), rated)
    write_sheet(tmp_path / "items.csv", ("item_id", "group"), [(item, item // 2) for item in items])
    return tmp_path


@pytest.mark.parametrize("table", REFERENCE)
@pytest.mark.slow
def test_the_reference_results(table, fuse, data):
    found, expected = fuse(data / "fusion" / table, "--combiner", "ridge"), list(map(float, REFERENCE[table].split()))
    methods = [found["methods"][name][statistic] for name in METHODS for statistic in ("spearman", "kendall")]
    gains = [figure for gain in found["gain_over_best_single"].values() for figure in (gain["value"], *gain["ci"])]
    assert [*methods[:4], found["krippendorff_alpha"]] == pytest.approx([*expected[:4], expected[-1]], abs=0.0005)
    assert methods[4:] == pytest.approx(expected[4:8], abs=0.02 if table == "llm_rubric" else 0.005)
    assert [*gains, found["noise_ceiling"]] == pytest.approx(expected[8:15], abs=0.02)
    assert found["fusion_beats_best_single"] == (table != "llm_rubric") == ("does not beat" not in found["conclusion"])


@pytest.mark.slow
@pytest.mark.parametrize(("table", "expected"), [("vie_t2i", 0.582), ("vie_edit", 0.599)])
def test_the_default_combiner_keeps_the_gain_of_ridge(table, expected, fuse, data):
    found = fuse(data / "fusion" / table)
    assert (found["combiner"], found["outcome"]) == ("cautious", "win")
    assert found["methods"]["fused_all"]["spearman"] == pytest.approx(expected, abs=0.007)
    assert all(row["fused_all"] > row["chosen_single"] - 0.03 for row in found["label_budget"])


@pytest.mark.slow
def test_a_panel_declared_with_ridge_keeps_ridge(cli, fuse, made_up):
    cli("fuse", "--judges", made_up / "judges.csv", "--out", made_up / "out", "--declare", "--combiner", "ridge")
    assert fuse(made_up)["combiner"] == "ridge"


@pytest.mark.slow
def test_shuffled_human_scores_give_no_gain(fuse, data, tmp_path):
    with (data / "fusion" / "vie_t2i" / "humans.csv").open() as stream:
        header, *rows = csv.reader(stream)
    other = np.random.default_rng(0).permutation(985)
    write_sheet(tmp_path / "shuffled.csv", header, [(other[int(item)], *rest) for item, *rest in rows])
    found = fuse(data / "fusion" / "vie_t2i", "--panel", "gemini,gpt4v,llava", humans=tmp_path / "shuffled.csv")
    assert not found["fusion_beats_best_single"]
    assert found["gain_over_best_single"]["spearman"]["ci"][0] < 0


@pytest.mark.slow
def test_dimensions_that_know_more_beat_as_many_verdicts(fuse, made_up):
    found = fuse(made_up, "--dimension", "shape=form")
    assert found["gain_over_holistic_control"]["spearman"]["ci"][0] > 0.05
    assert found["controls"]["shuffled_dimensions"]["spearman"] < found["methods"]["fused_all"]["spearman"] - 0.1
    assert [cell["dimension_prompt"] > 0.5 > cell["verdict"] for cell in found["dimension_validity"]] == [True] * 3
    assert (found["calls_per_item"]["best_single"], found["calls_per_item"]["fused_all"]) == (3, 15)
    assert 1 < found["effective_judges"] < 1.5
    assert [row["labels"] for row in found["label_budget"]] == [25, 50]
    assert found["panels"][0]["p_adjusted"] < 0.001


@pytest.mark.slow
def test_the_module_gives_the_same_kind_of_answer_for_copies_of_one_judge():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=100)
    verdict = (truth + rng.normal(size=100)).tolist()
    found = rubric_fusion([[score, score] for score in verdict], truth.tolist(), columns=["a/overall", "b/overall"])
    assert (found["fusion_beats_best_single"], found["effective_judges"], found["noise_ceiling"]) == (
        False,
        pytest.approx(1),
        None,
    )


def test_groups_stay_in_one_fold():
    groups = np.arange(100) // 7
    tests = list(folds(groups, np.random.default_rng(0)))
    assert (np.sum(tests, axis=0) == 1).all()
    assert all(set(groups[test]).isdisjoint(groups[~test]) for test in tests)


def test_saved_combiners_predict_as_scikit_learn_does(monkeypatch):
    rng, fitted = np.random.default_rng(0), []
    columns = np.column_stack([rng.normal(size=(200, 3)) * [1, 10, 0.1], np.ones(200)])
    target = columns[:, 0] + columns[:, 1] / 10 + rng.normal(size=200)
    ridge = fit_ridge(columns, target, np.arange(200), rng)
    theirs = make_pipeline(StandardScaler(), Ridge(alpha=ridge.penalty)).fit(columns, target)
    assert ridge.predict(columns) == pytest.approx(theirs.predict(columns))
    stock = GradientBoostingRegressor.fit
    monkeypatch.setattr(GradientBoostingRegressor, "fit", lambda self, *rows: fitted.append(self) or stock(self, *rows))
    boosting = fit_boosting(columns, target, np.arange(200), rng)
    reloaded = type(boosting).model_validate_json(boosting.model_dump_json())
    assert reloaded.predict(columns) == pytest.approx(fitted[0].predict(columns))


def test_alpha_equals_the_krippendorff_package():
    rng = np.random.default_rng(0)
    table = (rng.normal(size=50) + rng.normal(size=(4, 50))).round()
    table[rng.random(table.shape) < 0.3] = np.nan
    ours = krippendorff_alpha([column[~np.isnan(column)].tolist() for column in table.T])
    assert ours.value == pytest.approx(krippendorff.alpha(table, level_of_measurement="interval"))


@pytest.mark.slow
def test_a_declared_panel_is_the_one_that_is_tested(cli, fuse, made_up):
    declare = ["fuse", "--judges", made_up / "judges.csv", "--out", made_up / "out", "--declare", "--panel", "a1,b1"]
    shown = cli(*declare).out
    assert "already holds" in fuse(made_up, "--panel", "c1", status=2)
    found = fuse(made_up)
    assert (list(found["judges"]), found["declaration"] in shown) == (["a1", "b1"], True)
    assert list(Combiner.read(made_up / "out" / "combiner.json").judges) == ["a1", "b1"]
    declaration = made_up / "out" / "declaration.json"
    declaration.write_text(declaration.read_text().replace("b1", "c1"))
    assert "edited" in fuse(made_up, status=2)


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("judges", "0,a1,a,overall,0,high", "'high', which is not a number"),
        ("judges", "0,a1,a,overall,0,99", "a second, different score"),
        ("judges", "0,a1,z,overall,9,1", "family is 'z' here"),
        ("humans", "0,x,overall,1", "x has already rated this in row 2"),
        ("items", "0,other", "another group"),
    ],
)
def test_a_bad_row_is_named(name, line, message, fuse, made_up):
    with (made_up / f"{name}.csv").open("a") as stream:
        stream.write(line + "\n")
    assert message in fuse(made_up, status=2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "image_id=user_id=score=difficulty=visual=composition=quality=semantic=vote_time=1=2=3=4\n71=u=7.0=2=1=2=3=4=9=0=1=0=0",
            {"overall": 7, "light_colour": 1, "composition": 2, "technical_quality": 3, "content": 4},
        ),
        (
            "sessionId,imageName,userId,aestheticScore,qualityScore,colorScore,lightScore,dofScore\ns1,71.jpg,u,3.5,3.1,2,3,4",
            {"overall": 3.5, "technical_quality": 3.1, "light_colour": 2.5, "depth": 4},
        ),
        ("sessionId,imageName,aestheticScore_1.0,aestheticScore_mean\ns1,71.jpg,0,3.25", {"overall": 3.25}),
    ],
    ids=["eva", "para", "para-means"],
)
def test_photo_rating_files(text, expected, tmp_path):
    (tmp_path / "votes.csv").write_text(text)
    assert sorted(photo_ratings(tmp_path / "votes.csv")) == sorted(
        ("71", name, score) for name, score in expected.items()
    )
