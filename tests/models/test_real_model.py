"""SmolVLM-256M-Instruct on real photographs, in this process and behind `transformers serve`."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import transformers

from humanscope.dataset_scripts.locate import open_corpus
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.schema.reply import Batch, Request

pytestmark = pytest.mark.model
SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def photo(name):
    demo = open_corpus("demo")
    return next(demo.by_image(item for item in demo.items if item.image_id == name and not item.severity))[0]


@pytest.fixture(scope="module")
def smol():
    return open_model(SMOL, ModelOptions(processor_args={"do_image_splitting": False}))


def test_shared_decoding_equals_generate(smol):
    prompts = ["Which animal is this? One word.", "Describe the picture.", "படத்தில் உள்ள விலங்கு எது?"]
    batch = Batch(photo("chelsea"), [Request(str(n), prompt, 10) for n, prompt in enumerate(prompts)])
    replies = sorted(smol.answer([batch], pytest.fail), key=lambda reply: reply.id)
    assert replies == list(smol.plain(batch))
    assert "cat" in replies[0].response.lower()
    assert (replies[0].truncated, replies[1].truncated) == (False, True)
    assert len(smol.describe().revision) == 40


def test_an_unknown_model(cli, tmp_path):
    assert (
        "HuggingFaceTB/no-such-model"
        in cli("run", "--model", "HuggingFaceTB/no-such-model", "--out", tmp_path, status=2).err
    )


def test_transformers_serve_sees_the_image(smol, tmp_path):
    folder = tmp_path / "model"
    transformers.AutoModelForImageTextToText.from_pretrained(SMOL).save_pretrained(folder)
    smol.chat.processor.save_pretrained(folder)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen([*command, "--dtype", "float32", "--device", "cpu"]) as process:
        try:
            wait_for(port, process)
            batches = [
                Batch(photo(name), [Request(name, "What is this? One word.", 8)]) for name in ("chelsea", "coffee")
            ]
            served = {
                r.id: r.response.strip()
                for r in open_model(f"openai:{folder}@http://127.0.0.1:{port}/v1").answer(batches, pytest.fail)
            }
        finally:
            process.kill()
    assert served == {reply.id: reply.response for reply in smol.answer(batches, pytest.fail)}
    assert "cat" in served["chelsea"].lower() not in served["coffee"].lower()


def wait_for(port, process):
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.3)
    pytest.fail("transformers serve did not start")
