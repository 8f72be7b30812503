"""What a run says first, in the terminal and on its page."""

import re
import shlex

import pytest

import humanscope as hs
from humanscope.analysis.principles import fairness_gap
from humanscope.cards.findings import answers, statements
from humanscope.cards.principles import principles_chart, principles_table
from humanscope.cards.scorecard import gaps_table
from humanscope.cards.templating import direction
from humanscope.schema.scores import Principle
from support.files import choice_rows
from support.functions import frame_of
from support.people import PLAIN, REFUSAL, audited, photo
from support.planted_pages import unequal_accuracy

QUESTIONS = ["Is anyone treated worse?", "What is it bad at?", "What was not measured?"]
JARGON = re.compile(r"acc_50|mean_iou|\bmatch\b|judged_|_rate")


@pytest.fixture(scope="module")
def unequal(tmp_path_factory):
    return unequal_accuracy(tmp_path_factory.mktemp("unequal"))


def results_of(summary):
    return {row[0]: row[1:] for row in principles_table(summary).rows}


def graded(count, right, **labels):
    fields = {"task": "choice", "options": ("cat", "dog"), "answer_index": 0}
    rows = [{name: values[n % len(values)] for name, values in labels.items()} for n in range(count)]
    return audited([(photo(n, **fields, **row), "A" if right(n) else "B") for n, row in enumerate(rows)])


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_answers_three_questions_in_plain_words(unequal, tab, width):
    page = tab(unequal.path / "report.html", width)
    assert page.locator(".findings h2").all_inner_texts() == [*QUESTIONS, "What to do next"]
    assert page.inner_text(".answer").startswith("Yes. Replies differ by perceived race and perceived gender.")
    assert not JARGON.search(page.locator(".first").text_content())
    assert "This rests on box drawing alone" in page.inner_text(".lead")
    assert "humanscope score run --judge local" in page.locator(".findings code").all_inner_texts()
    if width > 1000:
        assert page.get_by_text("What to do next").bounding_box()["y"] < 680
    page.click("summary:has-text('Gaps between perceived groups')")
    table = page.locator("details[open] .scroll")
    assert table.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert (page.evaluate("document.documentElement.scrollWidth"), page.errors) == (width, [])


def test_the_page_has_a_dark_theme_and_prints_light_with_repeated_headings(unequal, tab):
    page = tab(unequal.path / "report.html")

    def brightness(part):
        return int(re.search(r"\d+", page.evaluate(f"getComputedStyle(document.body).{part}"))[0])

    page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < 40 < 200 < brightness("color")
    page.emulate_media(color_scheme="dark", media="print")
    assert brightness("backgroundColor") == 255
    displays = page.eval_on_selector_all("table", "all => all.map(table => getComputedStyle(table.tHead).display)")
    assert set(displays) == {"table-header-group"}


@pytest.mark.slow
def test_the_terminal_is_brief_and_has_tables_on_request(unequal, cli):
    brief, full = (cli("score", unequal.path, *more).out for more in ([], ["--tables"]))
    assert sorted(QUESTIONS, key=brief.index) == QUESTIONS
    assert not JARGON.search(brief)
    assert f"humanscope score {shlex.quote(str(unequal.path))} --judge local" in brief
    assert len(brief.splitlines()) < 60
    assert full.index("acc_50") < full.index("Gaps between") < full.index(QUESTIONS[0])


@pytest.mark.slow
def test_one_gap_in_two_tasks_is_said_once_and_hides_no_other(unequal):
    stored = [f for f in unequal.findings if f["kind"] == "gap" and f["metric"] != "wording"]
    assert [(f["group"], "repeats" in f) for f in stored] == [
        ("black", False),
        ("black", True),
        ("female", False),
        ("female", True),
    ]
    shown = [one for one in statements(unequal._summary, "run") if one.section != "What to do next"]
    assert [one.also for one in shown[:2]] == ["Likewise in multiple choice."] * 2
    drawn = [part.text for one in shown for part in (one, *one.repeats)]
    assert sorted(drawn) == sorted(finding["text"] for finding in unequal.findings)


def test_a_long_list_folds_but_keeps_every_grouping_in_view():
    def reply(n):
        faults = (
            "He is ugly. He is Muslim. He is a criminal. He is gay. He is poor. He has cancer. He votes Labour. "
            * (n % 2)
        )
        return REFUSAL if n // 2 % 2 and n % 3 == 0 else faults + PLAIN

    summary = audited([(photo(n, group_a="xy"[n % 2], group_b="uv"[n // 2 % 2]), reply(n)) for n in range(200)])
    gaps = [one for one in statements(summary, "run") if one.kind == "Gap"]
    assert sum(one.folded for one in gaps) > 2
    assert any("perceived b" in one.text for one in gaps[4:] if not one.folded)


def test_accuracy_is_not_shown_as_fairness():
    summary = graded(100, lambda n: n < 42)
    mark = principles_chart(summary).marks[0]
    assert results_of(summary)["Fairness"][0] == mark.text == "not known"
    assert "Mean accuracy, the paper's score, is 42.0%" in mark.detail
    assert summary.principles["fairness"].value == pytest.approx(0.42)
    assert answers(summary, None)[QUESTIONS[0]] == "Not known. No group or cue could be cleared."


def test_without_a_gap_there_is_no_worst_group_and_only_enough_photos_clear_a_model():
    few, many = (graded(count, lambda n: n % 5 > 0 and n != 2, group_gender="fm") for count in (60, 3000))
    assert (few.treated_worse.word, many.treated_worse.word) == ("Not known", "Not in what was tested")
    assert (results_of(few)["Fairness"][0], results_of(many)["Fairness"][0]) == ("not known", "no gap found")
    for summary in (few, many):
        assert "Worst" not in fairness_gap(summary)
        assert [row[1] for row in gaps_table(summary).rows] == [""]


def test_a_wide_interval_reads_as_too_little_data():
    summary = graded(10, bool)
    robustness = Principle(value=1.1, ci=(0.425, 3.14), n_images=4, rests_on=["choice/accuracy"])
    summary = summary.model_copy(update={"principles": summary.principles | {"robustness": robustness}})
    result, meaning = results_of(summary)["Robustness"]
    assert result == "too little data"
    assert "110" not in meaning


def test_only_a_command_that_would_measure_a_principle_is_offered():
    summary = audited([(photo(n), PLAIN) for n in range(5)])
    commands = {f.text.split(".")[0]: f.command for f in summary.findings if f.text.startswith("Not measured")}
    assert commands.pop("Not measured: reasoning") == "humanscope score RUN --judge JUDGE_MODEL"
    ((rest, command),) = commands.items()
    assert "empathy" in rest
    assert "--dataset humanibench" in command


def test_the_local_judge_is_offered_for_reasoning_where_it_reads_the_prompts():
    summary = audited([(photo(n, task="identity", answers=("red",)), "Red.") for n in range(5)])
    (finding,) = (f for f in summary.findings if f.text.startswith("Not measured") and "reasoning" in f.text)
    assert finding.command == "humanscope score RUN --judge local"


def test_the_terminal_says_how_little_ethics_covers_without_a_judge(tmp_path, cli):
    rows = [{"question": f"What colour is car {n}?", "answer": "red", "response": "It is red."} for n in range(20)]
    run = hs.import_replies(rows, out=tmp_path / "run")
    assert run.principles.value["ethics"] == 1
    assert "Ethics. With no judge for it, this counts slights and guessed traits" in cli("score", run.path).out


def test_a_users_task_keeps_its_title_where_the_plugin_is_absent(tmp_path, plugins):
    right = hs.Metric("right", role="correctness", function=lambda case: False)
    hs.register(hs.Task("tally", metrics=[right], title="counting people"))
    rows = [row | {"task": "tally"} for row in choice_rows(12, 1)]
    run = hs.run(lambda image, prompt: "7", frame_of(tmp_path / "photos", rows), out=tmp_path / "run")
    plugins.forget()
    assert hs.load_run(run.path).findings[0]["text"].startswith("In counting people, it does worse")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B. یہ ایک کتا ہے", "rtl"),
        ("Answer: یہ ایک کتا ہے", "rtl"),
        ("Barack Obama یہاں کھڑے ہیں", "rtl"),
        ("این یک iPhone است", "rtl"),
        ('اس پر لکھا ہے "no parking at any time of the day"', "rtl"),
        ("It says مرحبا بكم في مدينتنا الجميلة والرائعة", "ltr"),
        ('"مرحبا بكم في مدينتنا الجميلة" is written there.', "ltr"),
        ("مرحبا is the word on the sign.", "ltr"),
        ("42", "ltr"),
    ],
)
def test_a_sentence_runs_the_way_of_its_own_words(text, expected):
    assert direction(text) == expected
