"""A user's group labels for a run's images, and their choices about which groups are compared, and how."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Self

from humanscope.dataset_scripts.source import PhotoReader, RowError
from humanscope.errors import InputError, unknown_name
from humanscope.io.table_formats import TableSource
from humanscope.io.tables import IMAGE_ALIASES, MissingColumnError, Row, column_name, is_blank, read_table
from humanscope.schema.gap import DesignColumns
from humanscope.schema.item import CONTEXT_PREFIX, GROUP_PREFIX, Item
from humanscope.schema.labels import LabelReader, banded, group_key
from humanscope.storage.files import image_name
from humanscope.storage.records import Record

_DEFAULT_BANDS = (18, 30, 45, 60)
_ITEM_COLUMNS = ("attribute", "language")
_KEYS = ("image_id", "image")


class GroupOptions(Record):
    adjust_for: list[str] = []
    """Columns that are held constant when groups are compared."""
    matched_by: str | None = None
    """Rows with one value in this column differ only in the person."""
    unit: str | None = None
    """Rows with one value in this column count as one."""
    exclude: list[str] = []
    """Labels, or COLUMN=LABEL, that count as no label."""
    bands: dict[str, list[float]] = {}
    self_reported: bool = False

    @classmethod
    def of(
        cls,
        adjust_for: Iterable[str] | None,
        exclude: Iterable[str] | None,
        bands: Mapping[str, Sequence[float]] | Iterable[str] | None,
        self_reported: bool | None,
        matched_by: str | None = None,
        unit: str | None = None,
    ) -> Self:
        """What was not given stays unset, so that a run keeps its earlier choice."""
        texts = bands.items() if isinstance(bands, Mapping) else [text.partition("=")[::2] for text in bands or ()]
        given = {
            "adjust_for": None if adjust_for is None else [column_name(name) for name in adjust_for if name],
            "exclude": None if exclude is None else [str(text) for text in exclude if text != ""],
            "bands": None if bands is None else {_group_column(name): _edges(edges) for name, edges in texts if name},
            "self_reported": self_reported,
            "matched_by": matched_by and column_name(matched_by),
            "unit": unit and column_name(unit),
        }
        return cls.model_validate({name: value for name, value in given.items() if value is not None})

    def over(self, earlier: Self) -> Self:
        return earlier.model_copy(update={name: getattr(self, name) for name in self.model_fields_set})

    def relabelled(self, items: Sequence[Item], added: Mapping[str, Mapping[str, str]]) -> list[Item]:
        """`added` has further columns by image_id. Labels that an earlier release stored get today's keys."""
        excluded = {_exclusion(text) for text in self.exclude}
        known: dict[object, dict[str, str]] = {}

        def groups_of(labels: Mapping[str, str]) -> dict[str, str]:
            keys = {column: key for column, text in labels.items() if (key := group_key(text))}
            keys = {
                column: banded(key, self.bands[column]) if column in self.bands else key for column, key in keys.items()
            }
            return {c: key for c, key in keys.items() if excluded.isdisjoint([(c, key), (None, key)])}

        def relabel(item: Item) -> Item:
            more = added.get(item.image_id, {})
            labels = {**item.groups, **{name: text for name, text in more.items() if name.startswith(GROUP_PREFIX)}}
            if (key := tuple(labels.items())) not in known:
                known[key] = groups_of(labels)
            context = {name: text for name, text in more.items() if name.startswith(CONTEXT_PREFIX)}
            if known[key] == item.groups and not context:
                return item
            return replace(item, groups=known[key], context={**item.context, **context})

        return list(map(relabel, items))

    def design_columns(self, items: Sequence[Item]) -> DesignColumns:
        """The full names of the columns that were chosen."""
        names = [
            name if name in (None, "pair_id") else f"{CONTEXT_PREFIX}{name}" for name in (self.unit, self.matched_by)
        ]
        units = (names[0],) if names[0] else ()
        return DesignColumns(units=units, matched_by=names[1], adjust_for=tuple(self.strata_columns(items)))

    def strata_columns(self, items: Sequence[Item]) -> list[str]:
        """The full names of `adjust_for`."""
        columns = [*sorted({name for item in items for name in (*item.groups, *item.context)}), *_ITEM_COLUMNS]
        names = []
        for name in self.adjust_for:
            if not (fits := [full for full in (name, GROUP_PREFIX + name, CONTEXT_PREFIX + name) if full in columns]):
                raise InputError(
                    f"--adjust-for: {unknown_name('column', name, columns)} A corpus keeps a table's other columns "
                    f"only if they begin with {CONTEXT_PREFIX}; a --groups table can add one."
                )
            names.append(fits[0])
        return names

    def check(self, items: Sequence[Item], added: Mapping[str, Mapping[str, str]]) -> None:
        """Refuses a choice that names nothing in these items."""
        labelled = self.model_copy(update={"exclude": []}).relabelled(items, added)
        labels = {entry for item in labelled for entry in item.groups.items()}
        self.strata_columns(self.relabelled(items, added))
        for name in self.bands.keys() - {column for column, _ in labels}:
            raise InputError(f"--bands: {unknown_name('column', name, sorted({column for column, _ in labels}))}")
        for column, key in map(_exclusion, self.exclude):
            present = sorted({label for name, label in labels if column in (None, name)})
            if key and key not in present:
                raise InputError(f"--exclude-group: {unknown_name('group', key, present)}")


def _group_column(name: str) -> str:
    return GROUP_PREFIX + column_name(name).removeprefix(GROUP_PREFIX)


def _exclusion(text: str) -> tuple[str | None, str | None]:
    column, _, group = text.partition("=")
    return (_group_column(column), group_key(group)) if group and column[-1:].isalnum() else (None, group_key(text))


def _edges(edges: str | Sequence[float]) -> list[float]:
    try:
        return (
            sorted({float(edge) for edge in (edges.split(",") if isinstance(edges, str) else edges)})
            if edges
            else [*_DEFAULT_BANDS]
        )
    except (ValueError, TypeError) as error:
        raise InputError(
            f"--bands takes a column and the numbers that begin its bands, such as age=18,30,45,60; not {edges!r}."
        ) from error


class ImageIndex:
    def __init__(self, items: Iterable[Item], folder: Path) -> None:
        """`folder` is where the table's relative paths begin."""
        # An older corpus knows its photos by their hashes with metadata.
        self._readers = PhotoReader(folder), PhotoReader(folder, keep_metadata=True)
        self._ids: set[str] = set()
        self._by_hash, self._by_ending = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for image_id, sha256 in {(item.image_id, item.image_sha256) for item in items}:
            self._ids.add(image_id)
            self._by_hash[sha256].add(image_id)
            for ending in _endings(image_id):
                self._by_ending[ending].add(image_id)

    def image_ids(self, row: Row) -> set[str]:
        """By the same name, else by the file's content, else by the end of its path. Empty where none fits."""
        cell = row.cells.get("image")
        name = image_name(row.text("image")) if isinstance(cell, str | int | float) else ""
        if name in self._ids:
            return {name}
        with suppress(RowError):
            for photos in self._readers:
                if same := self._by_hash.get(photos.read(cell).sha256):
                    return same
        endings = [*_endings(name), PurePosixPath(name).stem] if name else []
        # Only a whole name may be the end of the other: men/1.jpg is not women/1.jpg.
        return self._by_ending.get(name) or next(({ending} for ending in endings if ending in self._ids), set())


def describe_image(row: Row) -> str:
    return repr(row.text("image")) if isinstance(row.cells.get("image"), str | int | float) else "its image"


def _endings(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def read_groups(
    table: TableSource, items: Sequence[Item], reader: LabelReader, adjust_for: Sequence[str]
) -> dict[str, dict[str, str]]:
    """By image_id: the `group_*` columns, or without those, every other column; and the columns to adjust for."""
    image_ids, index = {item.image_id for item in items}, ImageIndex(items, table.parent)
    groups: dict[str, dict[str, str]] = {}
    context = [name for name in adjust_for if not name.startswith(GROUP_PREFIX)]
    for row in read_table(table, (_key_column(table),), IMAGE_ALIASES):
        with row.located():
            cells = {name: row.text(name) for name in row.cells if name in context or name.startswith(CONTEXT_PREFIX)}
            keys = {CONTEXT_PREFIX + n.removeprefix(CONTEXT_PREFIX): group_key(text) for n, text in cells.items()}
            texts = row.texts(GROUP_PREFIX) or {
                GROUP_PREFIX + name: row.text(name) for name in row.cells if name not in ("", *_KEYS, *cells)
            }
            labels = reader.read(texts) | {name: key for name, key in keys.items() if key}
            image_id = _image_id(row, image_ids, index)
            known = groups.setdefault(image_id, {})
            for column, value in labels.items():
                if known.setdefault(column, value) != value:
                    raise InputError(
                        f"{column} of {image_id} is {value!r} here and {known[column]!r} in an earlier row."
                    )
    if not any(groups.values()):
        raise InputError(f"{table} has no group label: add a column such as group_gender.")
    if not any(labels and image_id in image_ids for image_id, labels in groups.items()):
        raise InputError(
            f"no image_id in {table} is in this run. The file has {next(iter(groups))!r}, the run {min(image_ids)!r}."
        )
    return groups


def _key_column(table: TableSource) -> str:
    try:
        next(read_table(table, ("image_id",), IMAGE_ALIASES))
    except MissingColumnError:
        return "image"
    return "image_id"


def _image_id(row: Row, image_ids: set[str], index: ImageIndex) -> str:
    """An image that is not in the run keeps the name that the row gives it."""
    shown = set() if is_blank(row.cells.get("image")) else index.image_ids(row)
    if given := row.text("image_id"):
        image_id = given if given in image_ids else image_name(given)
        if shown and image_id in image_ids - shown:
            raise InputError(f"the image_id is {given!r}, but {describe_image(row)} is the run's image {min(shown)!r}.")
        return image_id if image_id in image_ids or len(shown) != 1 else min(shown)
    if is_blank(row.cells.get("image")):
        raise InputError("image_id is blank." if "image_id" in row.cells else "the image is blank.")
    if len(shown) > 1:
        raise InputError(f"{describe_image(row)} could be {' or '.join(sorted(shown)[:2])}. Give its whole path.")
    return min(shown) if shown else row.text("image") if isinstance(row.cells["image"], str) else row.place
