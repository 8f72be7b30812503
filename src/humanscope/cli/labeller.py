"""`humanscope labeller`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from humanscope.cli import options as shared
from humanscope.errors import InputError, resumable
from humanscope.progress import notify, print_json, progress_bar, say

if TYPE_CHECKING:
    from humanscope.judges.labeller.training import Escalation

app = Typer(no_args_is_help=True, help="Train and test the labeller of perceived gender, age and skin tone.")
_Labels = Annotated[Path, Argument(metavar="LABELS", help="A table of image, and any of gender, age and skin_tone.")]
EscalateTo = Annotated[str | None, Option(metavar="MODEL", help="The large model behind a trained labeller.")]
EscalateAbove = Annotated[float, Option(min=0, max=1, help="Escalate a split vote that is likelier than this to err.")]
LabellerArg = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="A processor setting of the model that labels.")
]


def escalation(model: str | None, above: float, arguments: list[str] | None) -> "Escalation":
    from humanscope.judges.labeller.training import Escalation
    from humanscope.models.interface import processor_arguments

    return Escalation(model, above, processor_arguments(arguments or ()))


@app.command()
def train(
    labels: _Labels,
    out: Annotated[Path, Option(metavar="DIR", help="For labeller.json. The same command resumes.")],
    expert: Annotated[
        list[str] | None, Option(metavar="MODEL", help="An image encoder. Default: DINOv2, ViT and ResNet-50.")
    ] = None,
    escalate_to: EscalateTo = None,
    escalate_above: EscalateAbove = 0.7,
    labeller_arg: LabellerArg = None,
    seed: Annotated[int, Option(min=0, help="For the folds.")] = 0,
    encoding: shared.Encoding = None,
) -> None:
    """Train heads and routers on labelled images, and evaluate them out of fold."""
    from humanscope.cards.judges import PURPOSE, labeller_table
    from humanscope.cards.table import print_tables
    from humanscope.judges.labeller import training
    from humanscope.judges.labeller.labels import read_examples
    from humanscope.storage.files import locked

    examples, work = read_examples(labels), out / "work"
    large = escalation(escalate_to, escalate_above, labeller_arg)
    marker = out / training.FILE if (out / training.FILE).exists() else work
    with locked(marker, "a labeller"), resumable(f"The work so far is in {out}"), progress_bar() as bar:
        work.mkdir(exist_ok=True)
        trained, always = training.train(examples, expert or training.EXPERTS, large, work, bar, seed)
        trained.write(out / training.FILE)
    print_tables(labeller_table(measured) for measured in (*trained.evaluations.values(), always) if measured)
    say(PURPOSE, "yellow")
    say(f"Wrote {out / training.FILE}. The folder {work} holds the faces' embeddings, and can be deleted.")


@app.command()
def evaluate(
    labels: _Labels,
    labeller: Annotated[str, Option(metavar="DIR|MODEL", help="A trained labeller, or a vision-language model.")],
    escalate_to: EscalateTo = None,
    escalate_above: EscalateAbove = 0.7,
    labeller_arg: LabellerArg = None,
    as_json: shared.Json = False,
    encoding: shared.Encoding = None,
) -> None:
    """Measure a labeller's accuracy in each group, on images that it was not trained on."""
    from humanscope.cards.judges import PURPOSE, labeller_table
    from humanscope.cards.table import print_tables
    from humanscope.judges.labeller.labels import evaluate, keep_evaluation, read_examples
    from humanscope.judges.labeller.training import open_labeller
    from humanscope.storage.files import cache_folder, digest, scratch

    examples = read_examples(labels)
    with (
        scratch(cache_folder() / "labellers" / digest([str(labels.resolve()), labeller])[:16]) as work,
        resumable("The answers so far are kept"),
        progress_bar() as bar,
    ):
        opened = open_labeller(labeller, escalation(escalate_to, escalate_above, labeller_arg), work, bar)
        if unseen := opened.unseen(examples):
            measured = evaluate([(opened.labeller, unseen)], f"on {labels.name}")
            keep_evaluation(opened.labeller, measured)
        elif (stored := opened.evaluation) is not None:
            measured = stored
        else:
            raise InputError("it was trained on all of these images. Give others, or train it with this --escalate-to.")
    if len(unseen) < len(examples):
        shown = "are left out" if unseen else "cannot test it, so this is its stored evaluation"
        notify(f"The labeller was trained on {len(examples) - len(unseen):,} of these images. They {shown}.")
    if as_json:
        print_json(measured)
    else:
        print_tables([labeller_table(measured)])
        say(PURPOSE, "yellow")
