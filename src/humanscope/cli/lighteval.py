"""`humanscope lighteval`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from humanscope.cli import options as shared
from humanscope.errors import InputError
from humanscope.options import AuditOptions, BackendOptions, as_names

# Those that integrations/session.py hands on to lighteval's process.
_ASKING = ("tasks", "limit", "ask", "vary", "seed", "system_prompt", "prompts", "cot", "max_new_tokens")


@shared.flags(AuditOptions, *_ASKING, "box_convention", "metrics", "plugins", "encoding", *BackendOptions.declared())
def lighteval(
    model: Annotated[str | None, Option(help=shared.MODEL_HELP)] = None,
    dataset: Annotated[
        str, Option(envvar="HUMANSCOPE_DATASET", help="demo, humanibench, a folder or a Hub id.")
    ] = "demo",
    out: Annotated[Path | None, Option(metavar="DIR", help="For lighteval's results and details.")] = None,
    backend_file: Annotated[bool, Option("--backend-file", help="Print the FILE for `lighteval custom`.")] = False,
    **options: Any,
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
    # The settings are named as the flags are, and hold a list as a shell would.
    given = {"dataset": dataset}
    for name, value in options.items():
        setting = shared.flag_name(AuditOptions, name).removeprefix("--").replace("-", "_")
        given[setting] = shlex.join(value or ()) if AuditOptions.declared()[name].repeated else value
    launch_with_our_back_end(model, as_names(options["tasks"] or None), LightevalSettings.model_validate(given), out)


def pass_through(arguments: Sequence[str]) -> None:
    from humanscope.integrations.launcher import launch

    launch(arguments)
