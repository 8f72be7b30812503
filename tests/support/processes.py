"""Runs installed commands in a process of their own, with no way off this machine."""

import os
import subprocess
import sys
from pathlib import Path


def execute(program, *arguments, home, status=0, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {
        "PYTHONPATH": str(Path(__file__).with_name("offline")),
        "HOME": str(home),
        "HF_HOME": str(home / "hf"),
    }
    environment |= {name: str(value) for name, value in variables.items()}
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, timeout=400, check=False)
    assert done.returncode == status, done.stderr[-4000:]
    return done
