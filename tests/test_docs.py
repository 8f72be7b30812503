"""The manual's examples. A scripted server stands in for the models that they name."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

from humanscope.cli.main import app, with_bare_flags
from humanscope.core.config import read_settings
from humanscope.judges.rubric import load_rubric
from humanscope.runs.gate.policy import Policy
from humanscope.tasks.prompts import read_prompts
from support.files import grouped_rows, write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODELS = re.compile(r"HuggingFaceTB/[\w-]+|openai:my-model@http://localhost:8000/v1")


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [words[1:] for line in lines if (words := shlex.split(line, comments=True))[:1] == ["humanscope"]]


def test_the_readmes_commands_and_all_python_examples_run(cli, server, tmp_path, monkeypatch):
    write_table(tmp_path, grouped_rows(8), "questions.csv")
    monkeypatch.chdir(tmp_path)
    for words in commands(PAGES[0]):
        # lighteval needs a process of its own, and has its own tests.
        if words[0] != "lighteval":
            cli(*(MODELS.sub(server.model, word) for word in words), status=int(words[0] == "gate"))
    examples = [code for page in PAGES for code in blocks(page, "python") if not code.startswith(">>>")]
    for code in examples:
        exec(MODELS.sub(server.model, code), {})
    assert len(examples) >= 5
    assert (tmp_path / "first.md").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    for words in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        flags = {
            word.strip("[]").partition("=")[0] for word in with_bare_flags(words) if word.lstrip("[").startswith("-")
        }
        assert flags <= known, words
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_the_settings_files_are_valid(tmp_path):
    def saved(name):
        (tmp_path / "a.yaml").write_text(blocks(ROOT / "docs" / name, "yaml")[0])
        return tmp_path / "a.yaml"

    assert len(read_settings(saved("gates.md"), Policy).rules) == 3
    assert load_rubric(str(saved("judges.md"))).name == "politeness"
    assert ("empathy", "factual") in read_prompts(saved("runs.md"))
