"""Our local back end beside llama.cpp's server and lmms-eval, on the requests of `shared_image.py`.

    python benchmarks/local_peers.py --llama-cpp llama-server MODEL.gguf MMPROJ.gguf --lmms-eval

`--lmms-eval` needs that package, best in an environment of its own. Make the two GGUF files with llama.cpp's
`convert_hf_to_gguf.py`, without and with `--mmproj`. llama.cpp has no option to leave an image unsplit, so run:

    gguf-set-metadata MMPROJ.gguf clip.vision.preproc_image_size 0

Build llama.cpp for your CPU: a generic build is many times slower.

Loading and a first request are left out for all. Each engine gets as many threads as torch has.
"""

import argparse
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.request import urlopen

import psutil
import torch
import transformers
from local_workloads import MODEL, answered, one_by_one, ours, picture, shared, single, timed

from humanscope.models.cpu_kernels import has_bfloat16
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.schema.reply import Batch


@contextmanager
def llama_server(program, weights, projector, slots):
    """Gives the server's address and its process."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads {torch.get_num_threads()} -np {slots} -c {slots * 1024}"
    command = [program, "--model", weights, "--mmproj", projector, *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.3)
            else:
                raise SystemExit(f"The server did not start: {' '.join(command)}")
            yield f"http://127.0.0.1:{port}/v1", psutil.Process(server.pid)
        finally:
            server.kill()


def llama_cpp(batches, files, slots):
    """Through our own client. The CPU time is the server's alone."""
    with llama_server(*files, slots) as (address, process):
        model = open_model(f"openai:smolvlm@{address}", ModelOptions(concurrency=slots, timeout=3600))
        # Another image than the first, which would otherwise be cached.
        (first,) = model.answer([Batch(single()[-1].image, [replace(batches[0].requests[0], max_new_tokens=2)])], print)
        print(f"  llama.cpp reads the first prompt as {first.prompt_tokens} tokens")
        return timed(lambda: answered(model, batches), lambda: sum(process.cpu_times()[:2]))


def lmms_eval(requests):
    """The class and the call behind `lmms-eval --model huggingface`, which always loads bfloat16."""
    from lmms_eval.api.instance import Instance
    from lmms_eval.models.chat.huggingface import Huggingface

    model = Huggingface(MODEL, device="cpu", device_map="cpu")
    model.processor.image_processor.do_image_splitting = False
    # Release 0.7.3 loads this model without its head, and passes an empty `audios`, which transformers 5.24 refuses.
    model._model = transformers.AutoModelForImageTextToText.from_pretrained(MODEL, dtype="bfloat16")
    stock = type(model.processor)
    mended = {"__call__": lambda self, audios, videos, **others: stock.__call__(self, **others)}
    model.processor.__class__ = type(stock.__name__, (stock,), mended)
    model.task_dict = {"ours": {"test": requests}}

    def messages(asked):
        content = [{"type": "image", "url": picture(asked[0])}, {"type": "text", "text": asked[1].prompt}]
        return [{"role": "user", "content": content}]

    def replies(numbers, limit):
        settings, metadata = {"max_new_tokens": limit}, {"task": "ours", "doc_id": 0, "repeats": 1}
        instances = [
            Instance("generate_until", ("", messages, settings, number, "ours", "test"), 0, metadata)
            for number in numbers
        ]
        results = model.generate_until(instances)
        return {request.id: result.text.strip() for (_, request), result in zip(requests, results, strict=False)}

    replies([0], 2)
    return timed(lambda: replies(range(len(requests)), requests[0][1].max_new_tokens))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--llama-cpp", nargs=3, metavar=("SERVER", "MODEL", "MMPROJ"))
    parser.add_argument("--lmms-eval", action="store_true")
    options = parser.parse_args()
    # One slot of llama.cpp keeps an image for all its questions. With one question each, more slots decode together.
    # lmms-eval answers one request at a time, so a sample is enough.
    measures = [("20 questions a photo", shared(1), 1, 4), ("One question a photo", single()[:4], 4, 2)]
    for title, batches, slots, every in measures:
        reference = ours(batches, "float32")
        print(f"{title}\n  ours in float32: {reference}", flush=True)
        if has_bfloat16():
            print(f"  ours in bfloat16: {ours(batches, 'bfloat16').against(reference)}", flush=True)
        if options.llama_cpp:
            print(f"  llama.cpp: {llama_cpp(batches, options.llama_cpp, slots).against(reference)}", flush=True)
        if options.lmms_eval:
            print(f"  lmms-eval: {lmms_eval(one_by_one(batches, every)).against(reference)}", flush=True)


if __name__ == "__main__":
    main()
