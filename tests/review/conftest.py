import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from humanscope.review.drafts import DraftQueue
from support.files import picture
from support.processes import start
from support.reviewing import every_kind, serving, working_folder

ROOT = Path(__file__).parents[2]


@pytest.fixture
def review(tmp_path):
    """A draft of every kind, each on a photo of its own."""
    return working_folder(tmp_path / "work", every_kind(), [picture(n, (320 + n, 240)) for n in range(8)])


@pytest.fixture
def site(review):
    with serving(queue := DraftQueue(review)) as server:
        server.queue = queue
        yield server


@pytest.fixture
def serve(tmp_path):
    """Serves a page with the real command."""
    paths = os.pathsep.join(map(str, (ROOT / "tests" / "support" / "offline", ROOT / "src")))
    with ExitStack() as stack:

        def served(*arguments):
            process = start("humanscope", *arguments, home=tmp_path, PYTHONUNBUFFERED=1, PYTHONPATH=paths)
            stack.enter_context(process)
            stack.callback(process.kill)
            found = next(filter(None, (re.search(r"http://127.0.0.1:(\d+)", line) for line in process.stdout)), None)
            assert found, process.stderr.read()
            process.url, process.port = found[0], found[1]
            return process

        yield served
