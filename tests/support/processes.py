"""Runs installed commands in a process of their own, with no way off this machine."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"


def start(program, *arguments, home, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {
        "PYTHONPATH": os.pathsep.join(map(str, [Path(__file__).with_name("offline"), SOURCE])),
        "HOME": str(home),
        "HF_HOME": str(home / "hf"),
    }
    environment |= {name: str(value) for name, value in variables.items()}
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # Tests that were started in the background would pass on their deafness to Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(command, env=environment, cwd=home, text=True, **pipes)
    finally:
        signal.signal(signal.SIGINT, before)


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=400)
    finally:
        process.kill()
    assert process.returncode == status, err[-4000:]
    return subprocess.CompletedProcess(process.args, status, out, err)


def execute(program, *arguments, home, status=0, **variables):
    return finish(start(program, *arguments, home=home, **variables), status)


def wait_until(condition, process, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.stderr.read()[-4000:]
        assert time.monotonic() < deadline
        time.sleep(0.02)
