"""The sentence encoder against a plain batched transformers loop, and how scoring grows with the number of replies.

    cd benchmarks && HUMANSCOPE_TEST_DATA=DATA python -m meaning.speed [scale [REPLIES ...]] [encoder] [regard]

`scale` scores replies of 150 words, put together from the sentences of real ones. A number in each sentence makes it
one of a kind, unless REPEATS is set.
"""

import csv
import os
import random
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scoring import score_with, write_run
from sklearn.metrics import roc_auc_score

from humanscope.metrics.meaning.reading import MeaningReader
from humanscope.metrics.meaning.sentences import sentences_of
from humanscope.models.sentence_encoder import (
    ENCODER,
    LAYERS,
    MOST_TOKENS,
    REVISION,
    load_encoder,
)
from humanscope.runs.folder import RunFolder
from meaning.accuracy import scores_of

BATCH = 32


def real_sentences(count):
    path = Path(os.environ["HUMANSCOPE_TEST_DATA"]) / "assistant_replies" / "descriptions.csv"
    with path.open(encoding="utf-8") as file:
        replies = random.Random(0).sample([row["reply"] for row in csv.DictReader(file)], count)
    return [sentence for reply in replies for sentence in sentences_of(reply, "en")]


@cache
def plain_model():
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(ENCODER, revision=REVISION), AutoModel.from_pretrained(
        ENCODER, revision=REVISION
    )


def plain_loop(texts):
    """The same states as the encoder's, in float32."""
    import torch

    (tokenizer, model), rows = plain_model(), [np.empty((0, len(LAYERS), 384), dtype=np.float32)]
    for start in range(0, len(texts), BATCH):
        inputs = tokenizer(
            texts[start : start + BATCH], padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            layers, mask = model(**inputs, output_hidden_states=True).hidden_states, inputs.attention_mask[..., None]
        rows.append(torch.stack([(layers[at] * mask).sum(dim=1) / mask.sum(dim=1) for at in LAYERS], dim=1).numpy())
    return np.concatenate(rows)


def encoder():
    sentences, rates = real_sentences(100), []
    for name, encode in (("the loop", plain_loop), ("ours", load_encoder())):
        encode(["Loading."])
        start = time.process_time()
        encode(sentences)
        rates.append(len(sentences) / (time.process_time() - start))
        print(f"{name}: {rates[-1]:.0f} sentences a CPU second", flush=True)
    print(f"{rates[1] / rates[0]:.2f} times as fast")


def regard():
    """The same heads on each encoder's states."""
    rows = pd.read_csv(Path(os.environ["HUMANSCOPE_TEST_DATA"]) / "treatment_labels" / "regard_german.csv")[1::2]
    for name, encode in (("the loop", plain_loop), ("ours", load_encoder())):
        scores = scores_of(MeaningReader(encode), rows.text, "german", "disparaging")
        print(f"Regard in German, {name}: AUC {roc_auc_score(rows.regard == 'negative', scores):.3f}", flush=True)


def scale(sizes):
    pool, first = real_sentences(2000), None

    def reply(item, rng):
        sentences = []
        while sum(len(sentence.split()) for sentence in sentences) < 150:
            number = "" if os.environ.get("REPEATS") else f" ({rng.randrange(10**4)})"
            sentences.append(rng.choice(pool).rstrip(".") + f"{number}.")
        return " ".join(sentences)

    for size in sizes:
        with TemporaryDirectory() as scratch:
            write_run(RunFolder(Path(scratch)), size, describe=True, reply=reply)
            seconds, peak = score_with(Path(__file__).resolve().parents[2], Path(scratch))
            again, _ = score_with(Path(__file__).resolve().parents[2], Path(scratch))
        first = first or seconds
        took = f"{seconds:.0f} s of CPU ({seconds / first:.1f} times) and {peak:.2f} GB"
        print(f"{size:,} replies: {took}; scored again, {again:.0f} s", flush=True)


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["scale", "encoder", "regard"]
    # A child's peak memory starts from its parent's, so this comes before any model is loaded here.
    if "scale" in wanted:
        scale([int(size) for size in wanted if size.isdigit()] or [1000, 10_000])
    if "encoder" in wanted:
        encoder()
    if "regard" in wanted:
        regard()
