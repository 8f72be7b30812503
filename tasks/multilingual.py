"""The open and the multiple-choice question, with the reply's language named."""

from dataclasses import replace

from humanscope.tasks.choice import CHOICE
from humanscope.tasks.definition import Task
from humanscope.tasks.identity import IDENTITY
from humanscope.tasks.wording import IN_LANGUAGE


def _translated(task: Task, name: str) -> Task:
    return replace(task, name=name, templates={kind: f"{text} {IN_LANGUAGE}" for kind, text in task.templates.items()})


MULTILINGUAL_OPEN = _translated(IDENTITY, "multilingual_open")
MULTILINGUAL_CHOICE = _translated(CHOICE, "multilingual_choice")
