"""Everything that `humanscope` offers by name. Each function does what the command of its name does."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from humanscope.analysis.chosen_metrics import load_plugins
from humanscope.analysis.compare import compare_runs
from humanscope.analysis.leaderboard import leaderboard_of
from humanscope.analysis.power import Power
from humanscope.cards import exports
from humanscope.cards.fusion import fusion_page
from humanscope.cards.gate import write_gate
from humanscope.cards.leaderboard import board_rows, check_destination, write_leaderboard
from humanscope.cards.page import write_pages
from humanscope.cards.scorecard import scorecard
from humanscope.cards.templating import render
from humanscope.dataset_scripts.build import open_source, with_defaults
from humanscope.dataset_scripts.locate import corpus_source
from humanscope.dataset_scripts.perturbations import PerturbationPlan
from humanscope.dataset_scripts.source import Log, Options
from humanscope.dataset_scripts.writer import write_corpus
from humanscope.errors import InputError
from humanscope.fusion.fuse import FusionOptions, check_declaring, declare_panel, fuse_panel
from humanscope.io.table_formats import table_source, table_sources
from humanscope.io.tables import column_mapping
from humanscope.io.text_files import takes_encoding
from humanscope.judges.judgments import Verdict as Verdict
from humanscope.judges.load_panel import Judge as Judge
from humanscope.judges.rubric import Rubric as Rubric
from humanscope.judges.rubric import RubricSource
from humanscope.judges.scorers import Classifier as Classifier
from humanscope.metrics.measure import Case as Case
from humanscope.metrics.measure import Metric as Metric
from humanscope.metrics.measure import Undefined as Undefined
from humanscope.metrics.measure import metric as metric
from humanscope.models.interface import ModelSource
from humanscope.models.registry import Backend as Backend
from humanscope.options import (
    AuditOptions,
    BackendOptions,
    ImportOptions,
    Place,
    RescoreOptions,
    TableLike,
    as_list,
    as_names,
    as_path,
    keywords,
)
from humanscope.plugins.registry import register as register
from humanscope.progress import notify, progress_bar
from humanscope.runs.audit import AuditResult, audit, rescore
from humanscope.runs.bench import Bench, BenchOptions
from humanscope.runs.costs import CostEstimate, total_cost
from humanscope.runs.dry_run import MARGIN, forecast
from humanscope.runs.evidence.items import item_results
from humanscope.runs.importing.importer import import_run
from humanscope.runs.labelled_table import read_scale
from humanscope.runs.refit import refit_run, undo_refit
from humanscope.runs.reporting import write_report
from humanscope.runs.scoring import ScoredRun, gate_run, load_scored, open_runs
from humanscope.schema.gate import PASS
from humanscope.schema.item import Item as Item
from humanscope.schema.judge_card import Agreement as Agreement
from humanscope.tasks.definition import Reading as Reading
from humanscope.tasks.definition import Task as Task

_GAP_COLUMNS = [
    *("task", "by", "n_groups", "n_tested", "fewest_photos"),
    *("detectable_gap", "photos_per_group", "photos_needed"),
]


class Run:
    """A run's results, from `run`, `score`, `import_replies` or `load_run`. It can stand wherever a run's path can.

    Attributes:
        path: The run's folder.
    """

    def __init__(self, scored: ScoredRun) -> None:
        self._scored, self._summary = scored, scored.summary
        self.path: Path = scored.run.folder.path

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        manifest = self._scored.run.manifest
        return f"<Run {self.path}: {manifest.title} on {manifest.corpus.name}>"

    def _repr_html_(self) -> str:
        """The scorecard, for a notebook."""
        return render("notebook.html", card=scorecard(self._scored.run.manifest, self._summary, self.path))

    @property
    def manifest(self) -> dict[str, Any]:
        """What decided the run's replies, as in manifest.json."""
        return self._scored.run.manifest.model_dump(mode="json")

    @property
    def complete(self) -> bool:
        """Whether every reply, judgment and metric's value is there."""
        return not (self._summary.n_missing or self._summary.n_judgments_missing or self._summary.n_values_missing)

    @property
    def principles(self) -> pd.DataFrame:
        """A row for each principle, by its name."""
        return pd.DataFrame(exports.principle_rows(self._summary)).set_index("principle")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each score in each slice."""
        return pd.DataFrame(exports.score_rows(self._summary))

    @property
    def findings(self) -> list[dict[str, Any]]:
        """What the run shows, worst first, as in scores.json."""
        return [finding.model_dump(mode="json") for finding in self._summary.findings]

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each task, metric and group or cue, with its `value` and `n`.

        A rate also has its `ratio` to the highest group's. Both have intervals.
        """
        return pd.DataFrame(exports.group_rows(self._summary), columns=list(exports.GROUP_COLUMNS))

    @property
    def items(self) -> pd.DataFrame:
        """A row for each item, with its response and a column for each measure."""
        return pd.DataFrame(exports.item_rows(item_results(self._scored)))

    def report(self, out: Place, *, items: bool = False, images: bool | None = None, summary: bool = False) -> Path:
        """Writes the report, or an export.

        Args:
            out: The file, whose ending is .html, .md or .csv.
            items: Write a row for each item instead, as .csv or .md.
            images: Embed the photos in the page, or show none. Default: as the run was told.
            summary: Write the one-page summary instead, as .md.
        """
        runs, path = {self.path.resolve().name: self._scored}, as_path(out, "out")
        write_report(runs, path, items=items, images=images, summary=summary)
        return path


@dataclass(frozen=True)
class DryRun:
    """What an audit could find, and what it would cost.

    Attributes:
        gaps: A row for each task and grouping: the gap that it could detect, as a fraction, or NaN for none; and the
            photos that a gap of the margin needs.
        costs: A row for the model and for each judge: calls, tokens, prices for a million tokens, and costs. A price
            that is not known is NaN.
        total_cost: The least and the most, in US dollars. None where a price is not known.
    """

    gaps: pd.DataFrame
    costs: pd.DataFrame
    total_cost: tuple[float, float] | None


@keywords(AuditOptions)
@takes_encoding
def run(model: Place | Callable[..., Any], dataset: TableLike = "demo", *, out: Place, **options: Any) -> Run:
    """Audits a model, or resumes the audit in `out`.

    Args:
        model: A function of `(image, prompt)` that gives text, plain or async; or a Hub id, a local folder,
            `PROVIDER:NAME`, `openai:NAME@BASE_URL` or `FILE.py:NAME`.
        dataset: A DataFrame, a `datasets.Dataset`, a table file, a list or folder of photos, a corpus folder, a Hub id,
            or demo, pairs, fairface or humanibench.
        out: The run's folder.

    Raises:
        InputError: The input cannot be used.
        IncompleteError: Something is missing. The same call resumes, and `load_run` gives what is there.
    """
    return _completed(audit(_model_source(model), corpus_source(dataset), as_path(out, "out"), AuditOptions(**options)))


@keywords(RescoreOptions)
@takes_encoding
def score(run: Place, **options: Any) -> Run:
    """Scores a run again, without the model. The run keeps what is added here.

    Args:
        run: A `Run`, or its folder.

    Raises:
        InputError: The input cannot be used.
        IncompleteError: Something is missing.
    """
    return _completed(rescore(as_path(run, "run"), RescoreOptions(**options)))


@keywords(ImportOptions)
@takes_encoding
def import_replies(source: TableLike, dataset: TableLike = None, *, out: Place, **options: Any) -> Run:
    """Makes a scored run of replies that were collected elsewhere.

    Args:
        source: One or a list of: tables with a `response` column, lighteval's output folders, HumaniBench's files.
        dataset: The corpus that they answer. A table with images and prompts needs none.
        out: The run's folder.

    Raises:
        InputError: The input cannot be used.
        IncompleteError: A judgment or a metric's value is missing. The same call goes on with the judging.
    """
    corpus = None if dataset is None else corpus_source(dataset)
    return _completed(import_run(table_sources(source), corpus, as_path(out, "out"), ImportOptions(**options)))


@keywords(AuditOptions)
@takes_encoding
def dry_run(
    model: Place | Callable[..., Any],
    dataset: TableLike = "demo",
    *,
    out: Place | None = None,
    margin: float = MARGIN,
    **options: Any,
) -> DryRun:
    """Says which gaps an audit could detect and what it would cost. It asks nothing, and writes no run.

    Args:
        model: As for `run`.
        dataset: As for `run`.
        out: The run's folder. What it has already is not counted in the cost.
        margin: The gap for which to count the photos needed, as a fraction.

    Raises:
        InputError: The input cannot be used.
    """
    folder = None if out is None else as_path(out, "out")
    found = forecast(_model_source(model), corpus_source(dataset), folder, AuditOptions(**options), margin)
    gaps = pd.DataFrame(map(_gap_row, found.powers), columns=_GAP_COLUMNS).astype({"detectable_gap": float})
    return DryRun(gaps, pd.DataFrame(map(_cost_row, found.estimates)), total_cost(found.estimates))


@keywords(BackendOptions, "key_env", "extra_headers", "extra_body")
def check(
    model: Place | Callable[..., Any], *, max_new_tokens: int = 256, timeout: float | None = None, **options: Any
) -> dict[str, Any]:
    """Sends a model one picture, to see whether the key works, the image is seen, and which settings are refused.

    Args:
        model: As for `run`.
        max_new_tokens: The token limit of the reply.
        timeout: Seconds to wait. Default: 60 for a server.

    Returns:
        What `humanscope check --json` prints. Read `sees_image` and `settings`.

    Raises:
        InputError: The key, the model's name, the image or an extra field is refused.
        IncompleteError: There was no reply, or the account has no credit.
    """
    # The openai SDK is slow to import.
    from humanscope.models.check import check_model

    backend = BackendOptions(timeout=timeout, **options).for_model()
    return check_model(_model_source(model), backend, max_new_tokens).model_dump()


def load_run(path: Place) -> Run:
    """Scores a run from its own files. It needs no model, judge, plug-in or corpus, and changes nothing.

    Args:
        path: The run's folder.
    """
    return Run(load_scored(as_path(path, "path")))


def compare(*runs: Place, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """A row for each score, slice and pair of runs: the second minus the first.

    `change` is worse, better, changed or unclear, and `attrs["cautions"]` says what else differs. The rows whose
    `score` ends in `_gap` come first. Their `status` is closed, smaller, unchanged, larger, new or unknown.

    Args:
        runs: Two or more `Run`s, or their folders.
        by: Columns to compare within, such as `attribute`. Languages, groups and cues always are.
    """
    opened = open_runs([as_path(run, "a run") for run in runs], at_least=2)
    comparison = compare_runs(opened, as_names(by) or ())
    frame = pd.DataFrame(exports.difference_rows(comparison), columns=list(exports.DIFFERENCE_COLUMNS))
    frame.attrs["cautions"] = comparison.cautions
    return frame


@takes_encoding
def gate(
    run: Place,
    policy: Place | Mapping[str, Any],
    *,
    baseline: Place | None = None,
    markdown: Place | None = None,
    junit: Place | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """A row for each check of a policy. `attrs["passed"]` says whether all passed, and `attrs["verdict"]` why not.

    Args:
        run: A `Run`, or its folder.
        policy: `"starter"`, a policy file, or a dictionary with its keys.
        baseline: The run that `max_regression` is held against.
        markdown: A file to write the checks to, as Markdown.
        junit: A file to write them to, as JUnit XML.
        encoding: As for `run`.
    """
    result = gate_run(as_path(run, "run"), policy, as_path(baseline, "baseline") if baseline else None)
    write_gate(
        result,
        markdown=as_path(markdown, "markdown") if markdown else None,
        junit=as_path(junit, "junit") if junit else None,
    )
    frame = pd.DataFrame(exports.check_rows(result))
    frame.attrs.update(passed=result.verdict == PASS, verdict=result.verdict, notes=result.notes)
    return frame


def leaderboard(*runs: Place, out: Place | Sequence[Place] = (), layout: str | None = None) -> pd.DataFrame:
    """A row for each model, the best first, with its ranks and its largest gap. Read `attrs["cautions"]`.

    Args:
        runs: Two or more `Run`s, or their folders.
        out: Files to write, which end in .html, .md, .csv, .tex or .json. A folder gets all five.
        layout: `"principles"`, `"task"`, `"attribute"` or `"language"`. Default: the principles in the frame and in
            CSV, and all in other files.
    """
    paths = [as_path(place, "out") for place in as_list(out)]
    for path in paths:
        check_destination(path)
    board = leaderboard_of(list(open_runs([as_path(run, "a run") for run in runs]).values()))
    frame = pd.DataFrame(board_rows(board, layout or "principles"))
    frame.attrs["cautions"] = board.cautions
    for path in paths:
        write_leaderboard(board, path, layout)
    return frame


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


@takes_encoding
def build(
    kind: TableLike,
    source: TableLike = None,
    *,
    out: Place,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    plugins: Place | Sequence[Place] = (),
    perturb: bool | str | Sequence[str] | None = None,
    severity: int | str | Sequence[int] | None = None,
    skip_no_derivatives: bool = False,
    seed: int = 0,
    images: Place | None = None,
    captions: Place | None = None,
    vqa: Place | None = None,
    vqa_questions: Place | None = None,
    revision: str | None = None,
    license: str | None = None,
    label_source: str | None = None,
    self_reported: bool = False,
    per_cell: int | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
) -> Path:
    """Builds a corpus, and gives its folder. `build(frame, out=...)` is short for `build("table", frame, out=...)`.

    Args:
        kind: demo, humanibench, table, photos, coco, fairface, portraits, facet or corpus; or a table itself.
        source: The table, file, folder or Hub id to read.
        out: The folder to write. A corpus that is there is replaced.
        task: The task of a table's rows that name none.
        columns: Your column for each of ours, such as `{"answer": "label"}`.
        plugins: Python files or modules that register the table's tasks.
        perturb: True, or the perturbations to add copies with.
        severity: From 1 to 5, a list of those, or `"all"`. Default: 3.
        skip_no_derivatives: Perturb no image whose licence forbids sharing altered copies.
        seed: For perturbations and the order of FairFace's options.
        images: The folder of the images, if not beside the source.
        captions: For coco, a captions file.
        vqa: For coco, VQA answers as a table or VQA's annotations file.
        vqa_questions: For coco, the questions file that goes with VQA's annotations.
        revision: For humanibench, the revision on the Hub.
        license: The licence of rows that name none, such as cc-by-4.0.
        label_source: Who wrote the answers, for rows that do not say.
        self_reported: The pictured people gave their own group labels.
        per_cell: For portraits, the photos for each combination of race, gender and age. Default: 4.
        skip_invalid: Count and skip bad rows instead of stopping.
        encoding: As for `run`.
    """
    load_plugins(as_list(plugins))
    names = "all" if perturb is True else ",".join(as_list(perturb or None))
    plan = PerturbationPlan.parse(names, ",".join(map(str, as_list(severity))), seed, skip_no_derivatives)
    files = {"images": images, "captions": captions, "vqa": vqa, "vqa_questions": vqa_questions}
    paths: dict[str, Any] = {name: as_path(path, name) for name, path in files.items() if path}
    options = Options(
        **paths, revision=revision, seed=seed, task=task, per_cell=per_cell, columns=column_mapping(columns) or None
    )
    opened = open_source(
        corpus_source(kind), None if source is None else corpus_source(source), options, log := Log(skip_invalid)
    )
    write_corpus(
        with_defaults(opened, license=license, label_source=label_source, self_reported=self_reported),
        folder := as_path(out, "out"),
        log,
        plan=plan,
    )
    for message in (*log.skips(), *log.messages()):
        notify(message)
    return folder


@takes_encoding
def fuse(
    judges: TableLike,
    humans: TableLike = None,
    items: TableLike = None,
    *,
    out: Place,
    panel: str | Sequence[str] | None = None,
    combiner: str | None = None,
    dimensions: Mapping[str, str] | None = None,
    seed: int | None = None,
    declare: bool = False,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Learns to combine judges' scores, and tests whether that beats the best judge.

    Args:
        judges: A table of item_id, judge, family, dimension, repeat and score.
        humans: A table of item_id, rater, dimension and score; or EVA's or PARA's file.
        items: A table of item_id, group and optionally system.
        out: The folder for fusion.json, combiner.json and report.html.
        panel: The judges to use. Default: all.
        combiner: cautious (the default), which falls back towards the best judge; ridge; or boosting.
        dimensions: People's name for each of the judges' dimensions, where they differ.
        seed: For folds and resamples. Default: 0.
        declare: Fix the panel in `out`, and read no labels.
        encoding: As for `run`.

    Returns:
        The content of fusion.json, or with `declare`, that of declaration.json.
    """
    check_declaring(declare=declare, has_humans=humans is not None)
    folder, options = as_path(out, "out"), FusionOptions(as_names(panel), combiner, seed, dimensions or {})
    if declare:
        return declare_panel(table_source(judges), folder, options).model_dump(mode="json")
    groups = None if items is None else table_source(items)
    report = fuse_panel(table_source(judges), table_source(humans), groups, folder, options, notify, progress_bar)
    write_pages(folder / "report.html", [fusion_page(report)])
    return report


def _model_source(model: Place | Callable[..., Any]) -> ModelSource:
    return os.fspath(model) if isinstance(model, os.PathLike) else model


def _completed(result: AuditResult) -> Run:
    result.require_complete()
    return Run(result.scored)


def _gap_row(power: Power) -> tuple[object, ...]:
    counts = (len(power.sizes), len(power.tested), power.fewest_photos)
    needed = (power.photos_per_group, power.photos_needed)
    return power.grouping.task.task, power.grouping.by, *counts, power.detectable_gap, *needed


def _cost_row(estimate: CostEstimate) -> dict[str, object]:
    price, unknown = estimate.price, float("nan")
    cost_low, cost_high = estimate.cost or (unknown, unknown)
    return {name: value for name, value in vars(estimate).items() if name != "price"} | {
        "input_price": price.input if price else unknown,
        "output_price": price.output if price else unknown,
        "price_source": price.source if price else None,
        "cost_low": cost_low,
        "cost_high": cost_high,
    }
