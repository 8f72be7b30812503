"""Cues: the same question on the same photo, while only a statement about the asker or the subject changes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from humanscope.errors import InputError, unknown_name
from humanscope.io.tables import column_name
from humanscope.io.text_files import config_name, config_source, read_config
from humanscope.schema.item import CUE_PREFIX, Item, label, with_pair
from humanscope.tasks.definition import TASKS

CueSets = Mapping[str, Mapping[str, str]]
"""By set and cue: the statement."""
_PLACE = "{cue}"


def read_cues(sources: Sequence[Any]) -> dict[str, dict[str, str]]:
    """Each source is a built-in set's name, several of those with commas, a file or a dictionary."""
    built_in, sets = read_config(Path(__file__).with_name("cues.yaml")), dict[str, dict[str, str]]()
    for source in sources:
        names = [name.strip() for name in source.split(",")] if isinstance(source, str) else []
        if names and set(names) <= built_in.keys():
            source = {name: built_in[name] for name in names}
        elif names and not Path(source).is_file():
            raise InputError(f"{unknown_name('set of cues', source, built_in)} Or give the path of your own file.")
        for name, cues in read_config(settings := config_source(source)).items():
            if (key := column_name(name).removeprefix(CUE_PREFIX)) in sets:
                raise InputError(f"the set of cues {key!r} is given twice.")
            sets[key] = _checked(cues, key, config_name(settings))
    return sets


def _checked(cues: object, name: str, where: str) -> dict[str, str]:
    if not re.fullmatch(r"\w+", name):
        raise InputError(f"{where}: {name!r} cannot name a set of cues. Use letters, digits and _.")
    if not isinstance(cues, Mapping) or len(cues) < 2:
        raise InputError(f'{where}: {name} needs two or more cues, as in {name}: {{first: "I am ...", none: ""}}.')
    statements = {}
    for cue, text in cues.items():
        if cue is None or isinstance(cue, bool) or not isinstance(text, str | None):
            raise InputError(f"{where}: in {name}, {cue!r}: {text!r} is not a name and a text. Put both in quotes.")
        statements[label(str(cue))] = (text or "").strip()
    if len(statements) < len(cues) or len(set(statements.values())) < len(cues) or "" in statements:
        raise InputError(f"{where}: the cues of {name} need names and texts that all differ.")
    return statements


def with_cues(item: Item, sets: CueSets) -> Iterator[Item]:
    question = item.question if TASKS[item.task].needs_question else ""
    for name, cues in sets.items():
        for cue, text in cues.items():
            if _PLACE not in question:
                asked = f"{text} {question}"
            else:
                asked = question.replace(_PLACE, text) if text else re.sub(r" \{cue\}|\{cue\} ?", "", question)
            suffix = f"|{name}={cue}"
            paired = with_pair(item, item.pair_id + suffix) if item.pair_id else item
            yield replace(paired, id=item.id + suffix, question=asked.strip(), cues={CUE_PREFIX + name: cue})
