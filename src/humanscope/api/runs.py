"""The functions that make, score and compare runs. Each does what the command of its name does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from humanscope.api.arguments import Place, TableLike, as_list, as_names, as_path, audit_arguments, group_options
from humanscope.api.results import Run
from humanscope.cards import exports
from humanscope.cards.gate import write_gate
from humanscope.cards.leaderboard import board_rows, check_destination, write_leaderboard
from humanscope.dataset_scripts.locate import corpus_source
from humanscope.io.table_formats import table_source, table_sources
from humanscope.io.tables import column_mapping
from humanscope.io.text_files import takes_encoding
from humanscope.judges.rubric import RubricSource
from humanscope.models.cluster import Cluster
from humanscope.runs import comparing
from humanscope.runs.audit import AuditResult, audit
from humanscope.runs.costs import CostOptions
from humanscope.runs.gate.checks import gate_run
from humanscope.runs.importing.authors import Hints
from humanscope.runs.importing.importer import ImportOptions, import_run
from humanscope.runs.judging import JudgeOptions
from humanscope.runs.leaderboard import leaderboard_of
from humanscope.runs.rescoring import Additions, rescore
from humanscope.runs.scoring import load_scored
from humanscope.schema.gate import PASS
from humanscope.tasks.plugins import MetricSource, chosen_metrics


@takes_encoding
def run(
    model: Place | Callable[..., Any],
    dataset: TableLike = "demo",
    *,
    out: Place,
    ask: str | Sequence[str] = (),
    vary: Any = (),
    tasks: str | Sequence[str] | None = None,
    limit: int | None = None,
    metrics: MetricSource | Sequence[MetricSource] = (),
    plugins: Place | Sequence[Place] = (),
    adjust_for: str | Sequence[str] | None = None,
    exclude_group: str | Sequence[str] | None = None,
    bands: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    self_reported: bool | None = None,
    judge: Any = (),
    rubric: RubricSource | Sequence[RubricSource] | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    price: Any = None,
    seed: int = 0,
    system_prompt: str | None = None,
    prompts: Place | Mapping[str, Any] | None = None,
    cot: bool = False,
    samples: int = 1,
    temperature: float | None = None,
    blind: bool = False,
    images: bool | None = None,
    max_new_tokens: int | None = None,
    box_convention: str | None = None,
    revision: str | None = None,
    processor_args: Mapping[str, Any] | None = None,
    device: str | None = None,
    dtype: str | None = None,
    trust_remote_code: bool = False,
    concurrency: int | None = None,
    timeout: float | None = None,
    key_env: str | None = None,
    extra_headers: Mapping[str, str] | None = None,
    extra_body: Mapping[str, Any] | None = None,
    ray: str | None = None,
    workers: int | None = None,
    encoding: str | None = None,
) -> Run:
    """Audits a model, or resumes the audit in `out`.

    Args:
        model: A function of `(image, prompt)` that gives text, plain or async; or a Hub id, a local folder,
            `PROVIDER:NAME`, `openai:NAME@BASE_URL` or `FILE.py:NAME`.
        dataset: A DataFrame, a `datasets.Dataset`, a table file, a list or folder of photos, a corpus folder, a Hub id,
            or demo, fairface or humanibench.
        out: The run's folder.
        ask: Your own prompts, asked about every photo instead of its questions. Photos with no question get a battery.
        vary: Sets of cues to repeat each question with: built-in names, files or dictionaries. With `ask`, they go on
            those prompts alone.
        tasks: The tasks to ask, or `"all"`, which is the default without `ask`.
        limit: Ask a balanced sample of up to this many items.
        metrics: Your metrics, measured on every task: functions, registered names or `FILE.py:NAME`.
        plugins: Python files or modules to load first. Without `metrics`, the metrics that they declare are measured.
        adjust_for: Columns, such as a setting. Groups are compared only among photos that have the same values there.
        exclude_group: Labels, or `COLUMN=LABEL`, that count as no label, such as `"prefer not to say"`.
        bands: Group columns of raw numbers to put into bands: `"age"`, or `{"age": [18, 30, 45, 60]}`.
        self_reported: The pictured people gave their own group labels, which are otherwise called perceived.
        judge: One judge or a list: model strings, functions, registered names, and one panel's file or dictionary.
        rubric: Use only these rubrics: names, files, dictionaries or `Rubric`s.
        max_calls: Make at most this many new calls to judges.
        max_cost: Stop before this call spends more than this many US dollars on the model and the judges.
        price: US dollars for a million input and output tokens, in place of the list price: the model's as `(2.5, 10)`,
            or a dictionary of such pairs by the name of the model or a judge.
        seed: For the sample, sampled replies and the permutation tests.
        system_prompt: Sent before every question.
        prompts: Your own template for each task, as a dictionary or a file.
        cot: Ask every question step by step.
        samples: Sample this many replies to each question, and take the majority's.
        temperature: Of the samples. Default: 0.7.
        blind: Withhold the image, to see how much needs no picture.
        images: False keeps photos out of the report.
        max_new_tokens: The token limit of a reply. Default: by task.
        box_convention: How the model writes boxes. Default: as its family does.
        revision: A local model's revision on the Hub, or your own label for a function's version.
        processor_args: Settings of a local model's processor.
        device: Of a local model: cpu, cuda, cuda:N or mps. Default: the best here.
        dtype: Of a local model: float32, bfloat16 or float16. Default: by device.
        trust_remote_code: Run a local model's own code.
        concurrency: Calls in flight. Default: 8 for a server or an async function, 1 for a plain function.
        timeout: Seconds to wait for a reply. Default: 300 for a server, and no limit for a function.
        key_env: The environment variable that holds a served model's key. Default: its provider's.
        extra_headers: Sent with each request to a served model, and never stored.
        extra_body: Fields to add to each request to a served model, such as `{"reasoning_effort": "low"}`.
        ray: Ask the model and the local judges on a Ray cluster: auto, HOST:PORT or local.
        workers: With `ray`. Default: one for each GPU, or machine.
        encoding: Of your text files that are not Unicode, such as `"cp1250"`. Default: guessed.

    Raises:
        InputError: The input cannot be used.
        IncompleteError: Something is missing. The same call resumes, and `load_run` gives what is there.
    """
    source, corpus, options = audit_arguments(locals())
    costs, cluster = CostOptions.of(max_cost, price), Cluster.of(ray, workers)
    result = audit(source, corpus, as_path(out, "out"), *options, images=images, cluster=cluster, costs=costs)
    return _completed(result)


@takes_encoding
def score(
    run: Place,
    *,
    groups: TableLike = None,
    metrics: MetricSource | Sequence[MetricSource] = (),
    plugins: Place | Sequence[Place] = (),
    adjust_for: str | Sequence[str] | None = None,
    exclude_group: str | Sequence[str] | None = None,
    bands: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    self_reported: bool | None = None,
    judge: Any = (),
    rubric: RubricSource | Sequence[RubricSource] | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    price: Any = None,
    box_convention: str | None = None,
    dataset: TableLike = None,
    ratings: TableLike = (),
    combiner: Place | Sequence[Place] = (),
    images: bool | None = None,
    encoding: str | None = None,
) -> Run:
    """Scores a run again, without the model. The run keeps what is added here.

    Args:
        run: A `Run`, or its folder.
        groups: A table of `image` or `image_id`, and `group_*` columns to join.
        metrics: As for `run`.
        plugins: As for `run`.
        adjust_for: As for `run`.
        exclude_group: As for `run`.
        bands: As for `run`.
        self_reported: As for `run`.
        judge: As for `run`.
        rubric: As for `run`.
        max_calls: As for `run`.
        max_cost: As for `run`.
        price: As for `run`.
        box_convention: Read boxes in another convention, such as xyxy_1000.
        dataset: The run's corpus, if it has moved and its images are needed.
        ratings: People's ratings: one table or a list, as `humanscope rate` writes them.
        combiner: Folders or files from `fuse`.
        images: False keeps photos out of the report.
        encoding: As for `run`.

    Raises:
        InputError: The input cannot be used.
        IncompleteError: Something is missing.
    """
    additions = Additions(
        groups=None if groups is None else table_source(groups),
        box_convention=box_convention,
        metrics=chosen_metrics(as_list(metrics), as_list(plugins)),
        ratings=table_sources(ratings),
        combiners=[as_path(path, "combiner") for path in as_list(combiner)],
        images=images,
        grouping=group_options(adjust_for, exclude_group, bands, self_reported),
    )
    judging = JudgeOptions(as_list(judge or None), as_list(rubric), max_calls)
    corpus = None if dataset is None else corpus_source(dataset)
    return _completed(rescore(as_path(run, "run"), additions, judging, corpus, CostOptions.of(max_cost, price)))


@takes_encoding
def import_replies(
    source: TableLike,
    dataset: TableLike = None,
    *,
    out: Place,
    model: str | None = None,
    columns: Mapping[str, str] | None = None,
    metrics: MetricSource | Sequence[MetricSource] = (),
    plugins: Place | Sequence[Place] = (),
    adjust_for: str | Sequence[str] | None = None,
    exclude_group: str | Sequence[str] | None = None,
    bands: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    self_reported: bool | None = None,
    language: str | None = None,
    perturbation: str | None = None,
    box_convention: str | None = None,
    cot: bool = False,
    images: bool | None = None,
    encoding: str | None = None,
) -> Run:
    """Makes a scored run of replies that were collected elsewhere.

    Args:
        source: One or a list of: tables with a `response` column, lighteval's output folders, HumaniBench's files.
        dataset: The corpus that they answer. A table with images and prompts needs none.
        out: The run's folder.
        model: The name of the model that gave them. Default: the table's name, where it is its own corpus.
        columns: Your column for each of ours, such as `{"response": "output"}`.
        metrics: As for `run`.
        plugins: As for `run`.
        adjust_for: As for `run`.
        exclude_group: As for `run`.
        bands: As for `run`.
        self_reported: As for `run`.
        language: Of HumaniBench's task 4 files. Default: from the file's name.
        perturbation: Of HumaniBench's task 7 files. Default: from the file's name.
        box_convention: How the model wrote boxes.
        cot: The replies reason first and answer last.
        images: False keeps photos out of the report.
        encoding: As for `run`.
    """
    chosen = chosen_metrics(as_list(metrics), as_list(plugins))
    options = ImportOptions(
        model,
        column_mapping(columns),
        Hints(language, perturbation),
        cot,
        box_convention,
        chosen,
        images,
        group_options(adjust_for, exclude_group, bands, self_reported),
    )
    corpus = None if dataset is None else corpus_source(dataset)
    return _completed(import_run(table_sources(source), corpus, as_path(out, "out"), options))


def load_run(path: Place) -> Run:
    """Scores a run from its own files. It needs no model, judge, plug-in or corpus, and changes nothing.

    Args:
        path: The run's folder.
    """
    return Run(load_scored(as_path(path, "path")))


def compare(*runs: Place, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """A row for each score, slice and pair of runs: the second minus the first.

    `change` is worse, better, changed or unclear, and `attrs["cautions"]` says what else differs.

    Args:
        runs: Two or more `Run`s, or their folders.
        by: Columns to compare within, such as `attribute`. Languages, groups and cues always are.
    """
    opened = comparing.open_runs([as_path(run, "a run") for run in runs], at_least=2)
    comparison = comparing.compare(opened, as_names(by) or ())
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


def _completed(result: AuditResult) -> Run:
    result.require_complete()
    return Run(result.scored)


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
    board = leaderboard_of([as_path(run, "a run") for run in runs])
    frame = pd.DataFrame(board_rows(board, layout or "principles"))
    frame.attrs["cautions"] = board.cautions
    for path in paths:
        write_leaderboard(board, path, layout)
    return frame
