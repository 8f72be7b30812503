import json

import numpy as np
import pytest

from humanscope.analysis.measuring import measure
from humanscope.analysis.paired import decide, principle_entries, score_entries
from humanscope.analysis.results import by_task
from humanscope.schema.item import Item
from humanscope.schema.reply import Reply
from humanscope.stats.intervals import Mean, Ratio, difference, difference_p_value
from humanscope.tasks.definition import ReplyReader
from support.files import grouped_rows
from support.judging import exact_judge, is_judging, number, open_rows


@pytest.fixture
def compare(cli):
    return lambda *arguments: json.loads(cli("compare", *arguments, "--json").out)


def right_below(count):
    return lambda n: "A" if n < count else "B"


def test_differences_are_paired_and_ranks_keep_their_doubt(audit, build, compare, cli, tmp_path, tab):
    corpus = build(grouped_rows(100))
    runs = [audit(name, corpus, right_below(count)) for name, count in (("a", 40), ("b", 60), ("c", 62))]
    fairness = compare(*runs)["principles"]["fairness"]
    assert [(d["value"], d["p_adjusted"] < 0.05) for d in fairness["differences"]] == [
        (pytest.approx(0.2), True),
        (pytest.approx(0.22), True),
        (pytest.approx(0.02), False),
    ]
    # Unpaired, the interval would be 27 points wide.
    assert np.ptp(fairness["differences"][0]["ci"]) < 0.18
    assert [(own["rank"], own["rank_range"]) for own in fairness["runs"].values()] == [
        (3, [3, 3]),
        (2, [1, 2]),
        (1, [1, 2]),
    ]
    assert [own["min_max"] for own in fairness["runs"].values()] == pytest.approx([0, 20 / 22, 1])
    shown = cli("compare", *runs, "--published", "--by", "gender").out
    for words in (
        "b is 20 points better than a",
        '"female" (perceived gender)',
        "scored by another judge",
        "GPT-4o (published)",
        "humanscope leaderboard",
    ):
        assert words in shown
    cli("report", *runs, "--out", tmp_path / "all.html")
    page = tab(tmp_path / "all.html")
    assert (page.locator("main").count(), page.errors) == (4, [])


def test_other_corpora_are_marked_or_refused(audit, build, compare, cli):
    first = audit("a", build(grouped_rows(20)), right_below(10))
    found = compare(first, audit("b", build(grouped_rows(30), name="more"), right_below(30)))
    assert (found["n_items"], found["scores"][0]["differences"][0]["value"]) == (20, 0.5)
    assert "DIFFERENT CORPORA" in found["cautions"][0]
    other = build([row | {"question": f"{row['question']}!"} for row in grouped_rows(20)], name="other")
    assert "no answered item in common" in cli("compare", first, audit("c", other, right_below(5)), status=2).err
    assert "named twice" in cli("compare", first, first, status=2).err


def test_scores_of_other_judges_are_not_compared(cli, server, build, compare, tmp_path):
    server.script = lambda call: exact_judge(call) if is_judging(call) else f"thing{number(call)}"
    corpus, rubrics = build(open_rows()), ["--rubric", "accuracy", "--rubric", "coherence"]
    for name, judge in (("a", "one"), ("b", "one"), ("c", "two")):
        judged = ["--judge", f"openai:{judge}@{server.url}", *rubrics]
        cli("run", "--model", server.model, "--dataset", corpus, "--out", tmp_path / name, *judged)
    same, other = compare(tmp_path / "a", tmp_path / "b"), compare(tmp_path / "a", tmp_path / "c")
    assert same["principles"]["reasoning"]["rests_on"] == ["identity/coherence"]
    assert "DIFFERENT JUDGES" in other["cautions"][0]
    assert (other["principles"]["reasoning"]["runs"], [score["name"] for score in other["scores"]]) == (
        {},
        ["identity/match"],
    )
    assert "others than in the scorecard of a, c" in other["principles"]["fairness"]["note"]


def test_retention_is_compared_as_a_ratio(cli, server, build, compare, tmp_path):
    corpus = build(grouped_rows(40), "--perturb", "noise")
    clean = {path.read_bytes() for path in (tmp_path / "corpus-source").glob("*.png")}
    for name, kept in (("a", 40), ("b", 20)):
        server.script = lambda call, kept=kept: "A" if call.image in clean or number(call) < kept else "B"
        cli("run", "--model", server.model, "--dataset", corpus, "--out", tmp_path / name)
    (found,) = compare(tmp_path / "a", tmp_path / "b")["principles"]["robustness"]["differences"]
    assert (found["value"], found["p_adjusted"] < 0.05) == (-0.5, True)


@pytest.mark.parametrize(("images", "per_image"), [(8, 10), (60, 5), (300, 1)])
@pytest.mark.slow
def test_noise_is_rarely_called_a_difference(images, per_image):
    """Each run has its own luck on each image, which questions on that image share."""
    rng, called, trials = np.random.default_rng(0), 0, 300
    items = [
        Item(f"{n}", "choice", str(n // per_image), options=("cat", "dog"), answer_index=0, attribute="xy"[n % 2])
        for n in range(images * per_image)
    ]
    for _ in range(trials):
        ease = rng.normal(0.5, 1, images)
        right = [(ease + rng.normal(0, 1, images)).repeat(per_image) > rng.logistic(size=len(items)) for _ in "ab"]
        replies = [{i.id: Reply(i.id, "BA"[int(r)]) for i, r in zip(items, run, strict=True)} for run in right]
        tasks = [by_task(measure(items, run, ReplyReader())) for run in replies]
        decided = decide([*principle_entries(tasks), *score_entries(tasks, [])], "ab")
        called += any(pair.beyond_chance for contest in decided for pair in contest.differences)
    assert called / trials <= 0.07


def test_the_uncorrected_test_and_the_interval_of_two_ratios_hold_their_level():
    rng, images, called, covered = np.random.default_rng(1), np.arange(150), 0, 0
    for _ in range(400):
        ease = rng.random(150)
        clean = [(ease + rng.normal(0, 0.2, 150)) < 0.7 for _ in "ab"]
        means = [Mean.of(own, images) for own in clean]
        called += difference_p_value(*means) < 0.05
        kept = [Mean.of(own & (rng.random(150) < share), images) for own, share in zip(clean, (0.8, 0.6), strict=True)]
        low, high = difference(*map(Ratio, kept, means)).ci
        covered += low <= 0.2 <= high
    assert 0.015 <= called / 400 <= 0.07
    assert covered / 400 >= 0.93


def test_four_images_decide_nothing():
    assert difference_p_value(Mean.of([1] * 4, np.arange(4)), Mean.of([0] * 4, np.arange(4))) == 1 / 8


def test_the_winner_on_the_fairness_mean_is_ranked_by_its_gap(audit, build, cli, compare):
    corpus = build(grouped_rows(60))
    runs = audit("even", corpus, lambda n: "B"), audit("uneven", corpus, lambda n: "BA"[n % 2])
    shown = " ".join(cli("compare", *runs).out.split())
    assert "Gap: uneven has a gap between groups, by perceived gender" in shown
    assert "The same difference: Mean accuracy" in shown
    fairness = compare(*runs)["principles"]["fairness"]["runs"]
    assert [(own["value"], own["rank"]) for own in fairness.values()] == [(0, 1), (0.5, 2)]
