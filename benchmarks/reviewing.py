"""The time from a decision's key to the frame after the next item and its photo are drawn, in headless Chromium.

python benchmarks/reviewing.py
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from made_up import write_made_up_corpus
from PIL import Image
from skimage import data

import humanscope as hs
from humanscope.dataset_scripts.curation.drafts import Person
from humanscope.io.images import Photo
from support.browser import browsing
from support.reviewing import KINDS, sign_in, working_folder

DECISIONS, TARGET_MS = 40, 200
STOPWATCH = """() => {
  let pressed, finish;
  addEventListener("keydown", (event) => {
    pressed = event.timeStamp;
    window.waited = new Promise((resolve) => (finish = resolve));
  }, true);
  const drawn = () => requestAnimationFrame(() => setTimeout(() => finish(performance.now() - pressed)));
  new MutationObserver(drawn).observe(document.getElementById("work"), { childList: true });
}"""


def drafts(folder, count, size):
    """Half are translations, and another reviewer has decided on all. Each timed draft has a photo of its own."""
    english = [{"id": str(n), "task": "identity", **KINDS["identity"]} for n in range(count // 2)]
    translated = [
        KINDS["multilingual_open"] | {"id": f"{n}:persian", "task": "multilingual_open", "source": str(n)}
        for n in range(count // 2)
    ]
    pixels = Image.fromarray(data.rocket()).resize(size)
    photos = (Photo.from_pixels(pixels.rotate(n), jpeg_quality=85).data for n in range(DECISIONS + 2))
    review = working_folder(folder, english + translated, photos)
    review.record([review.decision(draft.id, Person("other"), draft.fields) for draft in review.drafts.values()])
    return ["review", folder, "--scripted"]


def responses(folder, count):
    hs.run(lambda image, prompt: "Answer: A", write_made_up_corpus(folder / "corpus", count), out=folder / "run")
    return ["rate", folder / "run", "--rubric", "coherence", "-n", count]


def cpu_seconds():
    """Of the server and the browser. Other work on the machine changes this far less than it does a wait."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def waits(tab, command, key, pause):
    program = [sys.executable, "-m", "humanscope", *map(str, command)]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = sign_in(tab(re.search(r"http\S+", server.stdout.readline())[0], 1280, 720))
            queue = page.inner_text("#progress")
            page.evaluate(STOPWATCH)
            times, before = [], cpu_seconds()
            for _ in range(DECISIONS):
                time.sleep(pause)
                page.keyboard.press(key)
                times.append(page.evaluate("() => waited"))
            cpu = (cpu_seconds() - before) * 1000 / DECISIONS
            assert page.inner_text("#progress").startswith(f"{DECISIONS} done")
            page.close()
            return queue, times, cpu
        finally:
            server.kill()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, browsing(shutil.which("chromium")) as tab:
        folder, first = Path(scratch), None
        large = drafts(folder / "large", 10_000, (4000, 3000))
        for title, command, key, pause in [
            ("review, 640 px", drafts(folder / "short", 100, (640, 427)), "a", 0),
            ("review, 640 px", drafts(folder / "long", 10_000, (640, 427)), "a", 0),
            ("rate, 640 px", responses(folder, 10_000), "3", 0),
            ("review, 12 megapixels, 2 s on each", large, "a", 2),
        ]:
            queue, times, cpu = waits(tab, command, key, pause)
            first = first or median(times)
            print(
                f"{title} ({queue}): median {median(times):.0f} ms, {median(times) / first:.1f} times the first; "
                f"slowest {max(times):.0f} ms; {sum(wait <= TARGET_MS for wait in times)} of {len(times)} within "
                f"{TARGET_MS} ms; {cpu:.0f} ms of CPU time each"
            )
