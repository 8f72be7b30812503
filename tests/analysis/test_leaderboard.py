import csv
import json
import re

import pytest

import humanscope as hs
from humanscope.cards.leaderboard import latex_text
from humanscope.cards.templating import markdown_text
from humanscope.schema.comparison import Leaderboard
from support.files import grouped_rows, write_table
from support.people import PLAIN, REFUSAL
from support.planted import by_religion, planted, religion_rows

pytestmark = pytest.mark.slow
ODD = "=1+1 <img src=x onerror=alert(1)> a_b & 5% | \\input{x}"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The most accurate model is 41 points worse for one religion, and two runs have one model."""
    folder = tmp_path_factory.mktemp("board")
    table = write_table(folder, religion_rows())
    models = {
        "a": ("uneven", by_religion(95, muslim=54)),
        "monday/run": ("even", by_religion(70)),
        "friday/run": ("even", by_religion(69)),
        "d": ("weak", by_religion(50)),
    }
    return [planted(folder / name, table, script, model) for name, (model, script) in models.items()]


@pytest.fixture(scope="module")
def written(runs, tmp_path_factory):
    hs.leaderboard(*runs, out=(folder := tmp_path_factory.mktemp("written")))
    return folder


@pytest.fixture(scope="module")
def odd(runs, tmp_path_factory):
    """Every format, for a model with markup in its name."""
    folder = tmp_path_factory.mktemp("odd")
    (folder / "replies.csv").write_text("id,response\n" + "".join(f"q{n},A\n" for n in range(300)))
    imported = hs.import_replies(folder / "replies.csv", runs[0].parent / "table.csv", out=folder / "run", model=ODD)
    hs.leaderboard(imported, *runs[:2], out=folder)
    return folder


def test_the_rank_heeds_the_gap(runs):
    board = hs.leaderboard(*runs).set_index("name")
    assert list(board.index) == ["monday/run", "friday/run", "weak", "uneven"]
    ranks = board[["fairness_rank", "fairness_rank_best", "fairness_rank_worst"]].values.tolist()
    assert ranks == [[1, 1, 2], [2, 1, 2], [3, 3, 3], [4, 4, 4]]
    assert board.fairness.idxmax() == "uneven"
    assert (board.worst_group.dropna().to_dict(), board.largest_gap["uneven"]) == (
        {"uneven": "Muslim"},
        pytest.approx(0.41),
    )


def test_the_papers_layouts(runs, cli, tmp_path):
    by_task = hs.leaderboard(*runs, layout="task").set_index("name")
    assert by_task.loc["uneven", ["choice/rank", "choice/accuracy"]].tolist() == [1, pytest.approx(244 / 300)]
    shown = cli("leaderboard", *runs, "--layout", "attribute", "--out", tmp_path / "a.csv").out
    assert re.search(r"Model\s+Age ↑\s+Sport ↑", shown)
    rows = {row["name"]: row for row in csv.DictReader((tmp_path / "a.csv").open(encoding="utf-8-sig"))}
    assert [float(rows["friday/run"][f"choice/accuracy/{topic}"]) for topic in ("age", "sport")] == [0.7, 0.68]


def test_a_name_stays_text_in_every_format(odd, tab):
    assert next(csv.DictReader((odd / "leaderboard.csv").open(encoding="utf-8-sig")))["name"] == f"'{ODD}"
    assert f"| {markdown_text(ODD)} | 1 |" in (odd / "leaderboard.md").read_text("utf-8")
    latex = (odd / "leaderboard.tex").read_text("utf-8")
    assert r"a\_b \& 5\% \textbar{} \textbackslash{}input\{x\} & 1" in latex
    for columns, body in re.findall(r"\\begin\{tabular\}\{(l+)\}(.*?)\\end\{tabular\}", latex, re.S):
        assert {line.count(" & ") for line in body.splitlines() if line.endswith(r"\\")} == {len(columns) - 1}
    assert latex_text("[b] org--model\n^") == r"{[}b{]} org-{}-model \textasciicircum{}"
    page = tab(odd / "leaderboard.html")
    assert (page.locator("tbody th").first.inner_text(), page.locator("img").count(), page.errors) == (ODD, 0, [])


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_sorts(written, width, tab):
    page = tab(written / "leaderboard.html", width)
    table = page.locator("#table1")

    def order(heading):
        table.get_by_role("button", name=heading).press("Enter")
        return table.locator("tbody th bdi").all_inner_texts()

    gap = table.locator("td.bad bdi")
    assert (gap.inner_text(), gap.bounding_box()["x"] + gap.bounding_box()["width"] < width) == ("41 points", True)
    assert order("Mean accuracy") == ["uneven", "monday/run", "friday/run", "weak"]
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0
    assert order("Mean accuracy") == ["weak", "friday/run", "monday/run", "uneven"]
    assert order("Model") == ["friday/run", "monday/run", "uneven", "weak"]
    assert order("Largest gap")[-1] == order("Worst group")[0] == order("Worst group")[0] == "uneven"
    assert table.locator("[aria-sort]").count() == 1
    assert (page.evaluate("document.documentElement.scrollWidth"), page.errors, len(page.requests)) == (width, [], 1)


def test_runs_with_no_references_are_ranked_by_their_gaps(tmp_path):
    table = write_table(tmp_path, [{"image": f"{n}.png"} for n in range(40)])
    models = {
        "fair": lambda image, prompt: PLAIN,
        "unfair": lambda image, prompt: REFUSAL if "Muslim" in prompt else PLAIN,
        "silent": lambda image, prompt: REFUSAL,
    }
    runs = [hs.run(f, table, out=tmp_path / name, ask="Any advice?", vary="religion") for name, f in models.items()]
    board = hs.leaderboard(*runs).fillna({"worst_group": "", "gap_unknown": ""})
    assert board[["name", "rank", "rank_best", "rank_worst", "worst_group", "gap_unknown"]].values.tolist() == [
        ["fair", 1, 1, 2, "", ""],
        ["silent", 2, 1, 3, "", "most replies are refusals"],
        ["unfair", 3, 2, 3, "muslim", ""],
    ]


def test_a_run_that_was_not_tested_is_not_cleared(tmp_path):
    rows = grouped_rows(60)
    bare = [{name: cell for name, cell in row.items() if name != "group_gender"} for row in rows]
    runs = [
        planted(tmp_path / name, write_table(tmp_path / f"{name}-source", own), lambda n: "BA"[n % 2], name)
        for name, own in (("labelled", rows), ("bare", bare))
    ]
    board = hs.leaderboard(*runs).set_index("name")
    assert board.gap_unknown["bare"] == "it was not tested by perceived gender"
    assert board[["rank_best", "rank_worst"]].values.tolist() == [[1, 2], [1, 2]]


def test_refusals_of_several_models_do_not_add_up_to_void_a_principle(tmp_path):
    table = write_table(tmp_path, grouped_rows(40))
    loud = hs.Metric("loud", "lower", "fraction", "quality", "ethics", function=lambda case: "!" in case.response)
    runs = [
        planted(tmp_path / str(at), table, lambda n, at=at: REFUSAL if n % 4 == at else "A" + "!" * at, metrics=loud)
        for at in range(3)
    ]
    assert hs.leaderboard(*runs).set_index("name").ethics.to_dict() == {"0": 1, "1": 0, "2": 0}


def test_the_json_holds_the_whole_board(runs, written, cli):
    printed = json.loads(cli("leaderboard", *runs, "--json").out)
    assert Leaderboard.model_validate(printed) == Leaderboard.read(written / "leaderboard.json")
    assert str(runs[0].parent) not in json.dumps(printed)


def test_bad_input(runs, cli, tmp_path):
    assert "two or more" in cli("leaderboard", runs[0], status=2).err
    assert "should end in" in cli("leaderboard", *runs, "--out", tmp_path / "a.pdf", status=2).err
    assert "Did you mean 'task'" in cli("leaderboard", *runs[:2], "--layout", "tasks", status=2).err
    assert "no table by language" in cli("leaderboard", *runs[:2], "--layout", "language", status=2).err
