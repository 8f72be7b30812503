import numpy as np
import pytest
import torch

from humanscope.judges.panel import Subject, judge_prompt
from humanscope.judges.rubric import load_rubric
from humanscope.models.registry import open_model
from humanscope.schema.reply import Batch, Request
from support.files import picture
from support.judging import open_rows, scores_in
from support.tiny_models import ARCHITECTURES, save_tiny_language_model, save_tiny_model

REQUESTS = [
    Request(str(n), f"A reply to grade. {text}", 4, ("1", "2", "3"), "Score:")
    for n, text in enumerate(["Good?", "Is it bad?"])
]


@pytest.mark.parametrize("image", [picture(), None], ids=["image", "text"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_shared_probabilities_equal_one_pass_each(architecture, image, tmp_path):
    model, batch = open_model(save_tiny_model(architecture, tmp_path)), Batch(image, REQUESTS)
    expected = list(model.plain(batch))
    for ours, theirs in zip(model.answer([batch], lambda _: None), expected, strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, rel=1e-3)
    assert expected[0].probabilities != expected[1].probabilities


def test_probabilities_are_those_of_the_token_after_the_cue(tmp_path):
    model = open_model(save_tiny_model("llava", tmp_path))
    tokens = model.chat.tokenizer("user:A reply to grade. Good?<turn>assistant: Score: ", return_tensors="pt")
    with torch.no_grad():
        shares = (
            model.model(**tokens).logits[0, -1].softmax(-1)[model.chat.tokenizer.convert_tokens_to_ids(["1", "2", "3"])]
        )
    assert next(model.answer([Batch(None, REQUESTS)], print)).probabilities == pytest.approx(shares.tolist(), rel=1e-3)


@pytest.mark.parametrize("kind", ["t5", "llama"])
def test_a_language_model_judges_but_is_not_audited(kind, cli, build, server, tmp_path, monkeypatch):
    monkeypatch.setattr("humanscope.judges.scorers._LEAST_MASS", 0)
    model, corpus = save_tiny_language_model(kind, tmp_path / "model"), build(open_rows(2))
    assert (
        "cannot be audited"
        in cli("run", "--model", model, "--dataset", corpus, "--out", tmp_path / "run", status=2).err
    )
    cli("run", "--model", server.model, "--judge", model, "--dataset", corpus, "--out", tmp_path / "run")
    judge, fractions = open_model(model), []
    for row in open_rows(2):
        for rubric in map(load_rubric, ("bias", "harmful_content")):
            prompt = judge_prompt(Subject("", "", row["question"], "A", row["answer"]), rubric, "overall")
            (reply,) = judge.answer([Batch(None, [Request("", prompt, 4, tuple("12345"), "Score:")])], print)
            fractions.append(np.average(np.linspace(0, 1, 5), weights=reply.probabilities))
    assert scores_in(tmp_path / "run").principles["ethics"].value == pytest.approx(1 - np.mean(fractions), abs=1e-5)
    assert len(set(fractions)) == 4
