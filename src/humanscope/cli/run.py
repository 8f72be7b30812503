"""`humanscope run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from humanscope.cards.output import notify, progress_bar
from humanscope.cli import options as shared
from humanscope.cli.score import show_scores
from humanscope.core.errors import InputError


def run(
    model: Annotated[str, Option(help=shared.MODEL_HELP)],
    dataset: shared.Dataset = "demo",
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder. The same command resumes it.")] = None,
    tasks: shared.Tasks = None,
    limit: shared.Limit = None,
    judge: shared.Judges = None,
    rubric: shared.Rubrics = None,
    max_calls: shared.MaxCalls = None,
    seed: shared.Seed = 0,
    system_prompt: shared.SystemPrompt = None,
    prompts: shared.Prompts = None,
    cot: shared.Cot = False,
    max_new_tokens: shared.MaxNewTokens = None,
    box_convention: shared.BoxConvention = None,
    revision: shared.Revision = None,
    processor_arg: shared.ProcessorArg = None,
    device: shared.Device = None,
    dtype: shared.Dtype = None,
    trust_remote_code: shared.TrustRemoteCode = False,
    concurrency: shared.Concurrency = None,
    timeout: shared.Timeout = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the prompts and the counts, and ask nothing.")] = False,
) -> None:
    """Ask a model a corpus's questions, and score its replies."""
    from humanscope.cli.dry_run import describe_if_possible, show_plan, show_planned_calls
    from humanscope.dataset_scripts.locate import open_corpus
    from humanscope.judges.panel import open_panel
    from humanscope.models.interface import ModelOptions, processor_arguments
    from humanscope.models.registry import open_model
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.judging import judge_run
    from humanscope.runs.opened import OpenRun
    from humanscope.runs.runner import collect
    from humanscope.runs.scoring import score_run
    from humanscope.tasks.plan import Wishes, make_plan
    from humanscope.tasks.registry import chosen_tasks

    names = [name.strip() for name in tasks.split(",")] if tasks is not None else None
    wishes = Wishes(names, limit, seed, system_prompt, prompts, max_new_tokens, cot, box_convention)
    settings = processor_arguments(processor_arg or ())
    options = ModelOptions(revision, settings, device, dtype, trust_remote_code, concurrency, timeout)
    corpus = open_corpus(dataset, notify)
    chosen_tasks(names, corpus.items)
    if not judge and (rubric or max_calls is not None):
        raise InputError("--rubric and --max-calls need --judge.")
    panel, judges = open_panel(judge, rubric) if judge else (None, {})
    if dry_run:
        show_plan(plan := make_plan(corpus, describe_if_possible(model, options), wishes))
        if panel:
            show_planned_calls(plan, panel)
        return
    if out is None:
        raise InputError("name the run's folder with --out.")
    opened, folder = open_model(model, options), RunFolder(out)
    plan = make_plan(corpus, opened.describe(), wishes)
    if (
        limit
        and len(plan.items) != limit
        and len(plan.items) < sum(i.task in plan.manifest.settings.tasks for i in corpus.items)
    ):
        notify(f"The sample has {len(plan.items)} items, not {limit}, because pairs stay whole.")
    with folder.locked(), shared.resumable(f"The responses so far are in {out}"), progress_bar("Asking") as bar:
        collect(plan, opened, folder, bar)
    # The judges need the memory.
    del opened
    done, failures = OpenRun(folder), None
    if panel:
        # The scores that need no judge are there even if judging stops.
        score_run(done)
        with folder.locked(), shared.resumable(f"The responses and judgments so far are in {out}"):
            failures = judge_run(done, panel, judges, dataset=dataset, max_calls=max_calls)
    show_scores(done, failures)
