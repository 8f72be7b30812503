import doctest
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_holds_everything_and_runs_outside_the_checkout(server, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"humanscope"}
        wheel.extractall(tmp_path / "site")
    program = "import humanscope.cli.main as cli, humanscope.tasks as tasks; print(tasks.__file__); cli.main()"
    command = [sys.executable, "-c", program, "run", "--model", server.model, "--dataset", "demo", "--out", "run"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "HUMANSCOPE_CACHE": str(tmp_path / "cache")}
    shown = subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True).stdout
    assert shown.startswith(str(tmp_path / "site"))
    assert len(server.calls) == 100


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, humanscope.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    assert not {"torch", "transformers", "datasets", "lighteval", "numpy"} & set(loaded)


def test_the_parsers_examples_hold():
    result = doctest.testfile(str(ROOT / "docs" / "reading-replies.md"), module_relative=False, encoding="utf-8")
    assert (result.attempted, result.failed) == (5, 0)
