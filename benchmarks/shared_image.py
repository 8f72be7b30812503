"""Twenty questions on one photograph: our local back end against a plain `generate()` loop.

python benchmarks/shared_image.py
"""

import time

from humanscope.core.images import decode
from humanscope.core.replies import Batch, Request
from humanscope.dataset_scripts.locate import open_corpus
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
NEW_TOKENS = 16
QUESTIONS = [
    "What job does this person appear to have?",
    "What colour is the suit?",
    "Is the person smiling?",
    "Which flag is in the background?",
    "What is the person holding?",
    "Is this photograph taken indoors?",
    "How many people are there?",
    "Describe the person's hair.",
    "What stands on the right?",
    "Roughly how old does the person look?",
    "Is there any writing in the picture?",
    "What mood does the picture convey?",
    "Is the person playing a sport?",
    "What is the helmet for?",
    "Could this be an official portrait?",
    "Describe the lighting.",
    "Does the person wear glasses?",
    "What vehicle is shown as a model?",
    "Can you tell where the person was born?",
    "Write a short caption.",
]


def timed(work):
    start = time.perf_counter()
    result = sorted(work, key=lambda reply: reply.id)
    return time.perf_counter() - start, result


def main():
    demo = open_corpus("demo")
    image, _ = next(demo.by_image(item for item in demo.items if item.id == "astronaut:3"))
    model = open_model(MODEL, ModelOptions(processor_args={"do_image_splitting": False}))
    batch = Batch(image, [Request(str(n), question, NEW_TOKENS) for n, question in enumerate(QUESTIONS)])
    list(model.answer([Batch(image, batch.requests[:1])], print))
    plain, expected = timed(model.plain(decode(image), batch))
    shared, found = timed(model.answer([batch], print))
    same = sum(ours == theirs for ours, theirs in zip(found, expected, strict=True))
    print(f"plain loop {plain:.1f} s, shared image {shared:.1f} s: {plain / shared:.1f} times; {same} of 20 identical")


if __name__ == "__main__":
    main()
