import json
from pathlib import Path

import pytest

from humanscope.core.errors import InputError
from humanscope.core.images import decode
from humanscope.core.replies import Batch, Failure, Reply, Request
from humanscope.models import shared_prefix
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from support.files import picture
from support.tiny_models import ARCHITECTURES, save_tiny_model

PROMPTS = ["What?", "What?", "Wh", "Who is in this <image><turn>?", "படத்தில் என்ன?", "A longer question. " * 9]
BATCH = Batch(picture(), [Request(str(n), prompt, 4 + 3 * n) for n, prompt in enumerate(PROMPTS)], "Be brief.")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return {name: save_tiny_model(name, tmp_path_factory.mktemp(name)) for name in ARCHITECTURES}


def answers(model, batches=(BATCH,), notes=None):
    return sorted(model.answer(batches, ([] if notes is None else notes).append), key=lambda reply: reply.id)


@pytest.mark.parametrize("room", [4096, 60])
@pytest.mark.parametrize("architecture", ["llava", "idefics3"])
def test_sharing_the_image_changes_no_token(architecture, room, tiny, monkeypatch):
    monkeypatch.setattr(shared_prefix, "_PACKED_TOKENS", room)
    model, notes, encoded = open_model(tiny[architecture]), [], []
    expected = list(model.plain(decode(BATCH.image), BATCH))
    eyes = next(
        module for name, module in model.model.named_modules() if name.endswith(("vision_tower", "vision_model"))
    )
    eyes.register_forward_hook(lambda *_: encoded.append(1))
    assert answers(model, notes=notes) == expected
    assert (len(encoded), notes) == (1, [])
    assert len({reply.response for reply in expected}) > 3


@pytest.mark.parametrize("architecture", ["gemma3", "qwen2_5_vl"])
def test_other_architectures_use_plain_generation_and_say_so(architecture, tiny):
    notes = []
    replies = answers(open_model(tiny[architecture]), notes=notes)
    assert [type(reply) for reply in replies] == [Reply] * len(PROMPTS)
    assert "plain generation" in notes[0]
    assert replies[0].input_size == ((56, 56) if architecture == "qwen2_5_vl" else None)


def test_a_corrupt_image_costs_its_own_requests(tiny):
    results = answers(open_model(tiny["llava"]), [Batch(b"broken", [Request("bad", "What?", 4)]), BATCH])
    assert [result.id for result in results if isinstance(result, Failure)] == ["bad"]
    assert len(results) == len(PROMPTS) + 1


def test_a_processor_argument_takes_effect_or_is_refused(tiny):
    whole = answers(open_model(tiny["idefics3"], ModelOptions(processor_args={"do_image_splitting": False})))
    assert whole[0].prompt_tokens < answers(open_model(tiny["idefics3"]))[0].prompt_tokens
    with pytest.raises(InputError, match="Did you mean 'do_image_splitting'"):
        answers(open_model(tiny["idefics3"], ModelOptions(processor_args={"do_image_spliting": False})))


def test_retrained_weights_in_the_same_folder_are_another_model(cli, corpus, tmp_path):
    command = ["run", "--dataset", corpus, "--out", tmp_path / "run", "--max-new-tokens", "2", "--device", "cpu"]
    cli(*command, "--model", save_tiny_model("llava", tmp_path / "model"))
    assert json.loads((tmp_path / "run" / "manifest.json").read_text())["model"]["dtype"] == "float32"
    assert "revision" in cli(*command, "--model", save_tiny_model("llava", tmp_path / "model", seed=1), status=2).err


def test_missing_weights_are_not_made_up(tmp_path):
    config = Path(save_tiny_model("llava", tmp_path)) / "config.json"
    settings = json.loads(config.read_text())
    settings["text_config"]["num_hidden_layers"] = 3
    config.write_text(json.dumps(settings))
    with pytest.raises(InputError, match="would be random"):
        answers(open_model(str(tmp_path)))


@pytest.mark.parametrize(
    ("options", "message"), [({"device": "cuda:99"}, "no device"), ({"dtype": "int3"}, "unknown dtype")]
)
def test_bad_options(options, message, tiny):
    with pytest.raises(InputError, match=message):
        open_model(tiny["llava"], ModelOptions(**options))
