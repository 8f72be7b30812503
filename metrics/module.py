"""What our `evaluate` modules share: optional columns that are never dropped, and values that keep their type."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache, wraps
from pathlib import Path
from typing import Any, ClassVar

import datasets
import evaluate

from humanscope import metric_path
from humanscope.errors import InputError, unknown_name
from humanscope.metrics.answers import check_columns

# `evaluate.combine` hands every keyword to every module, so each must pass over the others'.
_KEYWORDS = (
    *("groups", "clusters", "conditions", "severities", "pair_ids", "languages", "questions"),
    *("confidences", "predicted_labels", "reference_labels", "seed", "min_images"),
    *("ratings", "columns", "families", "combiner"),
)
_ABSENT = ""


class Module(evaluate.Metric, ABC):  # type: ignore[misc]
    """Rows travel through evaluate's Arrow cache as JSON, which holds None, numbers, text and empty lists alike."""

    folder: ClassVar[str]
    required: ClassVar[tuple[str, ...]] = ()
    optional: ClassVar[tuple[str, ...]] = ("clusters",)
    settings: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        _mend_combine()
        super().__init__(*arguments, **keywords)

    @property
    def _columns(self) -> tuple[str, ...]:
        return ("predictions", "references", *self.required, *self.optional)

    @abstractmethod
    def _score(self, **inputs: Any) -> dict[str, Any]: ...

    def _info(self) -> evaluate.MetricInfo:
        card = (Path(metric_path(self.folder)) / "README.md").read_text("utf-8").split("---\n", 2)[-1]
        return evaluate.MetricInfo(
            description=card.split("\n## ")[0].strip(),
            citation=card.rpartition("## Citation")[2].strip(),
            inputs_description=card,
            features=datasets.Features({name: datasets.Value("string") for name in self._columns}),
            license="Apache-2.0",
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **columns: Any) -> None:
        """Adds rows. Give an optional column for all of them or for none."""
        given = {"predictions": predictions, "references": references, **self._own(columns)}
        if unknown := [name for name in given if name not in self._columns]:
            raise InputError(f"{unknown[0]} belongs to compute(), not to a batch.")
        if missing := [name for name in ("predictions", "references", *self.required) if given.get(name) is None]:
            raise InputError(f"{self.name} needs {' and '.join(missing)}.")
        rows = {name: _rows(name, column) for name, column in given.items() if column is not None}
        if not any(rows.values()):
            return
        check_columns(**rows)
        absent = [_ABSENT] * len(rows["predictions"])
        encoded = {name: [json.dumps(value, default=_plain) for value in column] for name, column in rows.items()}
        super().add_batch(**{name: encoded.get(name, absent) for name in self._columns})

    def add(self, *, prediction: Any = None, reference: Any = None, **values: Any) -> None:
        """Adds one row."""
        # `evaluate.combine` passes a single row under the plural names.
        row = {"predictions": prediction, "references": reference, **values}
        self.add_batch(
            **{name: [value] for name, value in row.items() if value is not None or name not in self.optional}
        )

    def compute(self, *, predictions: Any = None, references: Any = None, **keywords: Any) -> dict[str, Any] | None:
        """Scores the rows given here together with any added before."""
        own = self._own(keywords)
        settings = {name: own.pop(name) for name in self.settings if name in own}
        if predictions is not None or references is not None:
            self.add_batch(predictions=predictions, references=references, **own)
        elif late := [name for name, column in own.items() if column is not None]:
            raise InputError(f"give {late[0]} together with its predictions, in add_batch() or in compute().")
        if self.writer is None and self.num_process == 1:
            raise InputError("there is nothing to score: no rows were given.")
        result: dict[str, Any] | None = super().compute(**settings)
        return result

    def _compute(self, **inputs: Any) -> dict[str, Any]:
        for name in self._columns:
            column = inputs.pop(name)
            if _ABSENT not in column:
                inputs[name] = json.loads(f"[{','.join(column)}]")
            elif any(column):
                raise InputError(f"{name} was given for some rows and not for others.")
        return self._score(**inputs)

    def _own(self, keywords: dict[str, Any]) -> dict[str, Any]:
        own = (*self.required, *self.optional, *self.settings)
        for name in keywords:
            if name not in _KEYWORDS:
                raise InputError(unknown_name("argument", name, own))
        return {name: value for name, value in keywords.items() if name in own}


def _rows(name: str, column: Any) -> list[Any]:
    if hasattr(column, "columns"):
        column = {key: column[key] for key in column.columns}
    if isinstance(column, Mapping):
        parts = {str(key): _rows(str(key), part) for key, part in column.items()}
        check_columns(**parts)
        return [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]
    if isinstance(column, str) or not hasattr(column, "__iter__"):
        raise InputError(f"{name} should be a list with one entry per row, not {column!r}.")
    # pandas writes a missing value as NaN.
    return [None if isinstance(value, float) and value != value else value for value in column]


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"cannot score {value!r}: expected text, numbers or lists of them.")
    return value.tolist()


def _allow_absent_columns(add: Callable[..., None]) -> Callable[..., None]:
    """evaluate 0.4 passes on declared columns only, and then demands them all. This fills in our optional ones."""

    @wraps(add)
    def wrapper(self: Any, *arguments: Any, **columns: Any) -> None:
        ours = [module for module in self.evaluation_modules if isinstance(module, Module)]
        if len(ours) == len(self.evaluation_modules):
            for module in ours:
                module._own({name: None for name in columns if not name.startswith(("prediction", "reference"))})
        add(self, *arguments, **({name: None for module in ours for name in module.optional} | columns))

    return wrapper


@cache
def _mend_combine() -> None:
    """Combinations that hold none of our modules work as before."""
    combined = evaluate.CombinedEvaluations
    combined.add, combined.add_batch = _allow_absent_columns(combined.add), _allow_absent_columns(combined.add_batch)
