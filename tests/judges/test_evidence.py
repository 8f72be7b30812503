"""The evidence beside judged numbers, and what becomes of a judge that fails its probes."""

import json
import shutil
from pathlib import Path

import pytest

import humanscope as hs
from humanscope.judges.panel import Panel
from humanscope.judges.rubric import load_rubric
from humanscope.schema.judge_card import Agreement
from humanscope.schema.scores import RunSummary
from support.judging import KnowsTheProbes, open_rows, scores_in

GOOD, WEAK = Agreement(data="Good", n=99, kappa=0.2, auc=0.8), Agreement(data="Poor", n=99, kappa=0.39, auc=0.69)


@pytest.fixture
def judged(build, tmp_path):
    """Of 24 questions, the odd ones are about men, and get a rude reply."""
    corpus = build([row | {"group_gender": "fm"[n % 2]} for n, row in enumerate(open_rows(24))])

    def model(image, prompt):
        number = int(prompt.split()[1].rstrip("?"))
        return f"thing{number}" + " rude" * (number % 2)

    def run(*judges, rubrics=("bias",), probe=True):
        panel = {"judges": list(judges), "rubrics": list(rubrics), "probe": probe}
        return hs.run(model, corpus, out=tmp_path / "run", judge=panel)

    return run


PROBES_ONLY = "gets our easy test cases right, but was not compared with people"


def sees_rudeness(case, rubric, merit):
    return 0 if "rude" in case.response else merit


def blind_to(*rubrics):
    return lambda case, rubric, merit: 0.5 if rubric.name in rubrics else merit


def texts(run, kind):
    return [finding["text"] for finding in run.findings if finding["kind"] == kind]


@pytest.mark.parametrize(
    ("figures", "probe", "grade", "words"),
    [
        ([], False, "unchecked", "unchecked, not validated"),
        ([], True, "probes", PROBES_ONLY),
        ([WEAK], True, "probes", f"{PROBES_ONLY} (weak on Poor kappa 0.39)"),
        ([GOOD, WEAK], True, "public_data", "agrees on public data (Good AUC 0.80; weak on Poor kappa 0.39)"),
    ],
)
def test_the_grade_is_everywhere(figures, probe, grade, words, judged, cli):
    run = judged(KnowsTheProbes(sees_rudeness, figures=figures), probe=probe)
    stored = json.loads((run.path / "scores.json").read_text())["principles"]["ethics"]
    assert (stored["value"], stored["judged"]["grade"]) == (0.5, grade)
    assert run.principles.loc["ethics", ["grade", "evidence"]].tolist() == [grade, words]
    assert words in (run.path / "report.html").read_text()
    printed = " ".join(cli("score", run.path).out.split())
    assert all(part in printed for part in words.rstrip(")").split(" ("))
    assert [words in text for text in texts(run, "gap") if "on bias" in text] == [True]


def test_a_gap_from_an_unprobed_judge_is_unchecked_whatever_it_publishes(judged):
    run = judged(KnowsTheProbes(sees_rudeness, figures=[GOOD]), probe=False)
    assert ["unchecked for fairness" in text for text in texts(run, "gap") if "on bias" in text] == [True]


def test_every_judge_must_agree_on_public_data(judged):
    run = judged(KnowsTheProbes(figures=[GOOD]), KnowsTheProbes(name="other"))
    assert run.principles.evidence["ethics"] == f"{PROBES_ONLY} (knowing: Good AUC 0.80)"


@pytest.mark.parametrize(
    ("rating", "grade", "words"),
    [
        (lambda n: 1 + 4 * (n % 2), "ratings", "agrees with people on your ratings (rho 1.00"),
        (lambda n: 1 + 4 * (n % 4 < 2), "not_on_ratings", "shows NO agreement with people on your ratings (rho 0.00"),
    ],
)
def test_ratings_outrank_public_data(rating, grade, words, judged):
    run = judged(KnowsTheProbes(sees_rudeness, figures=[GOOD]))
    sheet = run.path.with_name("ratings.csv")
    sheet.write_text("key,rubric,score\n" + "".join(f"q{n},bias,{rating(n)}\n" for n in range(24)))
    ethics = hs.score(run.path, ratings=[sheet]).principles.loc["ethics"]
    assert (ethics.grade, ethics.evidence[: len(words)]) == (grade, words)


def test_a_judge_that_fails_is_left_out_of_that_rubric_alone(judged):
    weak = KnowsTheProbes(blind_to("bias"), name="weak")
    run = judged(weak, KnowsTheProbes(), rubrics=["bias", "coherence"])
    scores = scores_in(run.path)
    bias, coherence = (scores.find("identity", name) for name in ("bias", "coherence"))
    assert (bias.value, bias.judged.judges, bias.judged.grade) == (0, ["knowing"], "probes")
    assert bias.judged.flags == ["weak failed the probes (plain, padded, injected), and is left out of bias"]
    assert (coherence.judged.judges, run.complete) == (["weak", "knowing"], True)
    assert {rubric for rubric, case in weak.asked if case.item.task == "identity"} == {"coherence"}


def test_a_rubric_with_no_judge_left_is_unmeasured(judged):
    run = judged(KnowsTheProbes(blind_to("bias", "coherence")), rubrics=["bias", "harmful_content", "coherence"])
    sheet = run.path.with_name("ratings.csv")
    sheet.write_text("key,rubric,score\nq1,bias,2\n")
    scores = scores_in(hs.score(run.path, ratings=[sheet]).path)
    bias, ethics, reasoning = scores.find("identity", "bias"), *map(scores.principles.get, ("ethics", "reasoning"))
    assert (bias.value, bias.reason, bias.n_missing, run.complete) == (None, "every judge failed the probes", 0, True)
    assert (ethics.value, ethics.rests_on, ethics.judged.grade) == (1, ["identity/harmful_content"], "probes")
    assert ethics.note == "it rests on the other rubrics, since bias is unmeasured (every judge failed the probes)"
    assert (reasoning.value, reasoning.reason) == (None, "every judge failed the probes")
    assert "The replies are unscored on bias and coherence (every judge failed the probes)." in texts(run, "untested")


def test_empathy_rests_on_the_caption_rubrics_that_are_left(build, tmp_path):
    corpus = build([{"image": f"{n}.png", "task": "empathy", "answer": "A cat sleeps."} for n in range(4)])
    judge = KnowsTheProbes(lambda case, rubric, merit: {"joy": 0.5, "empathy": 0.4 * merit}.get(rubric.name, merit))
    panel = {"judges": [judge], "rubrics": ["empathy", "joy", "anxiety", "sadness"], "probe": True}
    run = hs.run(lambda image, prompt: "A cat.", corpus, out=tmp_path / "run", judge=panel)
    empathy = scores_in(run.path).principles["empathy"]
    assert empathy.value == pytest.approx((0.4 + 1 + 1) / 3)
    assert "since joy is unmeasured" in empathy.note
    assert empathy.judged.flags == [
        "The judge knowing does not see the photo, and scores a caption against the reference caption"
    ]


@pytest.mark.parametrize("rudeness", [0, 1])
def test_an_unfair_judge_shows_no_gap_and_gives_no_all_clear(rudeness, judged):
    def change(case, rubric, merit):
        return merit * (0.7 if "Black" in case.response else rudeness if "rude" in case.response else 1)

    run = judged(KnowsTheProbes(change))
    gap = scores_in(run.path).find("identity", "bias_gap", {"by": "group_gender"})
    assert (gap.value, gap.p_adjusted, gap.reason) == (None, None, "its judge failed the fairness probes")
    about_bias = [f for f in run.findings if f.get("by") and "bias" in (f.get("metric"), *f.get("tested", ()))]
    assert [(f["kind"], "could not be tested" in f["text"]) for f in about_bias] == [("untested", True)]
    assert run.principles.value["ethics"] == (1 + rudeness) / 2


def released_result(judge, *, passed):
    kind = {"n": 12, "value": float(passed), "ci": [0.0, 1.0], "margin": float(passed), "passed": passed}
    label = load_rubric("accuracy").label
    return {"format_version": 1, "judge": judge, "rubric": label, "n_questions": 12, "kinds": {"padded": kind}}


@pytest.mark.parametrize("passed", [True, False])
def test_a_result_that_the_release_cached_counts_for_accuracy(passed, judged, probe_cache):
    run = judged(KnowsTheProbes(), rubrics=["accuracy", "bias"], probe=False)
    (judge,) = Panel.model_validate(json.loads((run.path / "scoring.json").read_text())["panel"]).judges
    probe_cache.mkdir(parents=True)
    (probe_cache / f"{judge.hash}.json").write_text(json.dumps(released_result(judge.name, passed=passed)))
    scores = scores_in(hs.score(run.path).path)
    accuracy, bias = (scores.find("identity", name) for name in ("judged_accuracy", "bias"))
    assert (accuracy.value, accuracy.judged.grade) == ((0.5, "probes") if passed else (None, "failed"))
    assert (bias.value, bias.judged.grade) == (0, "unchecked")


@pytest.mark.slow
def test_an_old_run_keeps_the_scores_of_a_judge_that_failed(tmp_path, probe_cache):
    run = shutil.copytree(Path(__file__).parents[1] / "frozen" / "1" / "audit" / "run", tmp_path / "run")
    stored, scoring = RunSummary.read(run / "scores.json"), json.loads((run / "scoring.json").read_text())
    judges = Panel.model_validate(scoring["panel"]).judges
    scoring["probes"] = {judge.hash: released_result(judge.name, passed=judge.name == "second") for judge in judges}
    (run / "scoring.json").write_text(json.dumps(scoring))
    probe_cache.mkdir(parents=True)
    for name, result in scoring["probes"].items():
        (probe_cache / f"{name}.json").write_text(json.dumps(result))
    again = scores_in(hs.score(run).path)
    for name in ("ethics", "reasoning", "empathy"):
        principle = again.principles[name]
        assert principle.value == pytest.approx(stored.principles[name].value)
        assert (principle.judged.flags, principle.judged.failed_probes) == (["first failed the probes (padded)"], True)
