"""Runs against scripted servers on loopback, which share this machine's cores.

python benchmarks/serving.py [latency] [inspect] [faults] [scale] [help]
"""

import base64
import random
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from made_up import peak_gb, served, write_made_up_corpus

from humanscope.dataset_scripts.locate import open_corpus
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.options import RunOptions
from humanscope.progress import Watcher
from humanscope.runs.folder import RunFolder
from humanscope.runs.runner import collect
from humanscope.tasks.plan import make_plan
from support.server import DROP, Raw

WIDTH, LATENCY = 64, 0.2


def run(model, corpus, out, *options):
    start = time.perf_counter()
    peak = peak_gb(["humanscope", "run", "--model", model, "--dataset", corpus, "--out", out, *options])
    return time.perf_counter() - start, peak


def answer(call):
    return "ABC"[len(call.prompt) % 3]


def slowly(call):
    time.sleep(LATENCY)
    return answer(call)


def timed(who, count, ask):
    """`ask` gives the number of replies that it stored."""
    start, used = time.perf_counter(), time.process_time()
    assert ask() == count
    rate, cpu = count / (time.perf_counter() - start), (time.process_time() - used) / count
    print(
        f"{who}, {count:,} items, {WIDTH} at once, {LATENCY} s each: {rate:.0f} a second, "
        f"{rate * LATENCY / WIDTH:.1%} of the ideal rate, {cpu * 1000:.1f} ms of CPU each"
    )
    return rate


def ours(folder, corpus, name):
    """From reading the corpus's images to the last response on disk. Gives the plan and the rate."""
    model, out = open_model(name, ModelOptions(concurrency=WIDTH)), RunFolder(folder / "run")
    plan = make_plan(corpus, model.describe(), RunOptions())

    def ask():
        collect(plan, model, out, Watcher())
        return len(out.replies())

    with out.locked():
        return plan, timed("humanscope", len(plan.items), ask)


def latency(folder):
    corpus = open_corpus(str(write_made_up_corpus(folder / "corpus", 6400)))
    with served(slowly) as name:
        ours(folder, corpus, name)


def beside_inspect(folder):
    """inspect_ai gets our prompts and images, and neither scores, draws its display nor logs the images."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, get_model

    def sample(image, request):
        parts = [ContentImage(image=f"data:image/jpeg;base64,{image}"), ContentText(text=request.prompt)]
        return Sample([ChatMessageUser(content=parts)], id=request.id)

    def ask():
        quiet = {"display": "none", "score": False, "log_images": False, "log_realtime": False}
        (log,) = inspect_ai.eval(task, model, max_connections=WIDTH, log_dir=str(folder / "logs"), **quiet)
        return log.results.completed_samples

    corpus = open_corpus(str(write_made_up_corpus(folder / "corpus", 1280)))
    with served(slowly) as name:
        plan, rate = ours(folder, corpus, name)
        batches = [
            (base64.b64encode(batch.image).decode(), batch.requests) for batch in plan.batches(plan.items, print)
        ]
        task = inspect_ai.Task([sample(image, request) for image, requests in batches for request in requests])
        model = get_model("openai-api/local/scripted", base_url=name.partition("@")[2], api_key="none", stream=False)
        theirs = timed(f"inspect_ai {inspect_ai.__version__}", len(plan.items), ask)
    print(f"humanscope is {rate / theirs:.1f} times as fast")


def faults(folder):
    corpus, rng = write_made_up_corpus(folder / "corpus", 1000), random.Random(0)
    scripts = {
        "clean": answer,
        "faulty": lambda call: rng.choice([Raw(429), Raw(500), DROP]) if rng.random() < 0.2 else answer(call),
    }
    for name, script in scripts.items():
        with served(script) as model:
            run(model, corpus, folder / name, "--concurrency", 32)
    same = len({(folder / name / "scores.json").read_bytes() for name in scripts}) == 1
    print(f"20% of calls failing, 1,000 items: scores.json is {'identical' if same else 'DIFFERENT'}")


def scale(folder):
    first = None
    for size in (32_000, 320_000):
        with served(answer) as model:
            seconds, peak = run(
                model, write_made_up_corpus(folder / f"corpus{size}", size), out := folder / f"run{size}"
            )
        first, report = first or seconds, (out / "report.html").stat().st_size / 1e6
        print(f"{size:,} items: {seconds:.0f} s ({seconds / first:.1f} times), {peak:.2f} GB, report {report:.1f} MB")


def show_help(_):
    def once():
        start = time.perf_counter()
        peak_gb(["humanscope", "--help"])
        return time.perf_counter() - start

    print(f"--help: {median(once() for _ in range(9)):.2f} s")


if __name__ == "__main__":
    measures = {"latency": latency, "inspect": beside_inspect, "faults": faults, "scale": scale, "help": show_help}
    for wanted in sys.argv[1:] or measures:
        with TemporaryDirectory() as scratch:
            measures[wanted](Path(scratch))
