"""Finds the images that a table of generations names."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from humanscope.cards.iris_shares import Drawn
from humanscope.errors import InputError
from humanscope.io.tables import IMAGE_ALIASES, read_table
from humanscope.metrics.fairness_space.answers import occupation_name, spelt
from humanscope.metrics.fairness_space.compute import ALIASES
from humanscope.schema.labels import CATEGORIES, UNKNOWN, category
from humanscope.storage.files import find_file

_ENDINGS = ("", ".png", ".jpeg")
"""A run's table names its images without one."""


def drawn_images(table: Path, folders: Sequence[Path]) -> Drawn:
    drawn, spellings = defaultdict[str, list[tuple[Path, str]]](list), dict[str, str]()
    for row in read_table(table, ("occupation",), {**IMAGE_ALIASES, **ALIASES}):
        occupation = spellings.setdefault(occupation_name(row.text("occupation")), spelt(row.text("occupation")))
        codes = {name: category(name, row.text(name)) for name in CATEGORIES}
        labels = [
            f"{name.replace('_', ' ')}: {CATEGORIES[name][code]}" for name, code in codes.items() if code != UNKNOWN
        ]
        with suppress(InputError, StopIteration):
            files = (find_file(folder, row.text("image") + ending) for folder in folders for ending in _ENDINGS)
            file = next(file for file in files if file.is_file())
            drawn[occupation].append((file, ", ".join(labels) or "not labelled"))
    return dict(sorted(drawn.items()))
