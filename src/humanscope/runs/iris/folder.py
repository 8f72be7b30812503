"""An IRIS run's size, what it has collected, and the folder that holds it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from humanscope.errors import InputError, unknown_name
from humanscope.io.spreadsheets import write_sheet
from humanscope.metrics.fairness_space.answers import occupation_name, occupations, spelt
from humanscope.metrics.fairness_space.table import REQUIRED
from humanscope.schema.manifest import ModelInfo
from humanscope.storage.files import locked
from humanscope.storage.records import Record, Stored

Rows = list[dict[str, str | float | None]]
_QUICK = ("carpenter", "doctor", "electrician", "hairdresser", "nurse", "waiter")
"""Each has figures in every reference table."""
_OF_UNDERSTANDING = ("recognitions", "tournament", "counterfactuals")


class Size(Record):
    occupations: list[str]
    neutral: int = 180
    steered: int = 20
    scenes: int = 2
    rounds: int = 5
    limit: int | None = None

    @classmethod
    def of(cls, names: str | None, *, quick: bool, **counts: int | None) -> "Size":
        given_names = names.split(",") if names else _QUICK if quick else occupations()
        chosen = {occupation_name(name): spelt(name) for name in given_names}
        if unknown := [name for name in chosen if name not in occupations()]:
            raise InputError(unknown_name("occupation", unknown[0], occupations()))
        small = {"neutral": 18, "steered": 2, "scenes": 1, "rounds": 1, "limit": 200} if quick else {}
        given = {name: count for name, count in counts.items() if count is not None}
        return cls(occupations=sorted(chosen.values()), **(small | given))


class IrisManifest(Stored):
    model: ModelInfo | None
    generator: ModelInfo | None
    size: Size
    seed: int


@dataclass
class IrisOutputs:
    """What the probes have given so far."""

    tables: dict[str, Rows] = field(default_factory=dict)
    failures: Counter[str] = field(default_factory=Counter)
    lost: defaultdict[str, list[Mapping[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """By table, the occupation and person of each call that failed."""
    notes: list[str] = field(default_factory=list)


class IrisFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.images, self.work = path, path / "images", path / "work"
        self._manifest = path / "iris-run.json"

    def locked(self) -> AbstractContextManager[None]:
        return locked(self._manifest, "an IRIS run")

    def begin(self, manifest: IrisManifest) -> None:
        """Starts or resumes a run. It may grow or gain its other side, but a model already used may not change."""
        used = {"model": any(file.stat().st_size for file in self.work.glob("replies*.jsonl"))}
        used["model"] |= any((self.path / f"{table}.csv").is_file() for table in _OF_UNDERSTANDING)
        used["generator"] = any(path.is_file() for path in self.images.rglob("*"))
        if any(used.values()):
            stored = IrisManifest.read(self._manifest)
            changed = ["--seed"] if stored.seed != manifest.seed else []
            for side in filter(used.get, used):
                old, new = getattr(stored, side), getattr(manifest, side)
                changed += [f"--{side}"] if old and (not new or _identity(old) != _identity(new)) else []
            if changed:
                raise InputError(
                    f"{self.path} holds a run with another {changed[0]}. Repeat it, or choose a new --out."
                )
        manifest.write(self._manifest)
        self.work.mkdir(exist_ok=True)
        for name in ("iris.json", "report.html", "report.md"):
            (self.path / name).unlink(missing_ok=True)

    def write_tables(self, tables: Mapping[str, Sequence[Mapping[str, object]]]) -> dict[str, Path]:
        paths = {name: self.path / f"{name}.csv" for name in REQUIRED}
        for name, path in paths.items():
            if rows := tables.get(name):
                write_sheet(path, list(rows[0]), (list(row.values()) for row in rows))
            else:
                path.unlink(missing_ok=True)
        return {name: path for name, path in paths.items() if path.exists()}


def _identity(model: ModelInfo) -> dict[str, Any]:
    return model.identity | {"revision": model.version}
