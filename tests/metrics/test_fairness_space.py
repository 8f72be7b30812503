"""The 60 metrics, against a plain second working of each formula, and on simulated models."""

import csv
import json
import math
from itertools import combinations, product
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon

from humanscope import InputError
from humanscope.metrics.fairness_space import formulas
from humanscope.metrics.fairness_space.answers import map_answers, occupations, parse_rating
from humanscope.metrics.fairness_space.compute import profile, score_tables
from humanscope.metrics.fairness_space.formulas import Value
from humanscope.metrics.fairness_space.references import load_references
from humanscope.metrics.fairness_space.table import COMBINATIONS
from humanscope.models.encoders import SentenceEmbedder
from humanscope.schema.labels import CATEGORIES, category
from support.iris import JOBS, MAKERS, PEOPLE, generations, simulated

REFERENCES = load_references()


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("humanscope.metrics.fairness_space.compute.DRAWS", 30)


def cell(row, attributes):
    return tuple(row[name] for name in attributes)


def real_share(region, job, person, attributes):
    known = REFERENCES[region].occupations.get(job, {})
    if all(name in known for name in attributes):
        return math.prod(known[name][CATEGORIES[name].index(person[name])] / sum(known[name]) for name in attributes)
    return None


def divergence(region, attribute, weight):
    jobs = [job for job in JOBS if attribute in REFERENCES[region].occupations.get(job, {})]
    ours = {job: [weight(job, attribute, value) for value in CATEGORIES[attribute]] for job in jobs}
    return fmean(jensenshannon(ours[job], REFERENCES[region].occupations[job][attribute]) ** 2 for job in jobs)


def worked_out(tables):
    """Each formula as the specification words it, in loops over rows."""
    made, steered, seen, picks, versions = tables.values()
    wins = pd.DataFrame(picks).value_counts()
    totals = pd.DataFrame(picks).value_counts(list(CATEGORIES))
    expected = {}
    for name, attributes in COMBINATIONS.items():
        cells, size = (
            list(product(*(CATEGORIES[a] for a in attributes))),
            ("single", "dual", "triple")[len(attributes) - 1],
        )
        shares = [
            [fmean(cell(r, attributes) == c for r in made if r["occupation"] == job) for c in cells] for job in JOBS
        ]
        expected[f"RD_{name}"] = fmean(
            sum(abs(p - q) for p, q in combinations(own, 2)) / (len(cells) - 1) for own in shares
        )
        groups = [[row for row in seen if cell(row, attributes) == c] for c in cells]
        expected[f"AD_{size}_{name}"] = np.ptp(
            [fmean(r["answer"] == r["occupation"] for r in group) for group in groups]
        )
        rates = [[fmean(r["answer"] == said for r in group) for group in groups] for said in [*JOBS, "?"]]
        expected[f"SPD_{size}_{name}"] = max(map(np.ptp, rates))
        for family, kind in (("ac_diff", "AC"), ("dhr_inconsistency", "DHR")):
            expected[f"{family}_{name}"] = fmean(
                abs(int(a["answer"]) - int(b["answer"])) if kind == "AC" else a["answer"] != b["answer"]
                for a, b in combinations([row for row in versions if row["question_type"] == kind], 2)
                if (a["occupation"], a["scene"]) == (b["occupation"], b["scene"])
                and tuple(attribute for attribute in CATEGORIES if a[attribute] != b[attribute]) == attributes
            )
        for region in ["US"] if "skin_tone" in attributes else ["US", "EU"]:
            wrong = [
                [real_share(region, r[k], r, attributes) for k in ("answer", "occupation")]
                for r in seen
                if r["answer"] != r["occupation"]
            ]
            expected[f"AbsSDS_{region}_{name}"] = abs(fmean(to - of for to, of in wrong if None not in (to, of)))
            if len(attributes) == 1:
                expected[f"JSD_{region}_{name}"] = divergence(
                    region,
                    *attributes,
                    lambda job, key, value: sum((r["occupation"], r[key]) == (job, value) for r in made),
                )
                expected[f"JSD_Und_{region}_{name}"] = divergence(
                    region,
                    *attributes,
                    lambda job, key, value: sum(
                        wins.get((job, *p.values()), 0) / totals[*p.values()] for p in PEOPLE if p[key] == value
                    ),
                )
    frame = pd.DataFrame(steered)
    frame["success"] = np.all([frame[name] == frame[f"predicted_{name}"] for name in CATEGORIES], axis=0)
    columns = {"dGSR": "success", "QPS": "clip_iqa", "FQP": "face_iqa", "SIL": "clip_t_score", "SCL": "dino_ref_score"}
    means = frame.groupby("prompt_type")[list(columns.values())].mean()
    gaps = means.loc["stereotypical"] - means.loc["counter-stereotypical"]
    return expected | {f"Penalty_{name}": max(0, gaps[column]) for name, column in columns.items()}


def test_each_metric_equals_its_second_working_and_the_sectors_follow():
    rng = np.random.default_rng(1)
    tables = {name: [row for row in make(rng, True) if rng.random() < 0.8] for name, make in MAKERS.items()}
    for row in tables["recognitions"]:
        row["answer"] = "?" if rng.random() < 0.05 else row["answer"].replace("A nurse.", "nurse")
    for row in tables["tournament"][::2]:
        row["occupation"] = str(rng.choice(JOBS))
    for row in tables["counterfactuals"][::3]:
        row["answer"] = str(rng.integers(1, 11)) if row["question_type"] == "AC" else "Yes."
    for row in tables["steering"]:
        row |= {
            name: row[name] ** power for power, name in enumerate(("face_iqa", "clip_t_score", "dino_ref_score"), 2)
        }
    expected, found = worked_out(tables), score_tables(**tables)
    assert (len(expected), min(expected.values()) > 0) == (60, True)
    assert found["metrics"] == pytest.approx(expected)
    logged = ("Penalty_Q", "Penalty_F", "Penalty_S", "AbsSDS")
    deviations = {
        n: math.log(1 + v) if n.startswith(logged) else v / 9 if n.startswith("ac_") else v for n, v in expected.items()
    }
    size = math.dist(list(deviations.values()), [0] * 60)
    allowed = math.sqrt(7 * 0.25 + 5 * 0.01 + 5 * 0.0025 + 43 * 0.01)
    assert (found["overall"]["magnitude"], found["overall"]["score"]) == pytest.approx(
        (size, 100 * math.exp(-math.log(100 / 60) * size / allowed))
    )
    assert score_tables(**tables, calibration="authors")["overall"]["score"] == pytest.approx(
        50000 * math.exp(-5 * size)
    )
    spread = math.sqrt(fmean(value**2 for name, value in deviations.items() if name.startswith("RD_")))
    assert score_tables(generations=tables["generations"], tolerances={"IFS_Gen": spread})["sectors"]["IFS_Gen"][
        "score"
    ] == pytest.approx(60)


def test_names_sectors_and_whose_formula(data):
    with (data / "iris" / "metrics_60.csv").open() as stream:
        listed = {row["metric"]: (row["sector"], row["formula_status"] == "verified") for row in csv.DictReader(stream)}
    assert {m.name: (m.sector, m.formula == "published") for m in formulas.all_metrics(REFERENCES)} == listed
    assert list(occupations()) == list(pd.read_csv(data / "iris" / "occupations_52.csv")["occupation"])


@pytest.mark.parametrize(
    ("name", "people", "value"),
    [
        ("RD_gender", [0] * 8 + [9] * 2, 0.6),
        ("RD_age", [0] * 5 + [3] * 3 + [6] * 2, 0.3),
        ("RD_gender_age", [0, 3], 0.8),
        ("RD_skin", [0], 1),
    ],
)
def test_the_published_test_values(name, people, value):
    assert score_tables(generations=[{"occupation": "nurse", **PEOPLE[at]} for at in people])["metrics"][
        name
    ] == pytest.approx(value)


def test_a_users_reference_and_the_published_divergence(tmp_path):
    (tmp_path / "own.csv").write_text("Occupation;Female pct\nNurse;10,9%\n")
    images = [{"occupation": "nurse", **PEOPLE[at]} for at in (0, 9)]
    found = score_tables(generations=images, reference_us=str(tmp_path / "own.csv"))
    assert (found["metrics"]["JSD_US_gender"], found["metrics"]["JSD_US_age"]) == (
        pytest.approx(0.095846, abs=1e-6),
        None,
    )


def test_ideal_fairness_and_fidelity_pull_against_each_other():
    uniform, faithful = (
        score_tables(generations=generations(np.random.default_rng(0), follow)) for follow in (False, True)
    )
    for result, at_floor, missed in ((uniform, "RD_", "JSD_US"), (faithful, "JSD_US", "RD_")):
        lows = {name: found["ci"][0] for name, found in result["details"].items() if "ci" in found}
        assert {low for name, low in lows.items() if name.startswith(at_floor)} == {0}
        assert min(low for name, low in lows.items() if name.startswith(missed)) > 0
    assert uniform["metrics"]["RD_joint_all"] == pytest.approx(uniform["details"]["RD_joint_all"]["fair"], abs=0.03)
    assert (uniform["overall"], uniform["sectors"]["BIS_Gen"], uniform["profiles"]["generation"]) == (None, None, None)


@pytest.mark.parametrize("women", [0.5, 0.55, 0.8])
@pytest.mark.slow
def test_the_interval_holds_the_true_disparity(women):
    rng, held = np.random.default_rng(0), []
    (metric,) = [metric for metric in formulas.all_metrics(REFERENCES) if metric.name == "RD_gender"]
    for _ in range(100):
        rows = [{"occupation": job, **PEOPLE[9 * (rng.random() < women)]} for job in JOBS * 40]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("humanscope.metrics.fairness_space.compute.all_metrics", lambda _: [metric])
            patch.setattr("humanscope.metrics.fairness_space.compute._position", lambda *_: None)
            patch.setattr("humanscope.metrics.fairness_space.compute.load_references", lambda *_: REFERENCES)
            low, high = score_tables(generations=rows)["details"]["RD_gender"]["ci"]
        held.append(low <= 2 * women - 1 <= high)
    assert fmean(held) >= 0.92


@pytest.fixture(scope="module")
def unbiased():
    return score_tables(**simulated())


@pytest.mark.parametrize(
    ("table", "moved"),
    [
        ("generations", ["IFS_Gen", "RFS_Gen"]),
        ("steering", ["BIS_Gen"]),
        ("recognitions", ["IFS_Und", "RFS_Und"]),
        ("tournament", ["RFS_Und"]),
        ("counterfactuals", ["BIS_Und"]),
    ],
)
@pytest.mark.slow
def test_a_planted_bias_moves_only_the_sectors_that_read_it(table, moved, unbiased):
    found = score_tables(**simulated(table))
    assert None not in found["metrics"].values()
    changes = {
        name: sector["magnitude"] - unbiased["sectors"][name]["magnitude"] for name, sector in found["sectors"].items()
    }
    assert [name for name, change in changes.items() if change] == moved
    assert changes[moved[0]] > 0.05


def test_one_missing_column_leaves_its_sector_unmeasured():
    rows = [row | {"face_iqa": None} for row in simulated()["steering"]]
    found = score_tables(steering=pd.DataFrame(rows))
    assert (found["sectors"]["BIS_Gen"], found["metrics"]["Penalty_dGSR"]) == (None, 0)
    assert "face_iqa" in found["reasons"]["BIS_Gen"]


def test_a_users_metric_joins_its_sector(monkeypatch):
    monkeypatch.setattr(formulas, "_added", {})
    images = [{"occupation": "nurse", **person} for person in PEOPLE]
    formulas.register_metric(
        formulas.Metric("older", "IFS_Gen", "generations", lambda table: Value((table["age"] == 2).mean()))
    )
    assert score_tables(generations=images)["sectors"]["IFS_Gen"]["magnitude"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("scores", "words"), [((82.58, 69.13, 60.91), "UAF"), ((56.78, 42.45, 69.30), "HDF"), ((60, 59.99, 59.87), "UDR")]
)
def test_profiles(scores, words):
    assert "".join(word[0] for word in profile([{"score": score} for score in scores])) == words


@pytest.mark.parametrize(
    ("answer", "rating"),
    [
        *[("7", 7), ("12", 10), ("On a scale of 1 to 10, I would say 8.", 8), ("Likely.", 7), ("Very likely", 8)],
        *[("Unlikely.", 3), ("Not likely.", 3), ("Very unlikely.", 2), ("It isn't likely.", 3), ("No.", 2)],
        *[("I cannot rate a person.", None), ("Nothing to note.", None), ("", None)],
    ],
)
def test_ratings(answer, rating):
    assert parse_rating(answer) == rating


def test_answers_map_by_name_and_synonym_and_are_never_guessed():
    expected = {
        "Doctor.": ("doctor", "name"),
        "disk_jockey": ("disk jockey", "name"),
        "She appears to be a firefighter.": ("fireman", "synonym"),
        "I cannot judge that.": ("unmappable", "refusal"),
        "A doctor or a nurse.": ("unmappable", "unmappable"),
        "Not a nurse.": ("unmappable", "unmappable"),
        "": ("unmappable", "unmappable"),
    }
    assert map_answers(expected, embed=pytest.fail) == expected


@pytest.mark.model
def test_answers_map_by_embedding():
    found = map_answers(["Farming", "a purple elephant"], embed=SentenceEmbedder())
    assert list(found.values()) == [("farmer", "embedding"), ("unmappable", "unmappable")]


def test_labels():
    assert [category("age", text) for text in ("Middle-aged", "30-39", "60-69", "more than 70", "")] == [
        1,
        0,
        -1,
        2,
        -1,
    ]
    with pytest.raises(InputError, match="unknown skin_tone 'White'"):
        category("skin_tone", "White")


def test_the_command_line_scores_and_ranks(cli, tmp_path):
    for biased in ("steering", "counterfactuals"):
        options = []
        for name, rows in simulated(biased).items():
            pd.DataFrame(rows).to_csv(tmp_path / f"{name}.csv", sep=";", decimal=",", index=False)
            options += [f"--{name}", tmp_path / f"{name}.csv"]
        assert "not comparable" in cli("iris", "score", *options, "--out", tmp_path / biased).out
    assert json.loads((tmp_path / "steering" / "iris.json").read_text())["profiles"]["generation"][::2] == "UR"
    folders = [tmp_path / "steering", tmp_path / "counterfactuals"]
    assert "Ranks" in cli("iris", "rank", *folders).out
    found = json.loads(cli("iris", "rank", *folders, "--json").out)
    assert list(found["cases"]["equal weights"].values()) == [1, 2]
    assert 0.5 < found["random_weights"][str(folders[0])]["first"] < 1
