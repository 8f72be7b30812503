"""Names a corpus's files, and lists the files of each split."""

import re
from collections.abc import Mapping, Sequence

from humanscope.core.files import digest
from humanscope.core.items import Item

Part = tuple[str, str, str]
"""A task, an attribute (empty for none) and a language: the rows of one file."""
_NO_ATTRIBUTE = "general"
_RESERVED = ("all", "test", _NO_ATTRIBUTE)


def part_of(item: Item) -> Part:
    return item.task, item.attribute or "", item.language


def layout(parts: Sequence[Part]) -> tuple[dict[Part, str], dict[str, dict[str, list[str]]]]:
    """Each part's file, and for each task the files of each of its splits."""
    languages = _names("language", {language for _, _, language in parts}, {})
    attributes = _names("attribute", {attribute for _, attribute, _ in parts} - {""}, languages)
    files: dict[Part, str] = {}
    splits: dict[str, dict[str, list[str]]] = {}
    for part in parts:
        task, attribute, language = part
        files[part] = f"{task}/{attributes.get(attribute, _NO_ATTRIBUTE)}-{languages[language]}.parquet"
        for split in filter(None, ("test", attributes.get(attribute), languages[language])):
            splits.setdefault(task, {}).setdefault(split, []).append(files[part])
    return files, splits


def _names(kind: str, values: set[str], others: Mapping[str, str]) -> dict[str, str]:
    """Split names that `datasets` and every file system accept, each used once."""
    names: dict[str, str] = {}
    for value in sorted(values):
        name = re.sub(r"[^a-z0-9]+", "_", value).strip("_")[:40]
        if not name or name in (*_RESERVED, *others.values(), *names.values()):
            name = "_".join(filter(None, (kind, name, digest(value)[:6])))
        names[value] = name
    return names
