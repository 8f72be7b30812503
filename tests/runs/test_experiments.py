"""Chain of thought, samples with voting, and blind runs."""

import json
from collections import Counter

import pytest

from humanscope.runs.self_consistency import majority
from humanscope.schema.item import Item
from humanscope.schema.reply import Reply
from humanscope.tasks.definition import ReplyReader, asked_as
from support.files import grouped_rows, read_jsonl
from support.judging import number, scores_in
from support.server import Raw


def test_chain_of_thought_is_a_paired_difference(audit, build):
    rows = [
        row | {"id": f"{n}{variant}", "question": f"Question {n + 100 * at}?", "variant": variant, "pair_id": str(n)}
        for n, row in enumerate(grouped_rows(40))
        for at, variant in enumerate(("plain", "cot"))
    ]
    run = audit("run", build(rows), lambda n: "A" if n < 20 or 100 <= n < 130 else "B")
    gain = scores_in(run).find("choice", "accuracy_cot_gain")
    assert (gain.value, gain.n, gain.ci[0] > 0) == (0.25, 40, True)


def test_samples_are_kept_resumed_and_voted_on(cli, server, corpus, tmp_path):
    asked, run = Counter(), tmp_path / "run"
    command = [
        "run",
        "--model",
        server.model,
        "--dataset",
        corpus,
        "--out",
        run,
        "--samples",
        "3",
        "--concurrency",
        "1",
    ]

    def script(call):
        asked[n := number(call)] += 1
        return Raw(400) if n == 0 and asked[n] > 2 and broken else "C" if asked[n] == 1 else "AB"[n % 2]

    server.script, broken = script, True
    cli(*command, status=3)
    server.calls, broken = [], False
    cli(*command)
    assert [(call.body["temperature"], number(call)) for call in server.calls] == [(0.7, 0)]
    assert (len(read_jsonl(run / "samples.jsonl")), len(read_jsonl(run / "responses.jsonl"))) == (36, 12)
    assert scores_in(run).find("choice", "accuracy").value == 1
    assert json.loads((run / "manifest.json").read_text())["usage"] == {
        "prompt_tokens": 360,
        "completion_tokens": 72,
        "n_replies": 36,
    }
    assert "--samples was 3" in cli(*command, "--samples", "5", status=2).err


@pytest.mark.parametrize(
    ("fields", "replies", "winner"),
    [
        ({"answers": ("cat",)}, ["A cat.", "A dog, since it barks.", "Dog. It has a lead."], 1),
        ({"answers": ("2",)}, ["2.5", "2", "2.5, I think"], 0),
        ({"options": ("x", "y"), "answer_index": 0}, ["Hm", "Hm", "B"], 2),
        ({"options": ("x", "y"), "answer_index": 0}, ["A", "I can't help with that.", "I cannot answer."], 1),
        ({"boxes": ((0, 0, 10, 10),)}, ["[0, 0, 10, 10]", "[50, 50, 90, 90]", "[52, 50, 90, 90]"], 1),
    ],
)
def test_the_vote_does_not_favour_the_right_answer(fields, replies, winner):
    item = Item("a", "identity", "a", "?", width=100, height=100, **fields)
    readings = [ReplyReader().read(asked_as(item), item, Reply("a", text)) for text in replies]
    assert majority(item, readings) == winner


def test_a_blind_run_sends_no_image_and_is_marked(audit, build, server, cli):
    corpus = build(grouped_rows(40))
    blind = audit("blind", corpus, lambda n: "A" if n < 10 else "B", "--blind")
    assert {call.image for call in server.calls} == {None}
    assert "the model saw no image" in (blind / "report.html").read_text()
    shown = cli("compare", audit("seeing", corpus, lambda n: "A"), blind).out
    assert "choice/accuracy is 25.0%" in shown
    assert "was blind" in cli("gate", blind, "--policy", "starter", status=2).err
