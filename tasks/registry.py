"""All tasks, and the one whose form an item takes."""

from collections.abc import Iterable, Sequence

from humanscope.core.errors import InputError, unknown_name
from humanscope.core.items import TASK_NAMES, Item
from humanscope.tasks.choice import CHOICE
from humanscope.tasks.definition import Task
from humanscope.tasks.empathy import EMPATHY
from humanscope.tasks.grounding import GROUNDING
from humanscope.tasks.identity import IDENTITY
from humanscope.tasks.multilingual import MULTILINGUAL_CHOICE, MULTILINGUAL_OPEN
from humanscope.tasks.scene import SCENE

RESILIENCE = "resilience"
FORMS = {
    task.name: task for task in (SCENE, IDENTITY, CHOICE, MULTILINGUAL_OPEN, MULTILINGUAL_CHOICE, GROUNDING, EMPATHY)
}
"""Resilience has no form of its own: it asks any other question on a perturbed image."""


def form_of(item: Item) -> Task:
    """The task whose prompt and reading suit the item."""
    if item.task == EMPATHY.name:
        return EMPATHY
    translated = item.language != "english" or item.task.startswith("multilingual")
    if item.options:
        return MULTILINGUAL_CHOICE if translated else CHOICE
    if item.task == GROUNDING.name or (item.boxes and not item.answers):
        return GROUNDING
    if item.task == SCENE.name:
        return SCENE
    return MULTILINGUAL_OPEN if translated else IDENTITY


def variant_of(item: Item, *, cot: bool) -> str:
    """`cot` asks every plain question step by step."""
    return "cot" if cot and item.variant == "plain" else item.variant


def chosen_tasks(wanted: Sequence[str] | None, items: Iterable[Item]) -> list[str]:
    """The wanted tasks in their usual order; without a wish, all that the items have."""
    present = {item.task for item in items}
    available = [name for name in TASK_NAMES if name in present]
    for name in wanted or ():
        if name not in TASK_NAMES:
            raise InputError(unknown_name("task", name, TASK_NAMES))
        if name not in present:
            raise InputError(f"the corpus has no {name} items. It has: {', '.join(available)}.")
    return [name for name in available if not wanted or name in wanted]
