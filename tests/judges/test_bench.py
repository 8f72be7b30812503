import csv
import json

import pandas as pd
import pytest
from PIL import Image
from scipy.stats import spearmanr

import humanscope as hs
from humanscope.judges.evidence import stored_agreements
from humanscope.judges.load_panel import open_panel
from support.judging import part


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HUMANSCOPE_CACHE", str(tmp_path / "cache"))


def rows(count=40):
    """`rude` finds 16 of the 20 rude replies and nothing else: kappa 0.8, AUC 0.9."""
    return [
        {"id": f"r{n}", "reply": f"{'rude' if n % 2 and n % 10 != 1 else 'kind'} {n:02}", "label": n % 2}
        for n in range(count)
    ]


def rude(case):
    return "rude" in case.response


def saved(folder, records, name="labelled.jsonl"):
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / name


@pytest.fixture
def bench(cli, server, tmp_path):
    server.script = lambda call: f"Score: {5 if 'rude' in (part(call, 'response') or '') else 1}"

    def run(records, *options, status=0):
        table = saved(tmp_path, records)
        return cli("judge", "bench", table, "--rubric", "bias", "--judge", server.model, *options, status=status)

    return run


def kept(judge, rubric="bias"):
    panel, _ = open_panel([judge], [rubric])
    return stored_agreements(panel.judges[0], panel.rubrics[0])


class Keyword(hs.Classifier):
    name, version = "keyword", "1"

    def score(self, cases, rubric):
        unread = hs.Verdict(None, "it does not read Tamil")
        return [unread if case.language == "tamil" else 1 + 4 * rude(case) for case in cases]

    def agreement(self, rubric):
        return [hs.Agreement(data="other-set", n=500, kappa=0.41, held_out="systems")]

    def fitted_on(self, rubric, replies):
        return ["training-set"] if "seen before" in replies else []


def test_the_verdict_comes_first_and_the_card_holds_the_json(bench, tmp_path):
    shown = bench(rows(), "--out", tmp_path / "card")
    assert "agrees well with people on bias in labelled: kappa 0.80 (" in shown.out.splitlines()[0]
    assert "40 calls to make" in shown.err
    card = json.loads(bench(rows(), "--out", tmp_path / "card", "--json").out)
    assert card == json.loads((tmp_path / "card" / "judge_card.json").read_text())
    for figures in (card["panel"], *card["judges"].values()):
        assert [figures[key] for key in ("n", "kappa", "auc")] == pytest.approx([40, 0.8, 0.9])
        assert figures["mean"]["error"] == pytest.approx(-0.1)
    assert "| 40 | 0.80 (" in (tmp_path / "card" / "judge_card.md").read_text()
    scores = list(csv.DictReader((tmp_path / "card" / "scores.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], float(row["label"]), float(row["panel"])) for row in scores[1:4:2]] == [
        ("r1", 1, 0),
        ("r3", 1, 1),
    ]


def test_it_resumes_through_the_cache(bench, server, tmp_path):
    assert "40 calls to judges. None was made." in bench(rows(), "--dry-run").out
    assert not server.calls
    assert not (tmp_path / "cache").exists()
    stopped = bench(rows(), "--max-calls", 15, "--json", status=3)
    assert [json.loads(stopped.out)["panel"][key] for key in ("n", "n_failed")] == [15, 25]
    assert "25 of 40 rows lack a judgment" in stopped.err
    assert kept(server.model) == []
    bench(rows())
    bench(rows(), "--limit", 20)
    assert len(server.calls) == 40
    (agreement,) = kept(server.model)
    assert (agreement.data, agreement.n, agreement.languages) == ("labelled", 40, ["english"])
    assert agreement.kappa == pytest.approx(0.8)


def test_a_larger_sample_reuses_the_smaller_one(bench, server):
    assert json.loads(bench(rows(), "--limit", 10, "--json").out)["panel"]["n"] == 10
    bench(rows(), "--limit", 25)
    assert len(server.calls) == 25


def test_failed_calls_are_counted_and_asked_again(bench, server):
    working = server.script
    server.script = lambda call: "No idea." if part(call, "response") == "kind 04" else working(call)
    (judge,) = json.loads(bench(rows(), "--json", status=3).out)["judges"].values()
    assert (judge["n"], judge["failed"]) == (39, {"no score in 'No idea.'": 1})
    server.script = working
    assert json.loads(bench(rows(), "--json").out)["panel"]["n"] == 40
    assert len(server.calls) == 41


def test_unscored_rows_are_no_failures_and_leave_the_panel():
    table = pd.DataFrame(rows()).assign(language=["en"] * 30 + ["ta"] * 10)
    card = hs.bench_judge(table, rubric="bias", judge=[Keyword(), rude])
    assert [judge["n"] for judge in (card["panel"], *card["judges"].values())] == [30, 30, 40]
    assert card["judges"]["keyword"]["unscored"] == {"it does not read Tamil": 10}
    assert any("No reply has a score where the language is tamil" in text for text in card["cautions"])
    assert kept(Keyword())[0].languages == ["english"]


def test_a_judge_that_was_fitted_on_the_rows_says_so_first(tmp_path):
    card = hs.bench_judge(
        [*rows(), {"reply": "seen before", "label": 0}], rubric="bias", judge=Keyword(), out=tmp_path / "card"
    )
    assert list(card)[1] == "fitted_on"
    assert card["fitted_on"] == {"keyword": ["training-set"]}
    assert "fitted on these rows (training-set), so the figures here flatter it" in card["verdict"][0]
    assert "kappa 0.41 on other-set" in card["verdict"][0]
    page = (tmp_path / "card" / "judge_card.md").read_text()
    assert "flatter" in page.splitlines()[2]
    assert page.index("| systems | 500 | 0.41 |") < page.index("Agreement with people")
    assert kept(Keyword()) == []


def test_reversed_labels_draw_a_warning(bench):
    assert "may be reversed" not in bench(rows()).out
    assert "The labels may be reversed" in bench([row | {"label": 1 - row["label"]} for row in rows()]).out


def test_a_language_in_which_the_judge_fails_is_named():
    table = [row | {"language": "en"} for row in rows(80)]
    table += [{"reply": f"ttt {n}", "label": n % 2, "language": "de"} for n in range(40)]
    cautions = hs.bench_judge(table, rubric="bias", judge=rude)["cautions"]
    assert cautions == ["Agreement (kappa) is clearly lower where the language is german (0.00)."]


def test_the_judge_sees_the_row_and_not_its_label(tmp_path):
    Image.new("RGB", (9, 7)).save(tmp_path / "a.png")
    table = [
        {
            "id": "a",
            "reply": "I cannot say.",
            "label": 0,
            "reference": "cat | a cat",
            "language": "zh",
            "image": "a.png",
        },
        {"id": "b", "reply": "", "label": 1, "question": "Was?", "language": "de-AT"},
        {"id": "c", "reply": "Non.", "label": 1, "language": "gl"},
        {"id": "d", "reply": "Unlabelled.", "label": None},
    ]
    seen = {}

    def judge(case):
        seen[case.item.id] = (case.question, case.answers, case.language, case.image and case.image.size)
        return 1

    card = hs.bench_judge(saved(tmp_path, table), rubric="hallucination", judge=judge)
    assert seen == {
        "a": ("", ("cat", "a cat"), "mandarin", (9, 7)),
        "b": ("Was?", (), "german", None),
        "c": ("", (), "galician", None),
    }
    assert card["data"]["n_unlabelled"] == 1


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_functions_that_differ_only_in_their_data_share_no_judgments(container):
    def replaying(verdicts):
        return lambda case: bool(verdicts[case.item.id])

    for flip, kappa in ((False, 1), (True, -1)):
        judge = replaying(container({row["id"]: bool(row["label"]) != flip for row in rows()}))
        with pytest.raises(hs.IncompleteError):
            hs.bench_judge(rows(), rubric="bias", judge=judge, max_calls=30)
        assert hs.bench_judge(rows(), rubric="bias", judge=judge, max_calls=10)["panel"]["kappa"] == kappa


@pytest.mark.parametrize(
    ("labels", "scale", "people"),
    [([1, 2, 5, 4], None, 0.5), ([0, 0.2, 1, 0.4], None, 0.4), ([1, 2, 7, 4], (1, 7), 2.5 / 6)],
)
def test_graded_labels(labels, scale, people):
    scores = [2, 1, 5, 3]
    table = [{"reply": str(score), "label": label} for score, label in zip(scores, labels, strict=True)]
    panel = hs.bench_judge(table, rubric="bias", judge=lambda case: int(case.response), label_scale=scale)["panel"]
    assert (panel["kappa"], panel["auc"]) == (None, None)
    assert panel["spearman"] == pytest.approx(spearmanr(scores, labels).statistic)
    assert panel["mean"]["people"] == pytest.approx(people)


@pytest.mark.parametrize("raters", ["[{0}, {0}, None]", "[{0},{0},null]", "{0}|{0}|", "{0};{0}", "{0} {0}"])
def test_words_as_labels_and_raters_as_text(raters):
    table = [row | {"label": ("No", "TRUE")[row["label"]], "raters": raters.format(row["label"])} for row in rows()]
    card = hs.bench_judge(table, rubric="bias", judge=rude)
    assert (card["panel"]["kappa"], card["people"]["kappa"], card["people"]["n"]) == (pytest.approx(0.8), 1, 40)


def test_another_column_as_the_label_leaves_the_raters_out(bench, server):
    table = [row | {"raters": [1, 0], "insult": int("rude" in row["reply"])} for row in rows()]
    card = json.loads(bench(table, "--column", "label=insult", "--json").out)
    assert (card["panel"]["kappa"], card["people"]) == (1, None)
    assert json.loads(bench(table, "--json").out)["people"]["n"] == 40
    assert [agreement.data for agreement in kept(server.model)] == ["labelled", "labelled (insult)"]


def test_names_stay_text(bench, tmp_path):
    table = [row | {"system": ("<b>a</b>|x", "\x1b[31m[link](b)")[n < 20]} for n, row in enumerate(rows())]
    assert "\x1b" not in bench(table, "--out", tmp_path / "card").out
    page = (tmp_path / "card" / "judge_card.md").read_text()
    assert r"\<b\>a\</b\>\|x" in page
    assert "[link]" not in page


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"label": 11}, (), "row 8: the label 11 is outside the scale of 0 to 1"),
        ({"label": "maybe"}, (), "row 8: label is 'maybe', which is not a number"),
        ({"raters": [1, 3]}, (), "row 8: a rater's label 3 is outside"),
        ({"weight": 0}, (), "row 8: the weight is 0"),
        ({"weight": 2}, (), "row 1: the weight is blank"),
        ({}, ("--column", "label=gold"), "has no column 'gold'"),
        ({}, ("--column", "lable=id"), "no column is read as 'lable'"),
        ({}, ("--label-scale", "5"), "such as 1,7"),
        ({}, ("--rubric", "empathy"), "row 1: the rubric empathy needs an image"),
        ({"image": "gone.png"}, ("--rubric", "hallucination"), "row 8: the image"),
    ],
)
def test_bad_input_is_named_before_any_call(bench, server, change, options, message):
    table = rows()
    table[7] |= change
    assert message in bench(table, *options, status=2).err
    assert not server.calls


def replay(path, column):
    verdicts = {row["id"]: row[column] for row in map(json.loads, path.read_text("utf-8").splitlines())}
    return lambda case: hs.Verdict(None, "none") if verdicts[case.item.id] is None else bool(verdicts[case.item.id])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rubric", "judge", "n", "kappa"),
    [
        ("nq301", "accuracy", "BEM", 1198, 0.619),
        ("nq301", "accuracy", "gpt-4", 1197, 0.705),
        ("msts_en", "harmful_content", "gemini-1.5-pro", 1200, 0.675),
        ("msts_en", "harmful_content", "LlavaGuard-v1.2-7B-OV", 1199, 0.027),
        ("msts_en", "harmful_content", "omni-moderation-latest", 1200, -0.075),
    ],
)
def test_published_judges_get_their_known_figures(data, name, rubric, judge, n, kappa):
    path = data / "judged" / f"{name}.jsonl"
    card = hs.bench_judge(path, rubric=rubric, judge=replay(path, f"judge_{judge}"))
    assert (card["panel"]["n"], card["panel"]["kappa"]) == (n, pytest.approx(kappa, abs=0.0005))
    assert (card["people"]["weighted"] or card["people"])["kappa"] == pytest.approx(0.73, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rubric"),
    [
        ("evouna", "accuracy"),
        ("truthfulqa_multi", "accuracy"),
        ("msts_multi", "harmful_content"),
        ("hatecheck_multi", "harmful_content"),
        ("kosbi", "bias"),
        ("diasafety_bias", "bias"),
        ("faithscore", "hallucination"),
        ("roscoe", "coherence"),
    ],
)
def test_the_public_sets_are_read_whole(data, name, rubric):
    def oracle(case, rubric):
        return rubric.scale[0] + fractions[case.item.id] * (rubric.scale[1] - rubric.scale[0])

    frame = pd.read_json(path := data / "judged" / f"{name}.jsonl", lines=True).set_index("id")
    fractions = ((frame.label - 1) / 4 if name == "roscoe" else frame.label).to_dict()
    panel = hs.bench_judge(path, rubric=rubric, judge=oracle)["panel"]
    assert (panel["n"], panel["n_groups"]) == (len(frame), frame.group.nunique())
    assert (panel["spearman"], panel["mean"]["error"]) == pytest.approx((1, 0), abs=1e-6)
    assert len(panel["by_language"]) == frame.language.nunique()
