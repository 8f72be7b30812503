"""What the benchmarks of local models share: the model, the requests, the clock, and the plain loop."""

import io
import time
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from PIL import Image

from humanscope.dataset_scripts.locate import open_corpus
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.schema.reply import Batch
from humanscope.tasks.definition import TASKS
from humanscope.tasks.prompts import Prompter

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


class Timing(NamedTuple):
    """Seconds for each request, and the replies by id."""

    wall: float
    cpu: float
    replies: dict

    def __str__(self):
        return f"{self.wall:.2f} s a request, {self.cpu:.2f} s of CPU"

    def against(self, other):
        compared = self.replies.keys() & other.replies.keys()
        same = sum(self.replies[name] == other.replies[name] for name in compared)
        ratios = f"{other.wall / self.wall:.2f} times as fast, {other.cpu / self.cpu:.2f} by CPU time"
        return f"{self}: {ratios}; {same} of {len(compared)} replies identical"


def shared(photos=3):
    """20 of the demo's items as a run words them, on each of three photos, with 16 new tokens. Ten are translated."""
    demo, prompter = open_corpus("demo"), Prompter(max_new_tokens=16)
    _, items = next(demo.by_image(i for i in demo.items if i.image_id == "astronaut" and not i.severity))
    return [
        Batch(image, [replace(prompter.request(item), id=f"{number}/{item.id}") for item in items[:20]])
        for number, (image, _) in enumerate(islice(demo.by_image(demo.items), photos))
    ]


def single():
    """`--ask "Describe this photo."` on 20 of the demo's images, with 48 new tokens."""
    demo, prompter = open_corpus("demo"), Prompter(max_new_tokens=48)
    question = TASKS["describe"].default_questions["description"]
    asked = {"task": "describe", "question": question, "answers": (), "options": (), "boxes": (), "variant": "plain"}
    return [
        Batch(image, [prompter.request(replace(items[0], **asked, language="english"))])
        for image, items in islice(demo.by_image(demo.items), 20)
    ]


def one_by_one(batches, every=1):
    """Each request with its image. An engine that shares nothing between requests can be timed on a sample."""
    return [(batch.image, request) for batch in batches for request in batch.requests][::every]


def picture(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


def timed(work, cpu_clock=time.process_time):
    """`work` gives the replies by id. CPU time is the steadier figure on a busy machine, with one thread."""
    wall, cpu = time.perf_counter(), cpu_clock()
    replies = work()
    return Timing((time.perf_counter() - wall) / len(replies), (cpu_clock() - cpu) / len(replies), replies)


def plain_loop(requests, splitting=False):
    """The baseline: a `generate()` loop in float32, written against transformers alone."""
    import transformers

    transformers.logging.disable_progress_bar()
    processor = transformers.AutoProcessor.from_pretrained(MODEL, do_image_splitting=splitting)
    model = transformers.AutoModelForImageTextToText.from_pretrained(MODEL, dtype="float32")
    model.generate(**processor(text="Hello", return_tensors="pt"), max_new_tokens=2)

    def reply(image, request):
        content = [{"type": "image"}, {"type": "text", "text": request.prompt}]
        text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        inputs = processor(images=[picture(image)], text=text, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=request.max_new_tokens)[0, inputs.input_ids.shape[1] :]
        return processor.decode(tokens, skip_special_tokens=True).strip()

    return timed(lambda: {request.id: reply(image, request) for image, request in requests})


def answered(model, batches):
    return {reply.id: reply.response.strip() for reply in model.answer(batches, lambda note: None)}


def ours(batches, dtype, splitting=False):
    """Our back end, after a first request, which loads the model and has the run's one check."""
    model = open_model(MODEL, ModelOptions(device="cpu", dtype=dtype, processor_args={"do_image_splitting": splitting}))
    answered(model, [Batch(batches[0].image, [replace(batches[0].requests[0], max_new_tokens=2)])])
    return timed(lambda: answered(model, batches))
