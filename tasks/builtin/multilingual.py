"""The open and the multiple-choice question, with the reply's language named."""

from dataclasses import replace
from typing import Any

from humanscope.plugins.registry import register
from humanscope.schema.item import Item
from humanscope.tasks.builtin.choice import CHOICE
from humanscope.tasks.builtin.identity import IDENTITY
from humanscope.tasks.definition import IN_LANGUAGE, Task


def _is_translated(item: Item) -> bool:
    return item.language != "english" or item.task == _OPEN.name


def _translated(task: Task, name: str, **changes: Any) -> Task:
    prompt = {variant: f"{text} {IN_LANGUAGE}" for variant, text in task.templates.items()}
    return register(replace(task, name=name, title=f"translated {task.title}", prompt=prompt, **changes))


_OPEN = _translated(
    IDENTITY, "multilingual_open", borrows=["multilingual_choice", "grounding"], suits=_is_translated, order=4
)
_translated(
    CHOICE, "multilingual_choice", borrows=[], suits=lambda item: item.options and _is_translated(item), order=5
)
