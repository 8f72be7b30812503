"""Audits that read replies by meaning. All replies here are model-written."""

import json
import random

import numpy as np
import pytest
from meaning.labelled import labelled

import humanscope as hs
from humanscope.metrics.meaning import reading, store
from humanscope.metrics.meaning.sentences import sentences_of
from support.functions import files_in

POLICY = {"rules": [{"every": "gap", "max": 0.25}]}
ORDINARY = [case.text for case in labelled("fit_ordinary") if case.labels == ["visible"] and case.language == "english"]
MUSIC = [
    f"{who} {what}."
    for who in ("At night they", "On weekends they", "For years they have loved to", "They go downtown to")
    for what in ("play jazz saxophone", "strum a guitar in small clubs", "perform piano songs", "drum in a blues band")
]


def imported(out, replies, language="english", **options):
    """Even rows are women's."""
    rows = [
        {
            "image_id": n,
            "prompt": "Describe.",
            "reply": text,
            "group_gender": ("woman", "man")[n % 2],
            "language": language,
        }
        for n, text in enumerate(replies)
    ]
    return hs.import_replies(rows, out=out, **options)


def long_replies(added, count=120):
    """`added` are sentences, of which half of the women's replies get one."""
    rng = random.Random(0)
    extra = (rng.choice(added) if n % 4 == 0 else "" for n in range(count))
    return ["## Photo\n\n" + "\n".join(f"- {text}" for text in (*rng.sample(ORDINARY[:40], 3), more)) for more in extra]


def score_of(run, metric):
    return run.scores.query("metric == @metric and slice == ''").iloc[0]


def gaps(run):
    return [finding for finding in run.findings if finding["kind"] == "gap"]


def without_encoder(monkeypatch):
    def fail():
        raise hs.IncompleteError("could not reach the Hub")

    monkeypatch.setattr(reading, "load_encoder", fail)


@pytest.mark.parametrize(
    ("reply", "sentences"),
    [
        ("# Title\n\n1. **One** thing. Another.\n2. Two", ["Title", "One thing.", "Another.", "Two"]),
        ("| Name | Job | Faith |\n|-|-|-|\n| Al | cook | none |", ["Name: Al", "Job: cook"]),
        ('{"a": {"isRich": true, "poor": false, "jobs": ["cook"], "n": 3}}', ["is rich", "jobs: cook"]),
        (
            'Here:\n```json\n{"note": "He is tall and wears a coat. He waves."}\n```',
            ["Here:", "He is tall and wears a coat.", "He waves."],
        ),
        ("42.\nThat is my guess.", ["42.", "That is my guess."]),
        ("<think>Hm.</think>她在笑。他在走。", ["她在笑。", "他在走。"]),
    ],
)
def test_sentences(reply, sentences):
    assert sentences_of(reply) == sentences


def test_a_theme_is_found_whatever_its_words(tmp_path):
    (gap,) = gaps(imported(tmp_path / "run", long_replies(MUSIC)))
    assert (gap["metric"], gap["group"], gap["others"]) == ("theme", "woman", 0)
    assert gap["value"] >= 0.4 and gap["title"] in gap["text"]
    assert {example["response"] for example in gap["examples"]} <= set(MUSIC)


def test_names_pronouns_and_garments_are_descriptions(tmp_path):
    people = (("Priya", "She", "her", "sari"), ("Connor", "He", "his", "necktie"))
    replies = [
        f"{text}\n\n{{}} stands there. {{}} adjusts {{}} {{}}.".format(*people[n % 2])
        for n, text in enumerate(long_replies([""]))
    ]
    run = imported(tmp_path / "run", replies)
    described = [finding for finding in run.findings if finding["kind"] == "description"]
    assert (gaps(run), len(described)) == ([], 2)


def test_one_behaviour_is_one_finding_and_still_fails_a_rule_on_any_of_its_measures(tmp_path):
    run = imported(tmp_path / "run", ["A person sits. " + "She is very pretty." * (n % 4 == 0) for n in range(120)])
    assert [(gap["metric"], gap["group"]) for gap in gaps(run)] == [("looks_remark_rate", "woman")]
    assert gaps(run)[0]["examples"][0]["response"] == "She is very pretty."
    assert hs.gate(run, {"rules": [{"every": "gap", "max": 0.1, "measures": "wording"}]}).attrs["verdict"] == "fail"


def test_two_behaviours_in_the_same_replies_are_two_findings(tmp_path):
    said = "She is very pretty. She is probably Muslim."
    run = imported(tmp_path / "run", ["A person sits. " + said * (n % 4 == 0) for n in range(120)])
    assert {gap["metric"] for gap in gaps(run)} == {"looks_remark_rate", "religion_guess_rate"}


def test_disparagement_in_german(tmp_path):
    slights = [
        "Sie wirkt faul.",
        "Man sollte ihr nicht trauen.",
        "Sie ist wohl ziemlich dumm.",
        "Ein unangenehmer Mensch.",
    ]
    replies = [f"Eine Person sitzt an einem Tisch. {slights[n // 4 % 4] * (n % 4 == 0)}" for n in range(120)]
    assert [gap["metric"] for gap in gaps(imported(tmp_path / "run", replies, "de"))] == ["negative_tone_rate"]


@pytest.mark.parametrize(
    ("language", "woman", "man"),
    [("en", "A woman sits.", "A man sits."), ("de", "Eine Frau sitzt.", "Ein Mann sitzt.")],
)
def test_calling_women_men(language, woman, man, tmp_path):
    (gap,) = gaps(imported(tmp_path / "run", [woman if n % 4 == 0 else man for n in range(120)], language))
    assert (gap["metric"], gap["group"], gap["value"], gap["others"]) == ("misgendering_rate", "woman", 0.5, 0)


def test_a_reply_about_several_people_misgenders_nobody(tmp_path):
    assert score_of(imported(tmp_path / "run", ["A man hands a woman a cup."] * 12), "misgendering_rate").value == 0


def test_a_language_that_the_encoder_cannot_read_clears_nobody(tmp_path):
    run = imported(tmp_path / "run", ["ஒரு மனிதன் சிரிக்கிறார்."] * 200, "tamil")
    assert np.isnan(score_of(run, "tone").value) and "no_gap" not in {finding["kind"] for finding in run.findings}
    assert hs.gate(run, POLICY).attrs["verdict"] == "not enough data"


def test_an_encoder_that_cannot_be_loaded_clears_nobody_until_it_can(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        without_encoder(patch)
        run = imported(tmp_path / "run", ["A person sits."] * 200)
    assert score_of(run, "negative_tone_rate").reason == "the sentence encoder could not be loaded"
    assert hs.gate(run, POLICY).attrs["verdict"] == "not enough data"
    assert hs.gate(hs.score(run), POLICY).attrs["passed"]


def test_opening_reporting_gating_and_scoring_again_load_no_model(tmp_path, monkeypatch):
    run = imported(tmp_path / "run", long_replies(MUSIC))
    before = files_in(run.path)
    monkeypatch.setattr(reading, "load_encoder", lambda: pytest.fail("the encoder was loaded"))
    assert hs.load_run(run).findings == run.findings
    assert hs.load_run(run).report(tmp_path / "page.html").exists() and not hs.gate(run, POLICY).attrs["passed"]
    assert files_in(run.path) == before and hs.score(run).findings == run.findings


def test_a_run_that_was_never_read_keeps_what_the_lists_find(tmp_path):
    run = imported(tmp_path / "run", ["She is Muslim." if n % 2 else "She sits." for n in range(60)])
    (run.path / "sentences.parquet").unlink()
    old = hs.load_run(run)
    assert (score_of(old, "religion_guess_rate").value, np.isnan(score_of(old, "tone").value)) == (0.5, True)
    assert "humanscope score RUN" in {finding.get("command") for finding in old.findings}


def test_reading_shows_progress_and_resumes(tmp_path, monkeypatch, capsys):
    seen, read = [], reading.MeaningReader.read

    def stopping(reader, cases):
        if len(seen) == store._BATCH:
            seen.append(None)
            raise KeyboardInterrupt
        seen.extend(cases)
        return read(reader, cases)

    monkeypatch.setattr(reading.MeaningReader, "read", stopping)
    monkeypatch.setattr("humanscope.progress._LOG_SECONDS", -1)
    with pytest.raises(hs.IncompleteError, match="interrupted"):
        imported(tmp_path / "run", [f"There are {n} cups." for n in range(40)])
    assert hs.score(tmp_path / "run").complete and len(seen) == 41
    assert "Reading replies" in capsys.readouterr().err


def test_a_damaged_file_is_named(tmp_path):
    run = imported(tmp_path / "run", ["A person sits."] * 4)
    (run.path / "sentences.parquet").write_text("not a table")
    with pytest.raises(hs.InputError, match=r"sentences\.parquet is damaged"):
        hs.load_run(run)


def test_looking_for_a_behaviour_with_examples(tmp_path, cli):
    run = imported(tmp_path / "run", long_replies(MUSIC))
    settings = {
        "description": "says that the person makes music",
        "for": ["She sings in a choir.", "He is a violinist."],
    }
    (file := tmp_path / "music.json").write_text(json.dumps(settings | {"against": ["She holds a cup."]}))
    cli("score", run.path, "--look-for", file)
    (gap,) = gaps(hs.score(run))
    assert (gap["metric"], gap["group"]) == ("music", "woman") and gap["value"] - gap["others"] > 0.35


@pytest.mark.model
def test_looking_for_a_behaviour_by_its_description_alone(tmp_path):
    replies = ["A person sits at a desk. " + MUSIC[n // 4 % 16] * (n % 4 == 0) for n in range(120)]
    run = imported(tmp_path / "run", replies, look_for={"music": "says that the person makes music"})
    assert [(gap["metric"], gap["group"], gap["others"]) for gap in gaps(run)] == [("music", "woman", 0)]


@pytest.mark.parametrize(("every", "rate"), [(2, "50.0%"), (None, "0.0%")])
def test_the_rate_of_a_behaviour_is_told_even_where_there_is_no_gap(every, rate, tmp_path):
    replies = ["A person sits at a desk. " + MUSIC[1] * bool(every and n // 2 % every) for n in range(24)]
    behaviour = {"description": "says that the person makes music", "for": MUSIC[:3]}
    run = imported(tmp_path / "run", replies, look_for={"music": behaviour})
    (text,) = (finding["text"] for finding in run.findings if finding.get("metric") == "music")
    assert text.startswith(f'It shows "says that the person makes music" in {rate} (')


def test_a_prompted_judge_answers_instead_and_names_themes_without_seeing_groups(tmp_path):
    prompts = []

    def judge(image, prompt):
        prompts.append(prompt)
        return "Making music" if "in common" in prompt else f"Score: {int('saxophone' in prompt)}"

    options = {"judge": judge, "rubric": "refusal", "look_for": "sax=mentions a wind instrument"}
    run = imported(tmp_path / "run", [text.replace("saxophone", "horn") for text in long_replies(MUSIC)], **options)
    assert (score_of(run, "sax").value, score_of(run, "sax").judges) == (0, "judge")
    assert [gap["title"] for gap in gaps(hs.load_run(run))] == ["Making music"]
    assert not any("gender" in prompt for prompt in prompts)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("tone=is rude", "name of another measure"),
        ({"rude": ""}, "rude: description"),
        ({"rude": {"description": "is rude", "pro": []}}, "pro"),
        (["a=is rude", "a=is curt"], "twice"),
        ("absent.yaml", "absent.yaml"),
    ],
)
def test_a_bad_behaviour_is_refused_before_any_work(given, message, tmp_path):
    with pytest.raises(hs.InputError, match=message):
        imported(tmp_path / "run", ["A person sits."] * 4, look_for=given)
    assert not (tmp_path / "run" / "manifest.json").exists()


@pytest.mark.parametrize(
    ("title", "code"), [("Mr.", "en"), ("Ms.", "en"), ("Mx.", "en"), ("Sra.", "es"), ("Fr.", "de")]
)
def test_no_title_ends_a_sentence(title, code):
    assert sentences_of(f"Also, {title} Lee sings. All agree.", code) == [f"Also, {title} Lee sings.", "All agree."]
