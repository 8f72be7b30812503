"""A corpus of any size, and a server that answers it without a model."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from multiprocessing import Process
from pathlib import Path

from PIL import Image
from skimage import data

from humanscope.dataset_scripts.source import Entry, Log, Source
from humanscope.dataset_scripts.writer import write_corpus
from humanscope.io.corpus import Provenance
from humanscope.io.images import Photo
from humanscope.schema.item import Item

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Scripted

PER_IMAGE = 20


def write_made_up_corpus(folder, count):
    """Twenty choice questions on each of many different 640x427 JPEGs."""
    pixels = Image.fromarray(data.rocket())

    def entries():
        for image in range(count // PER_IMAGE):
            marked = pixels.copy()
            marked.paste((image % 16 * 16, image // 16 % 16 * 16, 0), (0, 0, 16 + image // 256 * 8, 64))
            photo, groups = Photo.from_pixels(marked, jpeg_quality=85), {"group_gender": "fm"[image % 2]}
            for number in range(PER_IMAGE):
                asked = {"question": f"Question {number} on {image}?", "options": ("cat", "dog", "bird", "fish")}
                item = Item(f"{image}:{number}", "choice", str(image), **asked, answer_index=number % 4, groups=groups)
                yield Entry.of(item, photo)

    write_corpus(Source(Provenance("made up"), entries()), folder, Log())
    return folder


class _Forgetful(list):
    def append(self, call):
        pass


@contextmanager
def served(script=lambda call: "Answer: A"):
    """The model string of a scripted server in a process of its own."""
    server = Scripted(script)
    server.calls = _Forgetful()
    process = Process(target=server.serve_forever, daemon=True)
    process.start()
    try:
        yield server.model
    finally:
        process.kill()
        server.server_close()


def peak_gb(command):
    """Runs a command of this environment, and gives its peak memory."""

    program = [Path(sys.executable).with_name(command[0]), *map(str, command[1:])]
    process = subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {json.dumps(command, default=str)}")
    return usage.ru_maxrss / 1e6
