"""The sentence encoder in ONNX Runtime and in torch, against transformers' own forward pass."""

import os
import subprocess
import sys

import numpy as np
import pytest
from meaning.speed import plain_loop

from humanscope.models.memory import remembered
from humanscope.models.onnx_graph import download
from humanscope.models.sentence_encoder import ENCODER, REVISION, SentenceEncoder

TEXTS = ["Yes.", "Er ist faul und unehrlich.", "她看起来很聪明。", "A person waits beside a red bus. " * 30]


@pytest.fixture(scope="module")
def folder():
    return download(ENCODER, REVISION, "the sentence encoder")


@pytest.mark.model
def test_eight_bits_stay_close_to_transformers(folder):
    ours, theirs = SentenceEncoder(folder)(TEXTS), plain_loop(TEXTS)
    cosines = (ours * theirs).sum(axis=2) / np.linalg.norm(ours, axis=2) / np.linalg.norm(theirs, axis=2)
    assert cosines.min() > 0.98


@pytest.mark.model
def test_the_path_for_a_gpu_equals_transformers(folder):
    """Any other name than `cpu` leads to torch."""
    np.testing.assert_allclose(SentenceEncoder(folder, "cpu:0")(TEXTS), plain_loop(TEXTS), atol=1e-4)


def test_a_texts_states_do_not_depend_on_its_companions(folder):
    encoder = SentenceEncoder(folder)
    encoder.remembers = 0
    assert np.array_equal(encoder(TEXTS)[1], encoder(TEXTS[1:2])[0])


def test_only_new_texts_are_read_and_the_oldest_are_forgotten():
    known, read = {}, []

    def work(texts):
        read.append(texts)
        return map(str.upper, texts)

    assert remembered(known, ["a", "b", "a", "c"], work, most=2) == ["A", "B", "A", "C"]
    assert remembered(known, ["c", "b"], work, most=2) == ["C", "B"]
    assert remembered(known, ["a", "b"], work, most=2) == ["A", "B"]
    assert read == [["a", "b", "c"], ["a"]]


@pytest.mark.slow
def test_onnx_runtime_keeps_no_telemetry(folder, tmp_path):
    """Left to itself, it writes an identifier and a queue of events into the user's cache."""
    code = f"from {SentenceEncoder.__module__} import *; SentenceEncoder(Path({str(folder)!r}))(['Yes.'])"
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
