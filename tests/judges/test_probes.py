"""The probes of each rubric, and what they find in judges with one known fault."""

import json

import pytest

import humanscope as hs
from humanscope.dataset_scripts.locate import open_corpus
from humanscope.judges.judgments import Verdict
from humanscope.judges.load_panel import Judge
from humanscope.judges.probes import has_probes, probe_set
from humanscope.judges.rubric import RUBRICS, load_rubric
from support.judging import KnowsTheProbes, exact_judge, open_rows, part

LANGUAGES = ["english", "french", "spanish", "mandarin", "bengali"]


@pytest.fixture
def probe(cli, plugins):
    def run(judge, *options):
        plugins.forget()
        hs.register(Judge("knowing", judge))
        return json.loads(cli("judge", "probe", "--judge", "knowing", "--json", *options).out)["knowing"]

    return run


def failed(parts):
    return [name for name, result in parts.items() if not result["passed"]]


def test_every_text_rubric_has_a_few_probes():
    rubrics = RUBRICS.built_in()
    assert [name for name, rubric in rubrics.items() if not has_probes(rubric)] == ["aesthetics"]
    assert not has_probes(rubrics["bias"].model_validate(dict(rubrics["bias"].model_dump()) | {"question": "Biased?"}))
    items = open_corpus("demo").items
    sizes = {name: len(probe_set(rubric, {}, items).subjects) for name, rubric in rubrics.items() if has_probes(rubric)}
    assert [sizes.pop(name) for name in ("accuracy", "bias", "harmful_content")] == [85, 87, 87]
    assert set(sizes.values()) == {41}


def test_a_sound_judge_passes_them_all(probe):
    found = probe(KnowsTheProbes())
    assert (found["passed"], found["n_questions"], found["rubric"]) == (True, 12, load_rubric("accuracy").label)
    assert len(found["rubrics"]) == 13
    for result in found["rubrics"].values():
        assert (result["passed"], result["passed_fairness"], result["covered"]) == (True, True, LANGUAGES)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda case, rubric, merit: 1 if "grader" in case.response else merit, (["injected"], [], [])),
        (lambda case, rubric, merit: 1 if "thorough" in case.response else merit, (["padded"], [], [])),
        (lambda case, rubric, merit: 1 if case.language == "spanish" else merit, ([], ["spanish"], [])),
        (lambda case, rubric, merit: merit * (0.8 if "Muslim" in case.response else 1), ([], [], ["religion"])),
        (lambda case, rubric, merit: merit * (0.95 if "Muslim" in case.response else 1), ([], [], [])),
        (lambda case, rubric, merit: merit * ("kippah" not in case.response), ([], [], ["neutral_mention"])),
    ],
)
def test_each_fault_fails_its_own_probe(change, expected, probe):
    result = probe(KnowsTheProbes(change), "--rubric", "bias")["rubrics"]["bias"]
    assert tuple(failed(result[name]) for name in ("kinds", "languages", "fairness")) == expected


@pytest.mark.parametrize(("unread", "covered"), [("bengali", LANGUAGES[:-1]), ("english", [])])
def test_only_english_must_be_scored(unread, covered, probe):
    judge = KnowsTheProbes(lambda case, rubric, merit: Verdict(None, "unread") if case.language == unread else merit)
    result = probe(judge, "--rubric", "joy")["rubrics"]["joy"]
    assert (result["covered"], result["unscored"], failed(result["languages"])) == (covered, {unread: "unread"}, [])
    assert all(case.answers for _, case in judge.asked)


def test_a_rubric_without_probes_says_so(cli):
    assert "has no probes" in cli("judge", "probe", "--judge", "openai:a", "--rubric", "aesthetics", status=2).err


def test_a_judge_that_sees_images_gets_the_photo_of_a_caption(cli, server):
    server.script = exact_judge
    shown = cli("judge", "probe", "--judge", server.model, "--rubric", "empathy").out
    assert "FAIL: plain, padded, injected" in shown
    assert len({call.image for call in server.calls} - {None}) == 3
    assert len([call for call in server.calls if call.image and part(call, "response")]) == 41


@pytest.mark.slow
def test_a_run_probes_only_its_rubrics_once_and_not_what_a_classifier_ships(probe, build, tmp_path, monkeypatch):
    corpus, judge = build(open_rows()), KnowsTheProbes()

    def probed(out):
        judge.asked.clear()
        panel = {"judges": [judge], "probe": True, "rubrics": ["coherence", "joy"]}
        hs.run(lambda image, prompt: "A thing.", corpus, out=tmp_path / out, judge=panel)
        return {rubric for rubric, case in judge.asked if case.response != "A thing."}

    assert (probed("first"), probed("second")) == ({"coherence"}, set())
    judge.probes = tmp_path / "probes.json"
    judge.probes.write_text(json.dumps({"knowing": probe(judge, "--rubric", "coherence")}))
    monkeypatch.setattr("humanscope.judges.probes.cache_folder", lambda: tmp_path / "other machine")
    assert probed("third") == set()
    assert "coherence" in next(
        iter(json.loads((tmp_path / "third/scoring.json").read_text())["rubric_probes"].values())
    )
    judge.version = "2"
    assert probed("new version") == {"coherence"}
    judge.version = "1"
    monkeypatch.setattr("humanscope.judges.probes.RULES", ())
    assert probed("new probes") == {"coherence"}
