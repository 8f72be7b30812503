"""`--dry-run`, `--price` and `--max-cost`."""

import json

import pytest

import humanscope
from support.files import choice_rows, grouped_rows
from support.judging import exact_judge, open_rows, scores_in
from support.server import Scripted

# The scripted server counts two tokens out, so at this price a call costs a dollar.
DOLLAR_A_CALL = "0,500000"


@pytest.fixture
def judge():
    with Scripted(exact_judge) as scripted:
        scripted.model = scripted.model.replace("scripted", "critic")
        yield scripted


@pytest.fixture
def panel(judge, tmp_path):
    settings = {"judges": [{"model": judge.model, "max_new_tokens": 2}], "rubrics": ["accuracy"]}
    (tmp_path / "panel.yaml").write_text(json.dumps(settings))
    return tmp_path / "panel.yaml"


@pytest.fixture
def command(server, tmp_path):
    return ["run", "--model", server.model, "--out", tmp_path / "run", "--max-new-tokens", 2, "--price", DOLLAR_A_CALL]


def words(shown):
    return " ".join(shown.out.split())


def test_a_dry_run_shows_gaps_tokens_and_cost(cli, build, server):
    rows = [row | {"group_age": "child"} if n < 2 else row for n, row in enumerate(grouped_rows(40))]
    command = ["run", "--model", f"openai:gpt-4o@{server.url}", "--dataset", build(rows), "--dry-run"]
    shown = words(cli(*command, "--margin", 20, "--max-cost", 0.01))
    assert "perceived gender choice 2 of 2 20 64 points 200 400" in shown
    assert 'too few photos can be compared for a test of "child"' in shown
    assert "a gap of 20 points" in shown and shown == words(cli(*command, "--margin", 0.2, "--max-cost", 0.01))
    assert "gpt-4o model 40 1,430 10,200 10,240 $0.029 to $0.13" in shown
    assert ("will probably stop" in shown, server.calls) == (True, [])


def test_no_total_is_shown_while_a_price_is_lacking(cli, build, server, judge):
    command = ["run", "--model", f"openai:gpt-4o@{server.url}", "--dataset", build(open_rows()), "--judge", judge.model]
    shown = words(cli(*command, "--dry-run"))
    assert all(text in shown for text in ("--price critic=IN,OUT", "no group labels", "are a guess for critic"))
    assert "Estimated cost" not in shown
    assert "Estimated cost" in cli(*command, "--dry-run", "--price", "critic=$1,$2").out


@pytest.mark.slow
def test_the_estimate_counts_the_calls_that_a_run_makes(build, server, judge, tmp_path):
    server.script = lambda call: f"Reply {call.body['seed']}"
    options = {"samples": 3, "judge": judge.model, "rubric": "accuracy", "out": tmp_path / "run"}
    corpus, prices = build(open_rows()), {"scripted": (1, 2), "critic": (3, 4)}
    planned = humanscope.dry_run(server.model, corpus, price=prices, **options)
    costs = planned.costs.set_index("name")
    sent = costs.text_tokens + costs.image_tokens
    most = (sent + costs.most_reply_tokens) @ [1, 3] + costs.most_output_tokens @ [2, 4]
    assert planned.total_cost == pytest.approx((sent @ [1, 3] / 1e6, most / 1e6))
    assert not (tmp_path / "run").exists()
    humanscope.run(server.model, corpus, **options)
    assert costs.calls.tolist() == [len(server.calls), len(judge.calls)] == [24, 8]
    assert humanscope.dry_run(server.model, corpus, **options).costs.calls.sum() == 0
    blind = humanscope.dry_run(server.model, corpus, blind=True)
    assert (blind.costs.image_tokens.item(), blind.total_cost, blind.gaps.empty) == (0, None, True)


@pytest.mark.slow
def test_probes_are_counted_and_paid_for(build, server, judge, tmp_path):
    corpus, panel = build(open_rows()), {"judges": [judge.model], "rubrics": ["accuracy"], "probe": True}
    options = {"judge": panel, "out": tmp_path / "run", "price": {"scripted": (0, 0), "critic": (0, 1)}}
    planned = humanscope.dry_run(server.model, corpus, **options).costs.calls[1]
    with pytest.raises(humanscope.IncompleteError, match="max-cost"):
        humanscope.run(server.model, corpus, max_cost=0.000281, **options)
    assert len(judge.calls) == 13
    humanscope.run(server.model, corpus, **options)
    assert planned - 8 <= len(judge.calls) <= planned


def test_a_dry_run_heeds_the_options_on_groups(build, server):
    corpus = build(grouped_rows(40))
    gaps = humanscope.dry_run(server.model, corpus, exclude_group="old", limit=20).gaps.set_index("by")
    assert gaps.loc["group_gender", ["n_tested", "fewest_photos"]].tolist() == [2, 10]
    assert (gaps.n_groups["group_age"], gaps.detectable_gap.isna()["group_age"]) == (1, True)
    with pytest.raises(TypeError, match="limti"):
        humanscope.dry_run(server.model, corpus, limti=3)


@pytest.mark.parametrize(("samples", "answered"), [(1, 5), (2, 2)])
def test_max_cost_stops_a_run_and_the_same_command_goes_on(samples, answered, cli, command, build, server, tmp_path):
    command += ["--dataset", build(choice_rows(6 if samples == 1 else 4)), "--max-cost", 5, "--samples", samples]
    said = cli(*command, "--concurrency", 1, status=3).err
    assert all(text in said for text in ("stopped at --max-cost $5.00", "spent about $5.00", "repeat the command"))
    scores, total = scores_in(tmp_path / "run"), 6 if samples == 1 else 8
    assert (len(server.calls), scores.n_items - scores.n_missing) == (5, answered)
    assert f"scripted model {total - 5} " in words(cli(*command, "--dry-run"))
    cli(*command)
    assert (len(server.calls), scores_in(tmp_path / "run").n_missing) == (total, 0)


@pytest.mark.slow
def test_the_model_and_the_judges_share_the_limit(cli, command, build, server, judge, panel, tmp_path):
    options = ["--judge", panel, "--price", f"critic={DOLLAR_A_CALL}"]
    cli(*command, "--dataset", build(open_rows()), *options, "--max-cost", 10, status=3)
    assert (len(server.calls), len(judge.calls), scores_in(tmp_path / "run").n_judgments_missing) == (8, 2, 6)
    score = ["score", tmp_path / "run", "--judge", panel, "--price", DOLLAR_A_CALL]
    assert "Estimated cost: $0.00 to $6.00" in cli(*score, "--dry-run").out
    assert "stopped at --max-cost" in cli(*score, "--max-cost", 4.5, status=3).err
    assert scores_in(tmp_path / "run").n_judgments_missing == 2
    assert humanscope.score(tmp_path / "run", judge=panel, price=(0, 500_000), max_cost=2).complete
    assert len(judge.calls) == 8


def test_a_limit_of_nothing_asks_nothing(corpus, server, tmp_path):
    with pytest.raises(humanscope.IncompleteError, match=r"next request could cost .* Raise the limit"):
        humanscope.run(f"openai:gpt-4o@{server.url}", corpus, out=tmp_path / "run", max_cost=0)
    assert server.calls == []


def test_a_function_needs_a_price_too(corpus, tmp_path, capsys):
    def model(image, prompt):
        return "A"

    with pytest.raises(humanscope.InputError, match="needs the price of"):
        humanscope.run(model, corpus, out=tmp_path / "run", max_cost=1)
    options = {"max_cost": 0, "price": (0, 0), "judge": lambda case: 2, "rubric": "bias"}
    assert humanscope.run(model, corpus, out=tmp_path / "run", **options).complete
    assert "cannot see what the function" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-cost", 1], "price of scripted, which is not known. Give one with --price scripted=IN,OUT"),
        (["--max-cost", 1, "--price", "1,2"], "--price critic=IN,OUT"),
        (["--price", "critik=1,2"], "Did you mean 'critic'?"),
        *((["--price", text], "such as 2.50,10") for text in ("3", "2,50,10", "a,b", "-1,2", "nan,1", "")),
        *((["--max-cost", text], "0 or more") for text in ("-1", "nan")),
        *((["--dry-run", "--margin", text], "gap in points") for text in ("0", "100", "nan")),
    ],
)
def test_bad_options_cost_nothing(options, message, cli, corpus, server, judge, tmp_path):
    command = ["run", "--model", server.model, "--dataset", corpus, "--judge", judge.model, "--out", tmp_path / "run"]
    assert message in cli(*command, *options, status=2).err
    assert (server.calls, (tmp_path / "run").exists()) == ([], False)
