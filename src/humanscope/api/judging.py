"""The functions that hold judges against people. Each does what the `humanscope judge` command of its name does."""

from collections.abc import Mapping, Sequence
from typing import Any

from humanscope.api.arguments import Place, TableLike, as_list, as_names, as_path
from humanscope.errors import InputError
from humanscope.io.table_formats import table_source, table_sources
from humanscope.io.tables import column_mapping
from humanscope.io.text_files import takes_encoding
from humanscope.judges.rubric import RubricSource
from humanscope.runs.bench import Bench, BenchOptions
from humanscope.runs.bench_table import read_scale
from humanscope.runs.refit import refit_run, undo_refit
from humanscope.tasks.plugins import load_plugins


@takes_encoding
def bench_judge(
    table: TableLike,
    *,
    rubric: RubricSource,
    judge: Any,
    columns: Mapping[str, str] | None = None,
    label_scale: Sequence[float] | None = None,
    limit: int | None = None,
    max_calls: int | None = None,
    seed: int = 0,
    out: Place | None = None,
    plugins: Place | Sequence[Place] = (),
    encoding: str | None = None,
) -> dict[str, Any]:
    """Measures how well judges agree with people on a table of labelled replies.

    Args:
        table: With `reply` and `label`, and optionally `id`, `question`, `reference`, `image`, `group`, `language`,
            `system`, `weight` and `raters`.
        rubric: What the labels say: a name, a file, a dictionary or a `Rubric`. They run the way its score does.
        judge: One judge or a list, as for `run`.
        columns: Your column for each of ours, such as `{"label": "refusal"}`.
        label_scale: The lowest and highest label, where they are neither from 0 to 1 nor on the rubric's scale.
        limit: Judge a random sample of up to this many rows.
        max_calls: Make at most this many new calls to judges.
        seed: For the sample and the intervals.
        out: The folder for the judge card and the judgments. Default: the cache.
        plugins: Python files or modules to load first.
        encoding: As for `run`.

    Returns:
        The content of judge_card.json. Read its `verdict` and `cautions` before its `panel` and `judges`.

    Raises:
        InputError: The input cannot be used.
        IncompleteError: Some rows lack a judgment. The card is written without them, and the same call resumes.
    """
    load_plugins(as_list(plugins))
    folder = None if out is None else as_path(out, "out")
    options = BenchOptions(column_mapping(columns), read_scale(label_scale), limit, max_calls, seed, folder)
    result = Bench(table_source(table), rubric, as_list(judge), options).measure()
    result.require_complete()
    return result.card.model_dump(mode="json")


@takes_encoding
def refit_judges(
    run: Place,
    *,
    rubric: str | Sequence[str] | None = None,
    ratings: TableLike = (),
    seed: int = 0,
    undo: bool = False,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Fits a run's panel to the run's ratings, and scores the run with it from now on. `load_run` gives the new scores.

    Args:
        run: A `Run`, or its folder.
        rubric: The names of the rubrics to refit. Default: each with enough ratings.
        ratings: People's ratings to add first, as for `score`.
        seed: For the folds and the intervals.
        undo: Go back to the mean of the judges instead. The ratings stay.
        encoding: As for `run`.

    Returns:
        By rubric: the gain out of fold, the corrected estimate, and whether it was `applied`. Empty with `undo`.

    Raises:
        InputError: The run has no judgments, or too few ratings.
    """
    path, rubrics, sheets = as_path(run, "run"), as_names(rubric) or (), table_sources(ratings)
    if undo and sheets:
        raise InputError("undo takes no ratings. Add them with `score`.")
    if undo:
        undo_refit(path, rubrics)
        return {}
    return {name: report.model_dump(mode="json") for name, report in refit_run(path, rubrics, sheets, seed).items()}
