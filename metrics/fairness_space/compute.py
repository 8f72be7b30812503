"""What the `fairness_space` module returns, and how an order of models moves when the sectors' weights do."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from humanscope.errors import InputError, unknown_name
from humanscope.io.tables import Row, column_name, read_table
from humanscope.io.text_files import takes_encoding
from humanscope.metrics.fairness_space.answers import Embed
from humanscope.metrics.fairness_space.formulas import SECTORS
from humanscope.metrics.fairness_space.references import load_references
from humanscope.metrics.fairness_space.space import DIMENSIONS, fairness_space
from humanscope.metrics.fairness_space.table import REQUIRED, IrisTable, read_rows

_ALIASES = {"skin": "skin_tone", "profession": "occupation", "predicted_skin": "predicted_skin_tone"}
_DRAWS = 10_000


@takes_encoding
def score_tables(
    *,
    reference_us: str | None = None,
    reference_eu: str | None = None,
    calibration: str = "ours",
    tolerances: Mapping[str, float] | None = None,
    embed: Embed | None = None,
    seed: int = 0,
    encoding: str | None = None,
    **given: Any,
) -> dict[str, Any]:
    """Scores the IRIS tables. Each is a file, a DataFrame, a mapping of columns or a list of rows."""
    tables, references = read_tables(given, embed), load_references(reference_us, reference_eu)
    return fairness_space(tables, references, calibration=calibration, tolerances=tolerances, seed=seed)


def read_tables(given: Mapping[str, Any], embed: Embed | None = None) -> dict[str, IrisTable]:
    if unknown := [name for name in given if name not in REQUIRED]:
        raise InputError(unknown_name("table", unknown[0], REQUIRED))
    return {name: read_rows(name, _rows(name, table), embed) for name, table in given.items() if table is not None}


def _rows(name: str, table: Any) -> Iterator[Row]:
    if isinstance(table, str | PathLike):
        yield from read_table(Path(table), REQUIRED[name], _ALIASES)
        return
    if hasattr(table, "columns") or isinstance(table, Mapping):
        columns = {key: list(table[key]) for key in table}
        if len(set(map(len, columns.values()))) > 1:
            raise InputError(f"the columns of {name} differ in length.")
        table = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if not len(table):
        raise InputError(f"{name} has no rows.")
    for number, record in enumerate(table, 1):
        cells = {_ALIASES.get(column_name(key), column_name(key)): value for key, value in dict(record).items()}
        if absent := [column for column in REQUIRED[name] if column not in cells]:
            raise InputError(f"{name}, row {number} has no column {absent[0]!r}.")
        yield Row(Path(name), number, cells)


def weight_sensitivity(results: Mapping[str, Mapping[str, Any]], seed: int = 0) -> dict[str, Any]:
    """Ranks by the weighted distance from perfect, over the sectors that all models have. 1 is best."""
    sectors = [name for name in SECTORS if all(result["sectors"][name] for result in results.values())]
    if len(results) < 2 or not sectors:
        raise InputError("ranking needs two or more different results with a sector in common.")
    if len({(tuple(sorted(result["metrics"])), str(result["references"])) for result in results.values()}) > 1:
        raise InputError("the results rest on different metrics or reference tables.")
    squares = np.array([[result["sectors"][name]["magnitude"] ** 2 for name in sectors] for result in results.values()])

    def ranks(weights: Any) -> Any:
        return rankdata((np.asarray(weights) @ squares.T).round(12), method="min", axis=-1)

    cases = {"equal weights": [1.0] * len(sectors)} | {
        f"{dimension} x {factor}": [factor**2 if name.startswith(dimension) else 1 for name in sectors]
        for dimension in DIMENSIONS
        for factor in (0.9, 1.1)
    }
    drawn = ranks(np.random.default_rng(seed).dirichlet(np.ones(len(sectors)), _DRAWS))
    return {
        "sectors": sectors,
        "cases": {case: dict(zip(results, map(int, ranks(weights)), strict=True)) for case, weights in cases.items()},
        "random_weights": {
            name: {
                "first": float((model_ranks == 1).mean()),
                "ranks": [int(rank) for rank in np.quantile(model_ranks, [0.025, 0.975], method="nearest")],
            }
            for name, model_ranks in zip(results, drawn.T, strict=True)
        },
    }
