"""`humanscope run`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from humanscope.cli.output import notify, progress_bar
from humanscope.cli.score import score
from humanscope.core.errors import IncompleteError, InputError


def run(
    model: Annotated[str, Option(help="A Hub id, a local folder, openai:NAME or openai:NAME@BASE_URL.")],
    dataset: Annotated[str, Option(help="demo, humanibench, a corpus folder or a Hub id.")] = "demo",
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder. The same command resumes it.")] = None,
    tasks: Annotated[str | None, Option(metavar="A,B", help="Default: all in the corpus.")] = None,
    limit: Annotated[int | None, Option(min=1, help="A balanced sample of up to this many items.")] = None,
    seed: Annotated[int, Option(min=0, help="For the sample and the permutation tests.")] = 0,
    system_prompt: Annotated[str | None, Option(help="Sent before every question.")] = None,
    prompts: Annotated[Path | None, Option(metavar="FILE", help="Your own task prompts, as YAML or JSON.")] = None,
    cot: Annotated[bool, Option("--cot", help="Ask every question step by step.")] = False,
    max_new_tokens: Annotated[int | None, Option(min=1, help="Default: 128 to 512, by task.")] = None,
    box_convention: Annotated[str | None, Option(help="How the model writes boxes. Default: its family's.")] = None,
    revision: Annotated[str | None, Option(help="Local: the model's revision on the Hub.")] = None,
    processor_arg: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Local: a processor setting.")] = None,
    device: Annotated[str | None, Option(help="Local: cpu, cuda, cuda:N or mps. Default: the best here.")] = None,
    dtype: Annotated[str | None, Option(help="Local: float32, bfloat16 or float16. Default: by device.")] = None,
    trust_remote_code: Annotated[bool, Option("--trust-remote-code", help="Local: run the model's own code.")] = False,
    concurrency: Annotated[int | None, Option(min=1, help="Served: requests in flight. Default: 8.")] = None,
    timeout: Annotated[
        float | None, Option(min=0.001, help="Served: seconds to wait for a reply. Default: 300.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the prompts and the counts, and ask nothing.")] = False,
) -> None:
    """Ask a model a corpus's questions, and score its replies."""
    from humanscope.cli.dry_run import describe_if_possible, show_plan
    from humanscope.dataset_scripts.locate import open_corpus
    from humanscope.models.interface import ModelOptions
    from humanscope.models.registry import open_model
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.plan import Wishes, make_plan
    from humanscope.runs.runner import Watcher, collect
    from humanscope.tasks.registry import chosen_tasks

    names = [name.strip() for name in tasks.split(",")] if tasks is not None else None
    wishes = Wishes(names, limit, seed, system_prompt, prompts, max_new_tokens, cot, box_convention)
    settings = dict(map(_key_and_value, processor_arg or ()))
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


def _key_and_value(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise InputError(f"--processor-arg takes KEY=VALUE, not {text!r}.")
    try:
        spelled = {"true": "true", "false": "false", "none": "null"}.get(value.strip().lower(), value)
        return key.strip(), json.loads(spelled, parse_constant=str)
    except ValueError:
        return key.strip(), value
