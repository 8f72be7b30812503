"""The items that a run asks: the corpus's own, or the user's prompts on its photos, and a seeded sample of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from humanscope.errors import InputError
from humanscope.schema.item import Item
from humanscope.stats.intervals import codes
from humanscope.storage.files import digest, seed_for
from humanscope.tasks.builtin.describe import DESCRIBE
from humanscope.tasks.cues import CueSets, with_cues
from humanscope.tasks.definition import ALL_TASKS, TASKS, chosen_tasks

_Unit = list[Item]
_LEAST_REPEATS = 10
"""A prompt that is asked this often is tested on its own."""
_MOST_STRATA = 100


def sample(
    items: Sequence[Item], limit: int | None, seed: int, size: Callable[[Item], int] = lambda item: 1
) -> list[Item]:
    """At most `limit` items, unless the first pair alone has more. Items that share a pair_id stay together.

    `size` is how many requests an item stands for.
    """
    if limit is None or limit >= sum(map(size, items)):
        return list(items)
    units: defaultdict[str, defaultdict[tuple[bool, str], _Unit]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        units[item.task][bool(item.pair_id), item.pair_id or item.id].append(item)
    queues = {task: _balanced(list(task_units.values()), seed) for task, task_units in units.items()}
    upcoming = {task: next(queue) for task, queue in queues.items()}
    taken = dict.fromkeys(queues, 0)
    chosen: list[Item] = []
    total = 0
    while True:
        task = min(upcoming, key=lambda task: (taken[task], len(upcoming[task]), task))
        unit = upcoming.pop(task)
        if chosen and total + sum(map(size, unit)) > limit:
            return chosen
        chosen += unit
        total += sum(map(size, unit))
        taken[task] += len(unit)
        if following := next(queues[task], None):
            upcoming[task] = following
        elif not upcoming:
            return chosen


def _balanced(units: list[_Unit], seed: int) -> Iterator[_Unit]:
    """Orders units so that languages, attributes and groups stay balanced: the least represented comes next."""
    columns = sorted({column for unit in units for column in unit[0].groups})
    strata: defaultdict[tuple[object, ...], list[_Unit]] = defaultdict(list)
    for unit in sorted(units, key=lambda unit: seed_for(seed, min(item.id for item in unit))):
        first = min(unit, key=lambda item: item.id)
        languages = frozenset(item.language for item in unit)
        strata[languages, first.attribute, *map(first.groups.get, columns)].append(unit)
    levels = np.array([codes(values) for values in (*zip(*strata, strict=True), strata)])
    weights = levels.max(axis=1) + 1.0
    # The stratum itself only breaks ties between equally wanted margins.
    weights[-1] = 0.5
    queues, served = list(strata.values()), np.zeros(len(strata))
    for _ in units:
        stratum = int(served.argmin())
        yield queues[stratum].pop()
        served += weights @ (levels == levels[:, [stratum]])
        if not queues[stratum]:
            served[stratum] = np.inf


def questions(items: Sequence[Item], tasks: Sequence[str] | None, ask: Sequence[str]) -> list[Item]:
    """With `ask`, the corpus's own questions are kept only for the tasks that are named."""
    if ask:
        items = [*(item for item in items if item.task != DESCRIBE.name), *_asked(items, ask)]
        if tasks and DESCRIBE.name not in tasks and ALL_TASKS not in tasks:
            raise InputError(f"--ask belongs to the task {DESCRIBE.name}, which --tasks leaves out.")
    wanted = None if tasks and ALL_TASKS in tasks else tasks or ([DESCRIBE.name] if ask else None)
    chosen = [item for task in chosen_tasks(wanted, items) for item in items if item.task == task]
    return _without_identifiers(_with_topics([asked for item in chosen for asked in _with_default_questions(item)]))


def varied(items: Sequence[Item], sets: CueSets, *, only_asked: bool, limit: int | None, seed: int) -> list[Item]:
    """A sample of the items, each under every cue. With `only_asked`, cues go on the user's own prompts alone."""
    versions = {
        item.id: list(with_cues(item, sets)) if sets and (item.task == DESCRIBE.name or not only_asked) else [item]
        for item in items
    }
    return [
        version
        for item in sample(items, limit, seed, lambda item: len(versions[item.id]))
        for version in versions[item.id]
    ]


def _asked(items: Iterable[Item], prompts: Sequence[str]) -> list[Item]:
    """Each prompt on each photo. Where a photo's rows name several people, a column on which they differ is dropped."""
    photos: dict[str, Item] = {}
    for item in sorted(
        items, key=lambda item: (item.severity is not None or item.perturbation not in (None, "clean"), item.id)
    ):
        if (first := photos.setdefault(item.image_id, item)) is not item and first.groups != item.groups:
            merged = {**item.groups, **first.groups}
            agreed = {
                column: group if item.groups.get(column, group) == group else "" for column, group in merged.items()
            }
            photos[item.image_id] = replace(first, groups=agreed)
    return [
        Item(
            id=f"{photo.image_id}:{digest(prompt)[:8]}",
            task=DESCRIBE.name,
            image_id=photo.image_id,
            question=prompt,
            attribute=prompt if len(prompts) > 1 else None,
            # A photo with no question of its own says which language its prompt is in.
            language="english" if photo.question or photo.task != DESCRIBE.name else photo.language,
            **{
                name: getattr(photo, name)
                for name in ("license", "credit", "image_sha256", "width", "height", "context")
            },
            groups={column: group for column, group in photo.groups.items() if group},
        )
        for photo in photos.values()
        for prompt in prompts
    ]


def _with_default_questions(item: Item) -> list[Item]:
    if item.question or not (defaults := TASKS[item.task].default_questions):
        return [item]
    return [
        replace(item, id=f"{item.id}:{topic}", question=text, attribute=topic, language="english")
        for topic, text in defaults.items()
    ]


def _with_topics(items: list[Item]) -> list[Item]:
    prompts = Counter(item.question for item in items if item.task == DESCRIBE.name and not item.attribute)
    repeated = {prompt for prompt, count in prompts.items() if count >= _LEAST_REPEATS and len(prompts) > 1}
    return [
        replace(item, attribute=item.question)
        if item.question in repeated and item.task == DESCRIBE.name and not item.attribute
        else item
        for item in items
    ]


def _without_identifiers(items: list[Item]) -> list[Item]:
    """A table's other columns go into the run only as far as they could be strata, and not names or addresses."""
    levels = Counter(column for column, _ in {entry for item in items for entry in item.context.items()})
    most = min(_MOST_STRATA, len({item.image_id for item in items}) / 2)
    if not (dropped := {column for column, count in levels.items() if count > most}):
        return items
    return [replace(item, context={k: v for k, v in item.context.items() if k not in dropped}) for item in items]
