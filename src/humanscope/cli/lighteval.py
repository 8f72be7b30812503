"""`humanscope lighteval`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from humanscope.cli import options as shared
from humanscope.errors import InputError


def lighteval(
    context: Context,
    model: Annotated[str | None, Option(help=shared.MODEL_HELP)] = None,
    dataset: Annotated[
        str, Option(envvar="HUMANSCOPE_DATASET", help="demo, humanibench, a folder or a Hub id.")
    ] = "demo",
    out: Annotated[Path | None, Option(metavar="DIR", help="For lighteval's results and details.")] = None,
    tasks: shared.Tasks = None,
    limit: shared.Limit = None,
    ask: shared.Ask = None,
    vary: shared.Vary = None,
    metric: shared.Metrics = None,
    plugin: shared.Plugins = None,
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
    key_env: shared.KeyEnv = None,
    extra_header: shared.ExtraHeader = None,
    extra_body: shared.ExtraBody = None,
    backend_file: Annotated[bool, Option("--backend-file", help="Print the FILE for `lighteval custom`.")] = False,
    encoding: shared.Encoding = None,
) -> None:
    """Run our tasks in lighteval, with our back end. A task may be TASK:SPLIT.

    `humanscope lighteval COMMAND ARGS...` runs any of lighteval's own commands instead.
    """
    from humanscope.integrations.launcher import BACKEND_FILE, launch_with_our_back_end
    from humanscope.integrations.session import LightevalSettings

    if backend_file:
        print(BACKEND_FILE)
        return
    if not model or not out:
        raise InputError("give --model and --out, or one of lighteval's own commands.")
    lists = {"processor_arg": processor_arg, "ask": ask, "vary": vary, "metric": metric, "plugin": plugin}
    lists |= {"extra_header": extra_header, "extra_body": extra_body}
    settings = LightevalSettings.model_validate(context.params | {k: shlex.join(v or ()) for k, v in lists.items()})
    launch_with_our_back_end(model, tasks.split(",") if tasks else None, settings, out)


def pass_through(arguments: Sequence[str]) -> None:
    from humanscope.integrations.launcher import launch

    launch(arguments)
