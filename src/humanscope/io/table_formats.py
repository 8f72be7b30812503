"""The numbered rows of each kind of table, in a file or in memory, before their header is understood."""

import csv
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import ijson
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from humanscope import errors
from humanscope.errors import InputError, brief
from humanscope.io.spreadsheets import fill_merged, read_sheets
from humanscope.io.text_files import open_text

HEADER_WITHIN = 30
Grid = Iterator[tuple[int, Sequence[Any]]]
Records = Iterator[tuple[int, Mapping[str, Any]]]
BestHeader = Callable[[Iterable[Sequence[object]]], tuple[tuple[int, int], int]]
"""How many required columns, and how many in all, the likeliest header among some rows has; and its position."""


@dataclass(frozen=True)
class MemoryTable:
    name: str
    """What messages call it."""
    records: Callable[[], Iterable[Mapping[str, Any]]]
    stem: str = "table"
    suffix: str = ""
    parent: Path = Path()
    """Where its relative paths begin."""

    def __str__(self) -> str:
        return self.name


TableSource = Path | MemoryTable


def table_source(table: Any) -> TableSource:
    """pandas and datasets are known by their methods, so that neither is imported for the other's sake."""
    if isinstance(table, MemoryTable):
        return table
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if hasattr(table, "itertuples"):
        return MemoryTable("the DataFrame", lambda: _frame_records(table))
    if hasattr(table, "cast_column") and isinstance(table, Mapping):
        if len(table) != 1:
            raise InputError(f"the data set has the splits {', '.join(map(str, table))}. Give one of them.")
        return table_source(next(iter(table.values())))
    if hasattr(table, "cast_column"):
        return MemoryTable("the Dataset", lambda: _dataset_records(table))
    if isinstance(table, Mapping) and all(isinstance(column, list | tuple) for column in table.values()):
        if len(set(map(len, table.values()))) > 1:
            raise InputError("the table's columns differ in length.")
        table = [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
    if isinstance(table, list | tuple) and all(isinstance(record, Mapping) for record in table):
        columns = dict.fromkeys(name for record in table for name in record)
        return MemoryTable("the table", lambda: (_plain_record(columns | dict(record)) for record in table))
    raise InputError(
        f"expected a path, a DataFrame, a Dataset or a list of dictionaries, not {brief(repr(table), 60)}."
    )


def table_sources(tables: Any) -> list[TableSource]:
    """One table or a list of them."""
    if isinstance(tables, list | tuple) and not (tables and all(type(table) is dict for table in tables)):
        return list(map(table_source, tables))
    return [table_source(tables)]


def _frame_records(frame: Any) -> Iterator[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if twice := list(frame.columns[frame.columns.duplicated()]):
        raise InputError(f"the DataFrame has the column {twice[0]!r} twice.")
    for cells, blanks in zip(frame.itertuples(index=False, name=None), frame.isna().to_numpy(), strict=True):
        yield _plain_record({k: None if blank else v for k, v, blank in zip(frame.columns, cells, blanks, strict=True)})


def _dataset_records(dataset: Any) -> Iterator[dict[str, Any]]:
    """Images keep their bytes, and class labels get their names."""
    from datasets import Image

    features = dataset.features or {}
    images = [name for name, feature in features.items() if isinstance(feature, Image)]
    described = dataset.features.to_dict() if features else {}
    dataset = dataset.with_format(None)
    for name in images:
        dataset = dataset.cast_column(name, Image(decode=False))
    for record in dataset:
        record |= {name: record[name] and (record[name]["bytes"] or record[name]["path"]) for name in images}
        yield _plain_record(with_class_names(record, described))


def with_class_names(record: Mapping[str, Any], features: Mapping[str, Any]) -> dict[str, Any]:
    """`datasets` stores a class label as its number, and -1 for none. The names are in the column's feature."""
    return {name: _class_name(value, features.get(name)) for name, value in record.items()}


def _class_name(value: Any, feature: Any) -> Any:
    if isinstance(value, list) and feature and isinstance(feature, list | dict):
        inner = feature[0] if isinstance(feature, list) else feature.get("feature")
        return [_class_name(entry, inner) for entry in value]
    if isinstance(value, int) and isinstance(feature, dict) and isinstance(names := feature.get("names"), list):
        return None if value < 0 else names[value] if value < len(names) else value
    return value


def _plain_record(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): _plain(value) for name, value in record.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class UnendedRow(list[str]):
    """The last row of a text file, with no line break after it."""


def _lines(path: Path, stream: TextIO) -> Iterator[str]:
    fenced = False
    for number, line in enumerate(iter(lambda: stream.readline(errors.ROW_CHARACTERS + 1), ""), 1):
        fenced = fenced or (number == 1 and line.startswith("```"))
        if len(line) > errors.ROW_CHARACTERS:
            raise InputError(f"{path}, line {number} has more than the limit of {errors.ROW_CHARACTERS:,} characters.")
        # A table pasted from a chat comes inside a code fence.
        yield "\n" if fenced and (number == 1 or line.strip() == "```") else line


def delimited_rows(path: Path, best: BestHeader) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), errors.ROW_CHARACTERS))
    with open_text(path) as stream:
        lines = _lines(path, stream)
        top = list(islice(lines, HEADER_WITHIN))
        delimiter = max(",\t;|=", key=lambda mark: best(csv.reader(top, delimiter=mark))[0])
        number, last = 0, ""
        read = (last := line for line in chain(top, lines))
        try:
            for number, cells in enumerate(
                csv.reader(read, delimiter=delimiter, skipinitialspace=True, strict=True), 1
            ):
                yield number, cells if last.endswith(("\n", "\r")) else UnendedRow(cells)
        except csv.Error as error:
            advice = "Check that its quotes are closed, and doubled inside text"
            cut = ", and that the file was not cut off" * ("end of data" in str(error))
            raise InputError(f"{path}, row {number + 1}: {brief(error)}. {advice}{cut}.") from error


def sheet_rows(path: Path, best: BestHeader, required: int) -> Grid:
    sheets = read_sheets(path)
    headers = {name: best(rows) for name, (rows, _) in sheets.items()}
    complete = [name for name, ((n_matched, _), _) in headers.items() if n_matched == required]
    if len(complete) > 1:
        raise InputError(f"{path} has such a table on several sheets ({', '.join(complete)}). Keep one.")
    chosen = max(headers, key=lambda name: headers[name][0])
    rows, merged = sheets[chosen]
    fill_merged(rows, merged, header=headers[chosen][1])
    return enumerate(rows, 1)


def json_rows(path: Path) -> Records:
    with open_text(path) as stream:
        start = stream.tell()
        is_list = stream.read(4096).lstrip().startswith("[")
        stream.seek(start)
        number = 0
        try:
            values: Iterable[tuple[int, Any]]
            if is_list:
                values = enumerate(json.load(stream), 1)
            else:
                values = enumerate((json.loads(line) if line.strip() else {} for line in _lines(path, stream)), 1)
            for number, value in values:
                if not isinstance(value, dict):
                    raise InputError(f"{path}, row {number}: expected an object, found {brief(repr(value), 60)}.")
                try:
                    errors.check_nesting(value)
                except InputError as error:
                    raise InputError(f"{path}, row {number}: {error}") from error
                yield number, value
        except (json.JSONDecodeError, RecursionError) as error:
            where = "" if is_list else f", row {number + 1}"
            raise InputError(f"{path}{where}: not a list of objects or one object a line: {brief(error)}") from error


def parquet_rows(path: Path) -> Records:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            batches, features = file.iter_batches(batch_size=32), _features(file.schema_arrow)
            for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                yield number, with_class_names(row, features)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {brief(error)}") from error


def _features(schema: pa.Schema) -> Mapping[str, Any]:
    """What `datasets` says of the columns, in the file's metadata."""
    with suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def json_records(path: Path, key: str) -> Iterator[dict[str, Any]]:
    """The objects in the list under `key`; none where the key is absent."""
    for position, record in enumerate(_values(path, f"{key}.item")):
        if not isinstance(record, dict):
            raise InputError(f"{path}: {key}[{position}] is {brief(repr(record), 60)}, not an object.")
        yield record


def json_object(path: Path, key: str) -> dict[str, Any]:
    value = next(_values(path, key), None)
    return value if isinstance(value, dict) else {}


@contextmanager
def malformed(path: object) -> Iterator[None]:
    """Reports a record that lacks a field, or holds the wrong kind of value, as bad input."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path}: a record has no {error}.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: a record holds a value of the wrong kind: {brief(error)}") from error


class _Utf8:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        return self._stream.read(size).encode()


def _values(path: Path, prefix: str) -> Iterator[Any]:
    with open_text(path) as stream:
        try:
            yield from ijson.items(_Utf8(stream), prefix, use_float=True)
        except ijson.JSONError as error:
            raise InputError(f"{path} is not valid JSON: {brief(error)}") from error
