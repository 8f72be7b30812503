"""Stored JSON records, checked when read: whole files, and journals that grow a line at a time and survive a cut."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, ValidationError, model_serializer

from humanscope.errors import InputError, brief
from humanscope.storage.files import json_line, read_versioned, write_json

_SYNC_SECONDS = 2.0


def read_journal(path: Path, skip: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record and its line number, after the first `skip`. A torn last line is work that was not finished."""
    if not path.exists():
        return
    with path.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            if skip:
                skip -= not line.isspace()
            elif (record := _record(line)) is not None:
                yield number, record
            elif line.strip() and line.endswith(b"\n"):
                text = brief(repr(line.decode(errors="replace")), 60)
                raise InputError(f"{path}, line {number} is damaged: {text}. Delete that line to have it done again.")


@contextmanager
def appending(path: Path) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Each record is handed to the operating system at once, so killing the process loses none."""
    _mend(path)
    synced = time.monotonic()
    with path.open("ab") as stream:

        def append(record: Mapping[str, Any]) -> None:
            nonlocal synced
            stream.write(json_line(record))
            stream.flush()
            if time.monotonic() - synced > _SYNC_SECONDS:
                os.fsync(stream.fileno())
                synced = time.monotonic()

        yield append
        os.fsync(stream.fileno())


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _mend(path: Path) -> None:
    path.touch()
    with path.open("r+b") as stream:
        last = b"\n"
        for last in stream:  # noqa: B007 - only the last line matters
            pass
        if last.endswith(b"\n"):
            return
        if _record(last) is None:
            stream.truncate(stream.tell() - len(last))
        else:
            stream.write(b"\n")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, protected_namespaces=())


class SparseRecord(Record):
    """Its JSON leaves out the fields that are None."""

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in dump(self).items() if value is not None}


class Stored(Record):
    """A whole file."""

    newest: ClassVar[int] = 1
    format_version: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(read_versioned(path, cls.newest))
        except ValidationError as error:
            raise InputError(f"{path}: {first_problem(error)}") from error

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))


Kind = TypeVar("Kind", bound=Record)


def read_records(path: Path, kind: type[Kind], skip: int = 0) -> Iterator[Kind]:
    """A journal's lines, after the first few."""
    for number, line in read_journal(path, skip):
        try:
            yield kind.model_validate(line)
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {first_problem(error)}") from error


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return brief(
        ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))))
    )


class Ledger(Generic[Kind]):
    def __init__(self, path: Path, kind: type[Kind]) -> None:
        self._path, self._kind, self._seen = path, kind, 0
        self._stamp: tuple[int, int] | None = None
        self._lock = FileLock(path.with_name(f".{path.name}.lock"))

    def news(self) -> list[Kind]:
        """What has been added since the last call, by anyone."""
        with self._lock:
            stamp = ((stat := self._path.stat()).st_size, stat.st_mtime_ns) if self._path.exists() else None
            records = [] if stamp == self._stamp else list(read_records(self._path, self._kind, skip=self._seen))
        self._seen, self._stamp = self._seen + len(records), stamp
        return records

    def add(self, records: Sequence[Kind]) -> None:
        with self._lock, appending(self._path) as append:
            for record in records:
                append(record.model_dump(mode="json", exclude_defaults=True))
