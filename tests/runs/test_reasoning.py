"""Models whose chat template opens `<think>` for them: a reply that the token limit ends has no answer."""

import pytest

from humanscope.models.chat import Chat
from humanscope.models.registry import open_model
from humanscope.schema.reply import Batch, Request
from support.files import choice_rows, picture
from support.judging import number, scores_in
from support.server import completion
from support.tiny_models import save_tiny_model, tokenizer

CUT = completion("The answer is A. But wait, the", "length")


@pytest.mark.parametrize(
    ("name", "finished", "accuracy", "unanswered"),
    [
        ("scripted", "Perhaps B.</think>A", 0.5, 4),
        ("scripted", completion(None, "length", reasoning_content="The answer is A"), 0.5, 4),
        ("Qwen3-VL-8B-Thinking", CUT, 0, 8),
        ("Qwen3-VL-8B-Thinking", "A", 1, 0),
        ("scripted", CUT, 1, 0),
    ],
)
def test_a_served_model(name, finished, accuracy, unanswered, cli, server, build, tmp_path):
    server.script = lambda call: CUT if number(call) % 2 else finished
    corpus = build([row | {"answer": "A"} for row in choice_rows(8, 1)])
    said = cli("run", "--model", f"openai:{name}@{server.url}", "--dataset", corpus, "--out", tmp_path / "run").out
    scores = scores_in(tmp_path / "run")
    assert scores.find("choice", "accuracy").value == accuracy
    assert any(f"ended {unanswered} of 8 replies" in caution for caution in scores.cautions) == bool(unanswered)
    assert ("a higher --max-new-tokens" in " ".join(said.split())) == bool(unanswered)


@pytest.mark.slow
def test_a_local_model(tmp_path):
    template = tmp_path / "chat_template.jinja"
    save_tiny_model("llava", tmp_path)
    template.write_text(template.read_text() + "<think>\n\n")
    model = open_model(str(tmp_path))
    batch = Batch(picture(), [Request("cut", "What?", 1), Request("whole", "What?", 500)])
    replies = {reply.id: reply for reply in model.answer([batch], print)}
    assert [(r.truncated, r.response.startswith("<think>")) for r in replies.values()] == [(True, True), (False, False)]


def test_marks_of_reasoning_are_kept_though_they_are_special_tokens():
    words = tokenizer(opens="[THINK]", closes="[/THINK]")
    tokens = words("[THINK]B?[/THINK]A<turn>", add_special_tokens=False).input_ids
    assert Chat(words).decode(tokens) == "[THINK]B?[/THINK]A"
