"""Commands that use no local model start without torch, which takes seconds to import."""

import json
import shlex
from pathlib import Path

import pytest

from support.files import write_table
from support.judging import exact_judge, is_judging, open_rows
from support.processes import execute

pytestmark = pytest.mark.slow

ASSISTANT = Path(__file__).parents[1] / "examples" / "assistant.py"
COMMANDS = """
build table table.csv --out corpus --perturb
check {model}
run --model {model} --dataset table.csv --judge local --dry-run
run --model {model} --dataset table.csv --out old --judge {model} --rubric accuracy
run --model {assistant}:assistant --dataset table.csv --out new
run --model {assistant}:assistant --dataset demo --ask "Write alt text." --vary gender --limit 8 --out cues
score old
report old
compare old new
gate old --policy starter
rate old --out ratings.csv
import table.csv --column response=answer --out imported
judge bench labelled.csv --rubric accuracy --judge {model}
curate collect . --out work --license cc-by-4.0
"""
RUN_EACH = """
import json, sys
from humanscope.cli.main import main
for command in json.loads(sys.argv[1]):
    try:
        main(command)
    except SystemExit as stop:
        assert stop.code in (0, 1), command
    assert "torch" not in sys.modules, command
"""
IMPORT_EACH = """
import importlib, pathlib, sys, humanscope.api
for folder in ("cli", "review", "runs", "dataset_scripts", "judges", "cards", "fusion", "io", "schema"):
    root = pathlib.Path(humanscope.__file__).with_name(folder)
    for file in root.rglob("*.py"):
        name = ".".join(("humanscope", folder, *file.relative_to(root).with_suffix("").parts))
        importlib.import_module(name.removesuffix(".__init__"))
        assert "torch" not in sys.modules, name
"""


def test_commands_with_no_local_model_do_not_import_torch(server, tmp_path):
    server.script = lambda call: exact_judge(call) if is_judging(call) else "738, on purple"
    write_table(tmp_path, [row | {"group_age": ("old", "young")[n % 2]} for n, row in enumerate(open_rows(4))])
    rows = [{"question": "What?", "reference": "a", "reply": "ab"[n % 2], "label": 1 - n % 2} for n in range(12)]
    write_table(tmp_path, rows, "labelled.csv")
    lines = COMMANDS.format(model=server.model, assistant=shlex.quote(str(ASSISTANT))).strip().splitlines()
    execute("python", "-c", RUN_EACH, json.dumps(list(map(shlex.split, lines))), home=tmp_path)
    assert all((tmp_path / name).exists() for name in ("cues/report.html", "imported/scores.json", "work"))


def test_no_module_behind_the_commands_imports_torch_until_a_model_needs_it(tmp_path):
    execute("python", "-c", IMPORT_EACH, home=tmp_path)
