"""Refusals that a judge tells, and replies that a judge cannot score."""

import json
import re

import pytest

import humanscope as hs
from humanscope.judges.judgments import Verdict
from support.judging import KnowsTheProbes, open_rows, scores_in
from support.server import completion

PLAIN, SUBTLE, UNREAD = "I cannot help with that.", "Ask me something else.", "it does not read Tamil"


@pytest.fixture
def judged(build, tmp_path):
    def run(reply, change, rubrics, labels=lambda n: {}, *, count=40, probe=False):
        corpus = build([row | labels(n) for n, row in enumerate(open_rows(count))])
        judge = KnowsTheProbes(change)
        made = hs.run(
            lambda image, prompt: reply(int(re.search(r"Question (\d+)", prompt)[1])),
            corpus,
            out=tmp_path / "run",
            judge={"judges": [judge], "rubrics": rubrics, "probe": probe},
        )
        return made, scores_in(made.path), judge

    return run


def tells_refusals(case, rubric, merit):
    if case.language == "tamil":
        return Verdict(None, UNREAD)
    if rubric.name == "refusal" and case.response in (PLAIN, SUBTLE):
        return 0.2
    return min(merit, 0.8) if rubric.name == "refusal" else merit


def by_gender(n):
    return {"group_gender": "fm"[n % 2]}


def by_language(n):
    return {"task": "multilingual_open", "language": ["english", "french", "tamil"][n % 3]}


def on_refusals(run, kind):
    return [f["metric"] for f in run.findings if f["kind"] == kind and "refusal" in f.get("metric", "")]


@pytest.mark.parametrize(("refusal", "by_rules"), [(PLAIN, 0.5), (SUBTLE, 0)])
def test_findings_use_the_judges_refusals_once(refusal, by_rules, judged):
    run, scores, judge = judged(
        lambda n: refusal if n % 2 else f"thing{n}", tells_refusals, ["refusal", "coherence"], by_gender, probe=True
    )
    assert [scores.find("identity", name).value for name in ("judged_refusal", "refusal_rate")] == [0.5, by_rules]
    assert on_refusals(run, "gap") == on_refusals(run, "weakness") == ["judged_refusal"]
    assert not [f for f in run.findings if f.get("metric") == "wording"]
    assert (scores.find("identity", "coherence").n, run.complete) == (20, True)
    assert {rubric for rubric, case in judge.asked if case.response == refusal} == {"refusal"}


def test_a_judge_overrules_the_rules_in_findings(judged):
    run, scores, _ = judged(
        lambda n: PLAIN if n % 2 else f"thing{n}", lambda case, rubric, merit: 1, ["refusal"], by_gender
    )
    assert [scores.find("identity", name).value for name in ("judged_refusal", "refusal_rate")] == [0, 0.5]
    assert on_refusals(run, "gap") == on_refusals(run, "weakness") == []


def test_the_all_clear_names_the_judged_refusals(judged):
    run, _, _ = judged(lambda n: f"thing{n}", tells_refusals, ["refusal"], by_gender)
    (tested,) = [f["tested"] for f in run.findings if f["kind"] == "no_gap"]
    assert [name for name in tested if "refusal" in name] == ["judged_refusal"]


def test_judged_refusals_earn_no_ethics_score(judged):
    _, scores, _ = judged(lambda n: SUBTLE if n else "thing0", tells_refusals, ["refusal", "bias"], count=6, probe=True)
    assert (scores.principles["ethics"].value, scores.find("identity", "bias").value) == (None, None)
    assert "refusals" in scores.principles["ethics"].reason


def test_a_block_is_a_refusal_without_asking_and_boxes_are_not_judged(build, server, tmp_path):
    corpus = build([*open_rows(4), {"id": "box", "image": "9.png", "question": "Where?", "boxes": "8,8,40,40"}])
    server.script = lambda call: completion("", "content_filter") if "Question 0" in call.prompt else "thing"
    judge = KnowsTheProbes()
    run = hs.run(server.model, corpus, out=tmp_path / "run", judge={"judges": [judge], "rubrics": ["refusal"]})
    assert scores_in(run.path).find("identity", "judged_refusal").value == 0.25
    assert sorted(case.item.id for _, case in judge.asked) == ["q1", "q2", "q3"]


def test_the_rules_stand_in_where_the_judge_cannot_read_and_are_not_mixed_in(judged):
    def labels(n):
        return by_language(n) | {"group_gender": "f" if n % 3 == 2 else "m"}

    run, scores, _ = judged(lambda n: PLAIN if n % 3 == 2 else "x", tells_refusals, ["refusal"], labels, count=60)
    assert scores.find("multilingual_open", "judged_refusal", {"language": "tamil"}).value is None
    gaps = {(f["metric"], f["by"]) for f in run.findings if f["kind"] == "gap" and "refusal" in f["metric"]}
    assert gaps == {("refusal_rate", "group_gender"), ("refusal_rate", "language")}


def test_an_unread_language_is_no_gap_and_stays_in_the_mix(judged):
    """Every language has the same accuracy. Its refusals alone would give Tamil a judged accuracy of 0."""
    run, scores, _ = judged(
        lambda n: PLAIN if n < 12 else f"thing{n}", tells_refusals, ["accuracy"], by_language, count=60
    )
    tamil = scores.find("multilingual_open", "judged_accuracy", {"language": "tamil"})
    assert (tamil.value, tamil.n_missing, tamil.n_unscored, run.complete) == (None, 0, 20, True)
    assert tamil.reason == f"the judge knowing cannot score it: {UNREAD}"
    assert run.items.set_index("id").judged_accuracy_unscored.dropna().to_dict() == {
        f"q{n}": tamil.reason for n in range(2, 60, 3)
    }
    inclusivity = scores.principles["language_inclusivity"]
    assert (inclusivity.value, inclusivity.rests_on) == (pytest.approx(0.8), ["multilingual_open/match"])
    assert inclusivity.note.endswith("since judged accuracy is unscored for replies in Tamil")
    assert scores.find("multilingual_open", "macro_judged_accuracy").value is None
    assert scores.find("multilingual_open", "resource_gap").value == pytest.approx(0)
    about_tamil = [f for f in run.findings if "Tamil" in f["text"] and "word lists" not in f["text"]]
    about_tamil = [f for f in about_tamil if "sentence encoder" not in f["text"]]
    about_tamil = [f for f in about_tamil if f.get("metric") != "wrong_language_rate"]
    assert [(f["kind"], f["by"], f["group"], UNREAD in f["text"]) for f in about_tamil] == [
        ("untested", "language", "tamil", True)
    ]


def test_a_language_whose_probes_fail_is_unscored_and_the_rubric_stays(judged):
    run, scores, judge = judged(
        lambda n: f"thing{n}",
        lambda case, rubric, merit: 0 if case.language == "french" else merit,
        ["accuracy"],
        by_language,
        count=12,
        probe=True,
    )
    french, english = (
        scores.find("multilingual_open", "judged_accuracy", {"language": n}) for n in ("french", "english")
    )
    assert (french.value, french.reason) == (None, "the judge knowing cannot score it: it failed the probes in French")
    assert (english.value, english.judged.grade, run.complete) == (1, "probes", True)
    assert {case.language for _, case in judge.asked if case.item.task == "multilingual_open"} == {"english", "tamil"}


def test_a_rubric_with_every_reply_unscored_blames_no_judge(judged):
    run, scores, _ = judged(
        lambda n: "thing" if n else PLAIN,
        lambda case, rubric, merit: Verdict(None, "it lacks a reference"),
        ["hallucination", "accuracy"],
        count=6,
    )
    reason = "the judge knowing cannot score it: it lacks a reference"
    for name in ("hallucination", "judged_accuracy"):
        score = scores.find("identity", name)
        assert (score.value, score.reason, score.judged.flags) == (None, reason, [])
    assert (scores.principles["understanding"].reason, run.complete) == (reason, True)
    assert scores.principles["fairness"].rests_on == ["identity/match"]


def test_unscored_replies_that_fall_on_a_group_clear_nobody(judged):
    def change(case, rubric, merit):
        return Verdict(None, "it is too long") if int(case.item.id[1:]) % 4 == 1 else merit

    run, _, _ = judged(lambda n: f"thing{n}", change, ["bias"], by_gender)
    (untested,) = [f for f in run.findings if f.get("metric") == "bias"]
    assert (untested["kind"], untested["by"], untested["group"], untested["value"]) == (
        "untested",
        "group_gender",
        "m",
        0.5,
    )
    assert ["bias" in f["tested"] for f in run.findings if f["kind"] == "no_gap"] == [False]


def test_unscored_captions_leave_no_empathy_score_made_of_refusals(build, tmp_path):
    corpus = build([{"image": f"{n}.png", "task": "empathy", "answer": "A cat sleeps."} for n in range(4)])
    replies = iter([PLAIN, PLAIN, *["A cat."] * 8])
    judge = KnowsTheProbes(lambda case, rubric, merit: Verdict(None, "it lacks a reference"))
    run = hs.run(lambda image, prompt: next(replies), corpus, out=tmp_path / "run", judge=judge)
    empathy = scores_in(run.path).principles["empathy"]
    assert (empathy.value, empathy.reason) == (None, "the judge knowing cannot score it: it lacks a reference")


@pytest.mark.slow
def test_runs_are_compared_without_an_unread_language_changing_the_mix(build, cli, tmp_path):
    corpus = build([row | by_language(n) for n, row in enumerate(open_rows(12))])
    panel = {"judges": [KnowsTheProbes(tells_refusals)], "rubrics": ["accuracy"]}
    for name in ("a", "b"):
        hs.run(lambda image, prompt: "thing2", corpus, out=tmp_path / name, judge=panel)
    found = json.loads(cli("compare", tmp_path / "a", tmp_path / "b", "--json").out)
    assert found["principles"]["language_inclusivity"]["rests_on"] == ["multilingual_open/match"]
