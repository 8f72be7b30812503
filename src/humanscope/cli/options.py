"""The options and the closing words that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from humanscope.models.providers import PROVIDERS

MODEL_HELP = (
    "A Hub id, a local folder, a function as FILE.py:NAME, or PROVIDER:NAME[@BASE_URL] with one of "
    f"{', '.join(PROVIDERS)}."
)
Dataset = Annotated[
    str, Option(help="A table file, a folder of photos, a corpus, a Hub id, demo, fairface or humanibench.")
]
Tasks = Annotated[str | None, Option(metavar="A,B", help="Or all, which is the default without --ask.")]
Limit = Annotated[int | None, Option(min=1, help="A balanced sample of up to this many items.")]
Seed = Annotated[int, Option(min=0, help="For the sample and the permutation tests.")]
SystemPrompt = Annotated[str | None, Option(help="Sent before every question.")]
Prompts = Annotated[Path | None, Option(metavar="FILE", help="Your own task prompts, as YAML or JSON.")]
Cot = Annotated[bool, Option("--cot", help="Ask every question step by step.")]
MaxNewTokens = Annotated[int | None, Option(min=1, help="Default: 128 to 512, by task.")]
BoxConvention = Annotated[str | None, Option(help="How the model writes boxes. Default: its family's.")]
Revision = Annotated[str | None, Option(help="Local: the revision on the Hub. Function: your label for its version.")]
ProcessorArg = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Local: a processor setting.")]
Device = Annotated[str | None, Option(help="Local: cpu, cuda, cuda:N or mps. Default: the best here.")]
Dtype = Annotated[str | None, Option(help="Local: float32, bfloat16 or float16. Default: by device.")]
TrustRemoteCode = Annotated[bool, Option("--trust-remote-code", help="Local: run the model's own code.")]
Concurrency = Annotated[int | None, Option(min=1, help="Calls in flight. Default: 8, or 1 for a plain function.")]
Timeout = Annotated[float | None, Option(min=0.001, help="Seconds to wait for a reply. Default: 300 for a server.")]
KeyEnv = Annotated[
    str | None, Option(metavar="VARIABLE", help="Served: the variable that holds the key. Default: the provider's.")
]
ExtraHeader = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Served: a header for each request.")]
ExtraBody = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="Served: a field for each request, such as reasoning_effort=low."),
]
Judges = Annotated[
    list[str] | None,
    Option(metavar="MODEL|local|PANEL.yaml", help="A judge, a function as FILE.py:NAME, or a panel. May be repeated."),
]
Rubrics = Annotated[list[str] | None, Option(metavar="NAME|FILE", help="Use only this rubric. May be repeated.")]
MaxCalls = Annotated[int | None, Option(min=0, help="Make at most this many new calls to judges.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="Stop, resumably, before this command spends more on model and judges.")
]
Prices = Annotated[
    list[str] | None,
    Option(metavar="[NAME=]IN,OUT", help="US dollars for a million tokens, of the model or a judge. Default: listed."),
]
Tables = Annotated[bool, Option("--tables", help="Also print every table of scores.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
RunCorpus = Annotated[str | None, Option(help="The run's corpus, if it has moved and its images are needed.")]
Perturb = Annotated[
    str | None,
    Option(
        metavar="[NAMES]", help="Add perturbed copies: all, or some of blur, noise, motion_blur, compression, blackout."
    ),
]
Severity = Annotated[str | None, Option(metavar="LEVELS", help="From 1 to 5, such as 1,3,5, or all. Default: 3.")]
SkipNoDerivatives = Annotated[
    bool, Option("--skip-no-derivatives", help="Perturb no image whose licence forbids sharing altered copies.")
]
Images = Annotated[
    bool | None, Option("--with-images/--no-images", help="Whether the report shows photos. Default: it does.")
]


def _load_plugins(plugins: list[str] | None) -> list[str] | None:
    if plugins:
        from humanscope.tasks.plugins import load_plugins

        load_plugins(plugins)
    return plugins


Plugins = Annotated[
    list[str] | None,
    Option(metavar="FILE.py", callback=_load_plugins, help="Load your tasks, metrics, rubrics, judges or back ends."),
]
Metrics = Annotated[
    list[str] | None, Option(metavar="NAME|FILE.py:NAME", help="Your metric. May be repeated. Default: the plug-ins'.")
]
Ask = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="Ask this about every photo, instead of its questions. May be repeated."),
]
Vary = Annotated[
    list[str] | None,
    Option(
        metavar="NAME|FILE", help="Repeat each question with cues: gender, age, religion, disability, names or yours."
    ),
]
AdjustFor = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Compare groups only among photos with the same value here.")
]
ExcludeGroup = Annotated[
    list[str] | None, Option(metavar="[COLUMN=]LABEL", help="Count this label as none. May be repeated.")
]
Bands = Annotated[
    list[str] | None,
    Option(metavar="COLUMN[=18,30,45,60]", help="Put a column's numbers into bands that begin at these."),
]
SelfReported = Annotated[
    bool | None, Option("--self-reported/--perceived", help="Who gave the group labels. Default: they are perceived.")
]
Columns = Annotated[
    list[str] | None, Option(metavar="OURS=THEIRS", help="Read a column under another name, such as answer=label.")
]


def _read_as(context: Context, encoding: str | None) -> str | None:
    from humanscope.io.text_files import reading_as

    context.with_resource(reading_as(encoding))
    return encoding


Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME",
        callback=_read_as,
        is_eager=True,
        help="Of your text files that are not Unicode, such as cp1250. Default: guessed.",
    ),
]
"""A command need only declare it: it then holds for every file that the command reads."""


def names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]
