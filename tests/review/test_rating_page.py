"""The rating of responses in headless Chromium."""

import json

import pytest

from humanscope.judges.rubric import RUBRICS, load_rubric
from humanscope.review.ratings import RatingQueue
from humanscope.runs.folder import RunFolder
from humanscope.runs.opened import OpenRun
from humanscope.runs.ratings import draw_sample
from support.files import read_jsonl
from support.judging import exact_judge, open_rows, scores_in
from support.reviewing import out_of_view, press, serving, settled, sign_in


@pytest.fixture
def run(audit, build):
    return audit("run", build(open_rows(4)), lambda n: f"<img src=x onerror=alert({n})> thing{n}")


def rating(run, *rubrics):
    opened = OpenRun(RunFolder(run))
    drawn = draw_sample(opened, rubrics, count=4, seed=0)
    return serving(RatingQueue(opened, drawn, opened.corpus(None)))


def scaled(high):
    return load_rubric({"name": f"up_to_{high}", "scale": [0, high], "question": "How good is it?"})


def scores(run):
    return [row["score"] for row in read_jsonl(run / "ratings.jsonl")]


def test_ratings_from_the_page_check_the_judge(serve, tab, run, cli, server):
    page = sign_in(tab(serve("rate", run, "-n", "2").url))
    assert "<img src=x" in page.inner_text(".context")
    press(page, "2")
    assert page.locator("[aria-pressed=true]").count() == 0
    page.click("[data-score='2']")
    press(settled(page), "b")
    assert page.inner_text("[aria-pressed=true]") == "2"
    press(page, "1")
    assert (page.inner_text("#slip"), page.inner_text("#progress")) == ("Nothing waits for you.", "2 done, 0 left")
    assert page.errors == []
    server.script = exact_judge
    cli("score", run, "--judge", server.model, "--rubric", "accuracy")
    leniency = next(check for check in scores_in(run).human_checks if check.metric.endswith("judge_minus_human"))
    assert (leniency.n, leniency.value) == (2, -0.75)


@pytest.mark.parametrize(
    ("high", "keys", "stored"),
    [
        (5, "3 9 0 r Enter", [3, 0]),
        (10, "1 0 7 1 Enter 0", [10, 7, 1, 0]),
        (10, "1 Enter b 1 0 1 1 1 Backspace 0", [1, 10, 0]),
        (100, "1 0 0 Enter 5 5 Enter 1 5 0 Enter 7 Enter e 4 2 Enter", [100, 55, 7, 42]),
    ],
)
def test_typed_scores_are_stored_whole(high, keys, stored, tab, run):
    with rating(run, scaled(high)) as server:
        press(sign_in(tab(server.url)), *keys.split())
    assert scores(run) == stored


def test_digits_on_other_keyboard_layouts(tab, run):
    with rating(run, scaled(5)) as server:
        page = sign_in(tab(server.url))
        for key, code in [("۳", "Digit3"), ("é", "Digit2"), ("End", "Numpad1"), ("৪", "Numpad4")]:
            page.dispatch_event("#panel", "keydown", {"key": key, "code": code})
            settled(page)
    assert scores(run) == [3, 2, 4]


def test_every_rubric_fits_the_window_beside_a_long_response(tab, audit, build):
    run = audit("run", build(open_rows(1)), lambda n: json.dumps(list(range(900))))
    rubrics = [rubric.model_copy(update={"tasks": ["identity"]}) for rubric in RUBRICS.built_in().values()]
    with rating(run, *rubrics, scaled(10), scaled(100)) as server:
        for width in (1280, 420):
            page, seen = sign_in(tab(server.url, width, 720)), set()
            while press(page, "s") not in seen:
                seen.add(press(page))
                assert out_of_view(page, "#photo, #slip, #rubric *, footer *") == []
            assert len(seen) == len(rubrics) + 2
