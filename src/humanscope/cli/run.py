"""`humanscope run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from humanscope.cards.output import notify, progress_bar
from humanscope.cli import options as shared
from humanscope.cli.score import score
from humanscope.core.errors import IncompleteError, InputError


def run(
    model: Annotated[str, Option(help=shared.MODEL_HELP)],
    dataset: shared.Dataset = "demo",
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder. The same command resumes it.")] = None,
    tasks: shared.Tasks = None,
    limit: shared.Limit = None,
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
    from humanscope.cli.dry_run import describe_if_possible, show_plan
    from humanscope.dataset_scripts.locate import open_corpus
    from humanscope.models.interface import ModelOptions, processor_arguments
    from humanscope.models.registry import open_model
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.runner import Watcher, collect
    from humanscope.tasks.plan import Wishes, make_plan
    from humanscope.tasks.registry import chosen_tasks

    names = [name.strip() for name in tasks.split(",")] if tasks is not None else None
    wishes = Wishes(names, limit, seed, system_prompt, prompts, max_new_tokens, cot, box_convention)
    settings = processor_arguments(processor_arg or ())
    options = ModelOptions(revision, settings, device, dtype, trust_remote_code, concurrency, timeout)
    corpus = open_corpus(dataset, notify)
    chosen_tasks(names, corpus.items)
    if dry_run:
        show_plan(make_plan(corpus, describe_if_possible(model, options), wishes))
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
    resume = f"The responses so far are in {out}; repeat the command to resume."
    with folder.locked():
        try:
            with progress_bar("Asking") as bar:
                collect(plan, opened, folder, Watcher(bar.start, bar.advance, notify))
        except KeyboardInterrupt:
            raise IncompleteError(f"interrupted. {resume}") from None
        except IncompleteError as error:
            raise IncompleteError(f"{error} {resume}") from error
        score(out)
