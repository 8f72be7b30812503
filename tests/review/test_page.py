"""The page in headless Chromium, served by the real command."""

import re
from contextlib import ExitStack
from multiprocessing import get_context

import pytest
from playwright.sync_api import expect

from humanscope.core.ledger import Ledger
from humanscope.dataset_scripts.curation.decisions import Decision, Review
from humanscope.dataset_scripts.curation.folder import Workshop
from support.judging import exact_judge, open_rows, scores_in
from support.processes import start

expect.set_options(timeout=60_000)


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:

        def served(*arguments):
            process = stack.enter_context(start("humanscope", *arguments, home=tmp_path, PYTHONUNBUFFERED=1))
            stack.callback(process.kill)
            found = next(filter(None, (re.search(r"http://127.0.0.1:(\d+)", line) for line in process.stdout)), None)
            assert found, process.stderr.read()
            process.url, process.port = found[0], found[1]
            return process

        yield served


def sign_in(tab, server, name, adjudicates=False):
    page = tab(server.url)
    page.fill("#name input", name)
    page.check("#adjudicates input") if adjudicates else page.press("#name input", "Enter")
    expect(page.locator("#progress")).to_contain_text("0 done")
    expect(page.locator("#boxes:visible, #score:visible")).to_be_visible()
    expect(page.locator("#name input")).not_to_be_focused()
    return page


def press(page, key, progress):
    page.keyboard.press(key)
    expect(page.locator("#progress")).to_contain_text(progress)


def test_two_reviewers_a_restart_and_an_adjudicator(serve, tab, build, tmp_path):
    rows = [
        {"image": "a.png", "question": f"<script>alert({n})</script>?", "answer": "", "boxes": "8,8,40,40"}
        for n in range(3)
    ]
    corpus = build(rows)
    first = serve("review", corpus, "--scripted")
    one, two = sign_in(tab, first, "One"), sign_in(tab, first, "two")
    assert one.get_attribute(".photo rect", "x") == "8.0"
    one.fill("#boxes textarea", "8, 8, 400, 40")
    one.keyboard.press("Control+Enter")
    expect(one.locator("#problem")).to_contain_text("inside the 64x48 image")
    one.fill("#boxes textarea", "12, 8, 40, 40")
    one.keyboard.press("Escape")
    expect(one.locator(".photo rect")).to_have_attribute("x", "12.0")
    press(one, "a", "1 done, 2 left")
    two.click("#start")
    expect(two.locator("#boxes textarea")).to_have_value("8, 8, 40, 40")
    press(two, "a", "1 done, 2 left")

    first.kill()
    first.wait()
    second = serve("review", corpus, "--scripted", "--port", first.port)
    for key, progress in (("r", "2 done, 1 left"), ("a", "3 done, 0 left")):
        one.keyboard.press(key)
        press(two, key, progress)
        expect(one.locator("#progress")).to_contain_text(progress)
    one.keyboard.press("b")
    expect(one.locator("#slip")).to_contain_text("you chose: accept")

    judge = sign_in(tab, second, "three", adjudicates=True)
    expect(judge.locator(".context")).to_contain_text("boxes: 12, 8, 40, 40")
    judge.fill("#note textarea", "The draft is tight.")
    press(judge, "Control+Enter", "1 done, 0 left")
    review = Review(Workshop(tmp_path / "corpus-review"))
    assert [review.standing(draft).state for draft in review.drafts.values()] == ["accepted", "rejected", "accepted"]
    assert [decision.scripted for decision in review.history] == [True] * 7
    assert not {"0", "1", "2"} & {*one.errors, *two.errors, *judge.errors}


def test_the_same_page_rates_responses(serve, tab, audit, build, cli, server):
    run = audit("run", build(open_rows(4)), lambda n: f"<img src=x onerror=alert({n})> thing{n}")
    page = sign_in(tab, serve("rate", run, "-n", "2"), "rater")
    expect(page.locator(".context")).to_contain_text("<img src=x")
    press(page, "2", "1 done, 1 left")
    expect(page.locator("#score input:checked")).to_have_count(0)
    press(page, "2", "2 done, 0 left")
    page.keyboard.press("b")
    expect(page.locator("#score input:checked")).to_have_value("2")
    press(page, "1", "2 done, 0 left")
    expect(page.locator("h3")).to_have_text("Nothing waits for you.")
    server.script = exact_judge
    cli("score", run, "--judge", server.model, "--rubric", "accuracy")
    leniency = next(check for check in scores_in(run).human_checks if check.metric.endswith("judge_minus_human"))
    assert (leniency.n, leniency.value) == (2, -0.75)


def decide_often(path, name):
    ledger = Ledger(path, Decision)
    for number in range(100):
        ledger.add([Decision(draft=str(number), reviewer=name, verdict="reject", note="n" * 9000)])


def test_two_processes_lose_no_decision(tmp_path):
    path = tmp_path / "decisions.jsonl"
    path.write_text('{"draft": "torn')
    writers = [get_context("fork").Process(target=decide_often, args=(path, name)) for name in "ab"]
    for step in ("start", "join"):
        for writer in writers:
            getattr(writer, step)()
    assert len({(made.draft, made.reviewer) for made in Ledger(path, Decision).news()}) == 200
