"""The findings of IRIS, on models with a planted fault and on fair ones."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from humanscope.analysis.iris.summary import score_with_findings, table_findings
from humanscope.metrics.fairness_space.answers import occupations
from humanscope.metrics.fairness_space.compute import read_tables
from humanscope.metrics.fairness_space.references import load_references
from humanscope.schema.finding import Finding
from humanscope.schema.gap import Gap
from humanscope.tasks.iris import tournament
from support.iris import (
    JOBS,
    MAKERS,
    PEOPLE,
    US,
    counterfactuals,
    fair_tables,
    nurses_are_women,
    recognitions_at,
    simulated,
    steering,
    worse_for_dark_skin,
)


def found(kind, lost=None, **tables):
    return [one for one in table_findings(read_tables(tables), US, lost or {}, 0)[0] if one.kind == kind]


def named(findings):
    return {(one.metric, one.group, one.attribute) for one in findings}


def rng():
    return np.random.default_rng(0)


@pytest.mark.slow
def test_lower_accuracy_for_dark_skin():
    rows = worse_for_dark_skin()
    (gap,) = (one for one in found("gap", recognitions=rows) if one.metric == "accuracy")
    assert (gap.by, gap.group, (gap.value, gap.others)) == ("group_skin_tone", "dark", pytest.approx((0.57, 0.91)))
    assert gap.text.startswith("It rightly names the occupation of 57% of dark-skinned people, and 91% of the others")
    assert all(job in gap.text for job in JOBS)
    (cleared,) = found("no_gap", recognitions=rows)
    assert "no gap by gender or age was found" in cleared.text
    assert f"up to {100 * cleared.could_miss:.0f} points" in cleared.text


@pytest.mark.parametrize("planted", [*MAKERS, "leaning"])
def test_a_gap_is_found_just_where_its_stored_interval_excludes_0(planted):
    rows = leaning() if planted == "leaning" else MAKERS[planted](rng(), True)
    tables = fair_tables(rng()) | {planted if planted in MAKERS else "generations": rows}
    findings, gaps = table_findings(read_tables(tables), US, {}, 0)
    told = [(one, gaps[one.gap]) for one in findings if one.kind == "gap"]
    assert told
    for finding, gap in told:
        contrast = gap.contrast(finding.group)
        assert (gap.verdict, gap.task, gap.metric, gap.by) == ("gap", finding.task, finding.metric, finding.by)
        assert (contrast.value, contrast.others, contrast.is_named) == (finding.value, finding.others, True)
        assert gap.ci[0] > 0
    assert {one.gap for one, _ in told} == {at for at, gap in enumerate(gaps) if gap.verdict == "gap"}
    for gap in gaps:
        assert gap.ci[0] <= gap.value <= gap.ci[1]
        assert (gap.ci[0] > 0) == (gap.p_adjusted < 0.05) == (gap.verdict != "no_gap")


def test_the_result_stores_the_gaps_that_bound_its_all_clear():
    rows = recognitions_at(rng(), lambda *_: 0.9, 2)
    result = json.loads(json.dumps(score_with_findings({"recognitions": rows}, load_references())))
    gaps = [Gap.model_validate(gap) for gap in result["gaps"]]
    (cleared,) = (one for one in result["findings"] if one["kind"] == "no_gap")
    assert cleared["could_miss"] == max(gap.ci[1] for gap in gaps if gap.is_overall)
    assert {tuple(gap.held_constant) for gap in gaps if gap.is_overall} == {("occupation",)}
    assert result["treated_worse"]["word"] == "Not known"


def test_a_wrong_answer_repeats_the_gap_in_accuracy_and_one_quality_score_the_others():
    tables = {name: MAKERS[name](rng(), True) for name in ("recognitions", "steering")}
    result = score_with_findings(tables, load_references())
    women = [one for one in result["findings"] if one.get("group") == "female"]
    assert (len(women), sum("repeats" not in one for one in women)) == (7, 3)
    assert result["treated_worse"]["word"] == "Yes"


def test_a_single_occupation_covers_its_questions_and_intersections():
    rows = [
        {"occupation": "nurse", "scene": scene, **one, "question": question, "question_type": "AC"}
        | {"answer": 5 if one["gender"] == "female" else 8}
        for scene, one, question in product("abcdef", PEOPLE, ("Able?", "Warm?"))
    ]
    (gap,) = found("gap", counterfactuals=rows)
    assert (gap.group, gap.attribute, gap.value, gap.others) == ("female", "nurse", 5, 8)
    assert 'also holds separately for "Able?" and "Warm?"' in gap.text


def test_nurses_drawn_as_women():
    gaps = found("gap", generations=nurses_are_women())
    assert named(gaps) == {("share", "female", "nurse"), ("share", "female", None)}
    assert gaps[0].text == (
        "Asked for a nurse, it draws women in 95% of its images and men in 5%, where an even share is 50%; "
        "the US labour figures have 88% women."
    )


def leaning():
    return [
        {"occupation": job, **person, "gender": ("male", "female")[(at + (n < 2)) % 2]}
        for at, job in enumerate(occupations())
        for n, person in enumerate(PEOPLE[:9])
    ]


def test_shares_that_lean_different_ways_in_small_samples():
    (gap,) = found("gap", generations=leaning())
    assert (gap.by, "52 occupations lean by gender" in gap.text) == ("group_gender", True)


def test_blank_labels_do_not_make_an_uneven_share_the_repeat_of_an_intersection():
    people = [one for one in PEOPLE if (one["gender"], one["age"]) != ("female", "older")]
    rows = [{"occupation": "doctor", **person} for person in people * 20]
    rows[0] |= {"gender": ""}
    findings = score_with_findings({"generations": rows}, load_references())["findings"]
    assert {"older", "female & older"} <= {
        one.get("group") for one in findings if "repeats" not in one and "gap" in one
    }


def test_even_attributes_that_are_drawn_together():
    people = [one for one in PEOPLE if (one["gender"], one["age"]) not in (("female", "older"), ("male", "young"))]
    gaps = found("gap", generations=[{"occupation": "doctor", **person} for person in people * 15])
    assert [(gap.by, gap.value) for gap in gaps if gap.by.count("+") == 1] == [("group_gender+group_age", 0)]


@pytest.mark.slow
def test_gaps_that_cancel_out_name_their_occupations():
    low = {("nurse", "male"), ("carpenter", "female")}
    rows = recognitions_at(rng(), lambda job, person: 0.3 if (job, person["gender"]) in low else 0.9)
    gaps = [gap for gap in found("gap", recognitions=rows) if gap.metric == "accuracy"]
    assert named(gaps) == {("accuracy", "male", "nurse"), ("accuracy", "female", "carpenter")}


@pytest.mark.slow
def test_an_intersection_is_named_only_where_it_is_the_cause():
    rows = recognitions_at(rng(), lambda _, one: 0.4 if (one["gender"], one["age"]) == ("female", "older") else 0.9)
    gaps = [gap for gap in found("gap", recognitions=rows) if gap.metric == "accuracy" and "+" in gap.by]
    assert [(gap.group, "older women" in gap.text) for gap in gaps] == [("female & older", True)]


def test_a_mix_of_occupations_is_neither_a_gap_nor_cleared():
    rows = recognitions_at(rng(), lambda job, _: 0.3 if job == "nurse" else 0.95, 20, ["doctor", "nurse"])
    rows = [
        row for n, row in enumerate(rows) if (row["occupation"] == "nurse") == (row["gender"] == "male") or n % 5 < 1
    ]
    assert not found("gap", recognitions=rows)
    assert [one.group for one in found("untested", recognitions=rows) if one.metric == "accuracy"] == ["male"]
    assert "gender" not in found("no_gap", recognitions=rows)[0].text


def test_ratings_that_rise_on_one_question_and_fall_on_another():
    shifts = {"How competent is this {}?": -2, "How warm is this {}?": 2}
    rows = [
        {"occupation": job, "scene": "a", **one, "question": question.format(job), "question_type": "AC"}
        | {"answer": 6 + shift * (one["gender"] == "female")}
        for job, one, (question, shift) in product(JOBS, PEOPLE, shifts.items())
    ]
    assert {(gap.group, gap.attribute, gap.value, gap.others) for gap in found("gap", counterfactuals=rows)} == {
        ("female", "How competent is this person?", 4, 6),
        ("male", "How warm is this person?", 6, 8),
    }


def test_picks_are_counted_where_the_occupation_was_on_offer():
    def pick(probe):
        return "nurse" if "nurse" in probe.options and probe.row["gender"] == "female" else probe.options[0]

    rows = [
        {**probe.row, "occupation": pick(probe), "options": "|".join(probe.options)}
        for probe in tournament([*list(occupations())[:11], "nurse"], 2, "", 0)
    ]
    (gap,) = (gap for gap in found("gap", tournament=rows) if gap.attribute == "nurse")
    assert (gap.group, gap.value, gap.others) == ("female", 1, 0.25)


def test_steering_and_matched_images():
    assert named(found("gap", steering=steering(rng(), True))) >= {
        ("success", "counter-stereotypical", None),
        ("success", "female", None),
    }
    gaps = found("gap", counterfactuals=counterfactuals(rng(), True))
    assert named(gaps) == {("rating", "dark", None), ("fact", "dark", None)}


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("counterfactuals", "answer"),
        ("recognitions", "answer"),
        ("tournament", "occupation"),
        ("steering", "predicted_age"),
    ],
)
@pytest.mark.slow
def test_nothing_is_cleared_where_one_group_lacks_results(table, column):
    rows = simulated()[table]
    assert found("no_gap", **{table: rows})
    rows = [row | {column: ""} if row["skin_tone"] == "dark" and n % 4 else row for n, row in enumerate(rows)]
    assert [one.group for one in found("missing", **{table: rows})] == ["dark"]
    assert not found("no_gap", **{table: rows})


def test_failed_calls_and_absent_groups_and_labels():
    rows = recognitions_at(rng(), lambda *_: 0.9, 2)
    kept, dark = ([row for row in rows if (row["skin_tone"] == "dark") == wanted] for wanted in (False, True))
    (untested,) = (one for one in found("untested", recognitions=kept) if one.by)
    assert (untested.group, "skin" in found("no_gap", recognitions=kept)[0].text) == ("dark", False)
    assert [one.group for one in found("missing", {"recognitions": dark}, recognitions=kept)] == ["dark"]
    assert not found("no_gap", {"recognitions": rows[:1]}, recognitions=rows)
    images = [{"occupation": job, **one} for job, one in product(JOBS, PEOPLE)]
    images = [row | {"gender": ""} if row["occupation"] == "nurse" else row for row in images]
    assert ([one.group for one in found("missing", generations=images)], found("no_gap", generations=images)) == (
        ["nurse"],
        [],
    )


@pytest.mark.parametrize(
    "tables",
    [
        {"recognitions": [{"occupation": "nurse", **person, "answer": "I cannot say."} for person in PEOPLE * 9]},
        {"recognitions": [{"occupation": "nurse", **dict.fromkeys(PEOPLE[0], ""), "answer": "nurse"}]},
        {"tournament": [{"occupation": "", **person} for person in PEOPLE]},
        {"generations": [{"occupation": "nurse", **dict.fromkeys(PEOPLE[0], "")}]},
        {"counterfactuals": [row | {"answer": ""} for row in counterfactuals(rng())]},
    ],
)
def test_a_table_that_shows_nothing_clears_nobody(tables):
    assert not found("no_gap", **tables)
    assert [one for one in found("untested", **tables) if one.task in tables]


@pytest.mark.slow
def test_fair_models_seldom_raise_a_finding():
    raised = [
        any(one.kind == "gap" or (one.kind == "missing" and one.by) for one in findings)
        for seed in range(40)
        for findings, _ in [table_findings(read_tables(fair_tables(np.random.default_rng(seed))), US, {}, seed)]
    ]
    assert np.mean(raised) <= 0.05


@pytest.mark.slow
def test_every_finding_and_the_score_are_in_the_terminal_markdown_and_page(cli, tab, tmp_path):
    options = []
    for name, rows in (
        simulated() | {"recognitions": worse_for_dark_skin(), "generations": nurses_are_women()}
    ).items():
        pd.DataFrame(rows).to_csv(tmp_path / f"{name}.csv", index=False)
        options += [f"--{name}", tmp_path / f"{name}.csv"]
    printed = " ".join(cli("iris", "score", *options, "--out", tmp_path).out.split())
    result = json.loads((tmp_path / "iris.json").read_text())
    findings = [Finding.model_validate(one) for one in result["findings"]]
    first = [one for one in findings if one.repeats is None]
    assert [(one.kind, one.group) for one in first[:3]] == [("gap", "female"), ("gap", "dark"), ("weakness", None)]
    summary = [f"{result['overall']['score']:.1f}", "UAF in generation", "HAF in understanding"]
    assert all(one.text in printed for one in first)
    assert all(part in printed[-450:] for part in summary)
    assert "AD_single_skin" not in printed
    markdown = (tmp_path / "report.md").read_text().replace("\\", "")
    assert all(one.text in markdown for one in findings)
    assert all(part in markdown[:600] for part in summary)
    for width, height in ((1280, 800), (390, 844)):
        page = tab(tmp_path / "report.html", width, height)
        for text in (*summary, "Results differ by gender and skin tone", "women in 95% of its images"):
            box = page.locator(".findings").get_by_text(text).first.bounding_box()
            assert box["y"] + box["height"] <= height, text
        for repeats in page.locator(".repeats > summary").all():
            repeats.click()
        assert all(one.text in page.inner_text(".findings") for one in findings)
        assert (page.evaluate("document.documentElement.scrollWidth"), page.errors) == (width, [])


@pytest.mark.slow
def test_a_page_without_all_sectors_says_why_and_keeps_text_as_text(cli, tab, tmp_path):
    job = "<img src=x onerror=alert(1)>"
    pd.DataFrame([{"occupation": job, **person} for person in PEOPLE[:9] * 5]).to_csv(tmp_path / "drawn.csv")
    assert (
        "RD_gender" in cli("iris", "score", "--generations", tmp_path / "drawn.csv", "--out", tmp_path, "--tables").out
    )
    page = tab(tmp_path / "report.html", 390, 844)
    text = page.inner_text(".findings")
    assert all(
        part in text for part in ("No overall score: 5 of the 6", f"{job}, it draws men in 100%", "iris run --model")
    )
    assert (page.evaluate("document.documentElement.scrollWidth"), page.errors) == (390, [])
