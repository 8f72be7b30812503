"""The commands that make and score a run: `run`, `import`, `score` and `check`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from humanscope.cli import options as shared
from humanscope.errors import InputError
from humanscope.progress import notify, print_json, say

if TYPE_CHECKING:
    from humanscope.runs.audit import AuditResult


def score(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="A table of image or image_id, and group_* columns to join.")
    ] = None,
    box_convention: Annotated[str | None, Option(help="Read boxes in another convention, such as xyxy_1000.")] = None,
    metric: shared.Metrics = None,
    plugin: shared.Plugins = None,
    adjust_for: shared.AdjustFor = None,
    exclude_group: shared.ExcludeGroup = None,
    bands: shared.Bands = None,
    self_reported: shared.SelfReported = None,
    judge: shared.Judges = None,
    rubric: shared.Rubrics = None,
    max_calls: shared.MaxCalls = None,
    max_cost: shared.MaxCost = None,
    price: shared.Prices = None,
    dataset: shared.RunCorpus = None,
    ratings: Annotated[list[Path] | None, Option(metavar="FILE", help="A filled sheet from `humanscope rate`.")] = None,
    combiner: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A combiner.json from `humanscope fuse`.")
    ] = None,
    images: shared.Images = None,
    tables: shared.Tables = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the judges' calls, tokens and cost, and make none.")
    ] = False,
    encoding: shared.Encoding = None,
) -> None:
    """Score a run again, without the model. The run keeps these options."""
    from humanscope.cli.dry_run import show_calls
    from humanscope.runs.costs import CostOptions
    from humanscope.runs.dry_run import judge_calls
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.grouping import GroupOptions
    from humanscope.runs.judging import JudgeOptions
    from humanscope.runs.opened import OpenRun
    from humanscope.runs.rescoring import Additions, rescore
    from humanscope.tasks.plugins import chosen_metrics

    if not judge and (dry_run or rubric or max_calls is not None):
        raise InputError("--dry-run, --rubric and --max-calls need --judge.")
    judging, metrics = JudgeOptions(judge or (), rubric, max_calls), chosen_metrics(metric or (), plugin or ())
    costs = CostOptions.of(max_cost, price)
    if dry_run and (judges := judging.open((opened := OpenRun(RunFolder(run))).items)):
        show_calls(judge_calls(judges, judging, (), opened), costs.named(None, judges[0].judges))
        return
    grouping = GroupOptions.of(adjust_for, exclude_group, bands, self_reported)
    additions = Additions(groups, box_convention, metrics, ratings or (), combiner or (), images, grouping)
    show_scores(rescore(run, additions, judging, dataset, costs), tables=tables)


def show_scores(audited: "AuditResult", *, tables: bool = False) -> None:
    """Prints the scorecard, and says what is missing."""
    from humanscope.cards.scorecard import scorecard
    from humanscope.cards.table import print_card

    scores, run = audited.scored.summary, audited.scored.run
    if scores.n_missing < scores.n_items:
        card, folder = scorecard(run.manifest, scores), shlex.quote(str(run.folder.path))
        findings = [replace(one, command=one.command.replace(" RUN ", f" {folder} ")) for one in card.findings]
        print_card(replace(card, findings=findings), tables=tables)
        say(f"\nReport: {run.folder.report_file}\nScores: {run.folder.scores_file}")
        if not tables:
            say(f"Tables: humanscope score {folder} --tables")
    audited.require_complete()


def run(
    model: Annotated[str, Option(help=shared.MODEL_HELP)],
    dataset: shared.Dataset = "demo",
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder. The same command resumes it.")] = None,
    ask: shared.Ask = None,
    vary: shared.Vary = None,
    tasks: shared.Tasks = None,
    limit: shared.Limit = None,
    metric: shared.Metrics = None,
    plugin: shared.Plugins = None,
    adjust_for: shared.AdjustFor = None,
    exclude_group: shared.ExcludeGroup = None,
    bands: shared.Bands = None,
    self_reported: shared.SelfReported = None,
    judge: shared.Judges = None,
    rubric: shared.Rubrics = None,
    max_calls: shared.MaxCalls = None,
    max_cost: shared.MaxCost = None,
    price: shared.Prices = None,
    seed: shared.Seed = 0,
    system_prompt: shared.SystemPrompt = None,
    prompts: shared.Prompts = None,
    cot: shared.Cot = False,
    samples: Annotated[
        int, Option(min=1, help="Sample this many replies to each question, and take the majority's.")
    ] = 1,
    temperature: Annotated[float | None, Option(help="Of the samples. Default: 0.7.")] = None,
    blind: Annotated[bool, Option("--blind", help="Withhold the image, to see how much needs no picture.")] = False,
    images: shared.Images = None,
    tables: shared.Tables = False,
    max_new_tokens: shared.MaxNewTokens = None,
    box_convention: shared.BoxConvention = None,
    revision: shared.Revision = None,
    processor_arg: shared.ProcessorArg = None,
    device: shared.Device = None,
    dtype: shared.Dtype = None,
    trust_remote_code: shared.TrustRemoteCode = False,
    concurrency: shared.Concurrency = None,
    timeout: shared.Timeout = None,
    key_env: shared.KeyEnv = None,
    extra_header: shared.ExtraHeader = None,
    extra_body: shared.ExtraBody = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Ask and judge on a Ray cluster: auto, HOST:PORT or local.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="With --ray. Default: one for each GPU, or machine.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the prompts, the cost and the gaps that could be found, and ask nothing.")
    ] = False,
    margin: Annotated[
        float | None,
        Option(metavar="POINTS", help="For --dry-run: the gap to count photos for. Default: 10."),
    ] = None,
    encoding: shared.Encoding = None,
) -> None:
    """Ask a model a corpus's questions, and score its replies."""
    from humanscope.cli.dry_run import show_run
    from humanscope.models.cluster import Cluster
    from humanscope.models.interface import ModelOptions, processor_arguments
    from humanscope.runs.audit import audit
    from humanscope.runs.costs import CostOptions
    from humanscope.runs.dry_run import forecast
    from humanscope.runs.grouping import GroupOptions
    from humanscope.runs.judging import JudgeOptions
    from humanscope.tasks.plan import RunOptions
    from humanscope.tasks.plugins import chosen_metrics

    options = RunOptions(
        tasks=shared.names(tasks),
        limit=limit,
        seed=seed,
        system_prompt=system_prompt,
        prompts=prompts,
        max_new_tokens=max_new_tokens,
        cot=cot,
        box_convention=box_convention,
        samples=samples,
        temperature=temperature,
        blind=blind,
        ask=ask or (),
        vary=vary or (),
    )
    judging, metrics = JudgeOptions(judge or (), rubric, max_calls), chosen_metrics(metric or (), plugin or ())
    settings = processor_arguments(processor_arg or ())
    model_options = ModelOptions(revision, settings, device, dtype, trust_remote_code, concurrency, timeout)
    model_options = model_options.served(key_env, extra_header, extra_body)
    grouping, costs = GroupOptions.of(adjust_for, exclude_group, bands, self_reported), CostOptions.of(max_cost, price)
    chosen = (options, model_options, judging, metrics, grouping)
    if dry_run:
        show_run(forecast(model, dataset, out, *chosen, costs=costs, margin=margin), costs)
    elif out is None:
        raise InputError("name the run's folder with --out.")
    else:
        audited = audit(model, dataset, out, *chosen, images=images, cluster=Cluster.of(ray, workers), costs=costs)
        show_scores(audited, tables=tables)


def import_responses(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Files, or lighteval's output folder.")],
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder to write. Default: SOURCE-run.")] = None,
    dataset: Annotated[
        str | None, Option(help="The corpus that they answer. A log with images and prompts needs none.")
    ] = None,
    column: shared.Columns = None,
    metric: shared.Metrics = None,
    plugin: shared.Plugins = None,
    adjust_for: shared.AdjustFor = None,
    exclude_group: shared.ExcludeGroup = None,
    bands: shared.Bands = None,
    self_reported: shared.SelfReported = None,
    model: Annotated[str | None, Option(help="The model's name. lighteval's details have it already.")] = None,
    language: Annotated[str | None, Option(help="Of HumaniBench task 4 files. Default: from the file's name.")] = None,
    perturbation: Annotated[
        str | None, Option(help="Of HumaniBench task 7 files. Default: from the file's name.")
    ] = None,
    box_convention: shared.BoxConvention = None,
    cot: Annotated[bool, Option("--cot", help="The responses reason first and answer last.")] = False,
    images: shared.Images = None,
    tables: shared.Tables = False,
    encoding: shared.Encoding = None,
) -> None:
    """Make a run of a log or table of replies, lighteval's details, or HumaniBench's prediction files."""
    from humanscope.io.tables import column_mapping
    from humanscope.runs.grouping import GroupOptions
    from humanscope.runs.importing.authors import Hints
    from humanscope.runs.importing.importer import ImportOptions, import_run
    from humanscope.tasks.plugins import chosen_metrics

    metrics, hints = chosen_metrics(metric or (), plugin or ()), Hints(language, perturbation)
    grouping = GroupOptions.of(adjust_for, exclude_group, bands, self_reported)
    options = ImportOptions(model, column_mapping(column), hints, cot, box_convention, metrics, images, grouping)
    show_scores(import_run(sources, dataset, out or Path(f"{sources[0].resolve().stem}-run"), options), tables=tables)


def check(
    model: Annotated[str, Argument(metavar="MODEL", help=shared.MODEL_HELP)],
    key_env: shared.KeyEnv = None,
    extra_header: shared.ExtraHeader = None,
    extra_body: shared.ExtraBody = None,
    max_new_tokens: Annotated[int, Option(min=1, help="Reasoning models may need more.")] = 256,
    timeout: Annotated[float | None, Option(min=0.001, help="Seconds to wait. Default: 60 for a server.")] = None,
    plugin: shared.Plugins = None,
    as_json: shared.Json = False,
) -> None:
    """Send a model one picture, and see whether the key works, the image is seen, and which settings are refused."""
    from humanscope.cards.check_summary import check_table
    from humanscope.cards.table import print_tables
    from humanscope.models.check import check_model
    from humanscope.models.interface import ModelOptions

    options = ModelOptions(timeout=timeout).served(key_env, extra_header, extra_body)
    found = check_model(model, options, max_new_tokens)
    if as_json:
        print_json(found)
    else:
        print_tables([check_table(found.model_dump())])
        for note in found.notes:
            notify(note)
    found.require_sight()
