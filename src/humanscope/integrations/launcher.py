"""Starts lighteval's own command line, also offline and beside newer libraries."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from humanscope.errors import InputError, unknown_name
from humanscope.integrations import workarounds
from humanscope.integrations.session import PREFIX, SPLIT, LightevalSettings, current
from humanscope.tasks.definition import chosen_tasks

BACKEND_FILE = Path(__file__).with_name("backend.py")
TASKS_MODULE = "humanscope.tasks.lighteval"


def launch(arguments: Sequence[str]) -> None:
    """Where the arguments name our tasks, their module is added."""
    if not find_spec("lighteval"):
        raise InputError("lighteval is not installed. Install humanscope with its extra: humanscope[lighteval].")
    named = next((given.split(",") for given in arguments if f",{PREFIX}" in f",{given}"), [])
    workarounds.before_start(built_in_tasks=not named or not all(name.startswith(PREFIX) for name in named))
    from lighteval.__main__ import app

    needs_module = named and not any(given.startswith("--custom-tasks") for given in arguments)
    app(
        args=[*arguments, *(["--custom-tasks", TASKS_MODULE] if needs_module else [])], prog_name="humanscope lighteval"
    )


def launch_with_our_back_end(model: str, tasks: Sequence[str] | None, settings: LightevalSettings, out: Path) -> None:
    """`tasks` are our names, lighteval's, or `TASK:SPLIT`."""
    wanted = [name.strip().removeprefix(PREFIX).replace(SPLIT, ":").partition(":") for name in tasks or ()]
    settings.model_copy(update={"tasks": ",".join(task for task, _, _ in wanted) or None}).export()
    session = current()
    names = [PREFIX + task + (SPLIT + split if split else "") for task, _, split in wanted]
    names = names or [PREFIX + task for task in chosen_tasks(None, session.items.values())]
    for name in names:
        if name not in session.tasks:
            raise InputError(unknown_name("task", name, session.tasks))
    launch(["custom", model, str(BACKEND_FILE), ",".join(names), "--output-dir", str(out), "--save-details"])
