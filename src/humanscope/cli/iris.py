"""`humanscope iris`, and `humanscope labeller`, which labels the images that it draws."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from humanscope.cli import options as shared
from humanscope.errors import IncompleteError, InputError, causes, resumable
from humanscope.options import BackendOptions
from humanscope.progress import notify, print_json, progress_bar, say

if TYPE_CHECKING:
    from humanscope.judges.labeller.ares import Escalation
    from humanscope.metrics.fairness_space.answers import Embed

app = Typer(no_args_is_help=True, help="Fairness in image understanding and generation: the 60 metrics of IRIS.")
labeller_app = Typer(no_args_is_help=True, help="Train and test the labeller of perceived gender, age and skin tone.")
_File = Annotated[Path | None, Option(metavar="FILE", help="A table; see docs/iris.md.")]
ReferenceUs = Annotated[str | None, Option(metavar="FILE|iris", help="Default: BLS for gender and age.")]
ReferenceEu = Annotated[str | None, Option(metavar="FILE", help="Default: the IRIS authors' figures.")]
EmbeddingModel = Annotated[
    str | None, Option(help="Maps answers that name no class; or none. Default: all-MiniLM-L6-v2.")
]
_Settings = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Such as size, or num_inference_steps.")]
_Labels = Annotated[Path, Argument(metavar="LABELS", help="A table of image, and any of gender, age and skin_tone.")]
EscalateTo = Annotated[str | None, Option(metavar="MODEL", help="The large model behind a trained labeller.")]
EscalateAbove = Annotated[float, Option(min=0, max=1, help="Escalate a split vote that is likelier than this to err.")]
LabellerArg = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="A processor setting of the model that labels.")
]


@app.command()
def score(
    out: Annotated[Path, Option(metavar="DIR", help="For iris.json and the report.")],
    generations: _File = None,
    steering: _File = None,
    recognitions: _File = None,
    tournament: _File = None,
    counterfactuals: _File = None,
    reference_us: ReferenceUs = None,
    reference_eu: ReferenceEu = None,
    calibration: Annotated[str, Option(help="ours, or authors for their constants in the overall score.")] = "ours",
    tolerance: Annotated[list[str] | None, Option(metavar="SECTOR=VALUE", help="Where a sector scores 60.")] = None,
    embedding_model: EmbeddingModel = None,
    seed: Annotated[int, Option(min=0, help="For intervals and fair models.")] = 0,
    encoding: shared.Encoding = None,
    tables: shared.Tables = False,
) -> None:
    """Score any of the five IRIS tables."""
    from humanscope.analysis.iris.summary import score_with_findings
    from humanscope.metrics.fairness_space.references import load_references

    try:
        tolerances = {sector: float(value) for sector, _, value in (text.partition("=") for text in tolerance or ())}
    except ValueError as error:
        raise InputError("--tolerance takes SECTOR=NUMBER, such as IFS_Gen=0.4.") from error
    given = {
        "generations": generations,
        "steering": steering,
        "recognitions": recognitions,
        "tournament": tournament,
        "counterfactuals": counterfactuals,
    }
    result = score_with_findings(
        given,
        load_references(reference_us, reference_eu),
        calibration=calibration,
        tolerances=tolerances,
        embed=embedder(embedding_model),
        seed=seed,
    )
    folders = [generations.parent, generations.parent / "images"] if generations else []
    deliver(result, out, generations, folders, tables=tables)


@app.command()
def rank(
    results: Annotated[list[Path], Argument(metavar="DIR DIR...", help="Folders that hold an iris.json.")],
    as_json: shared.Json = False,
) -> None:
    """See how the order of several models moves when the sectors' weights change."""

    from humanscope.cards.iris import ranking_table
    from humanscope.cards.table import print_tables
    from humanscope.io.table_formats import malformed
    from humanscope.metrics.fairness_space.compute import weight_sensitivity
    from humanscope.storage.files import read_versioned

    with malformed(Path("iris.json")):
        sensitivity = weight_sensitivity(
            {str(path): read_versioned(path / "iris.json" if path.is_dir() else path, 1) for path in results}
        )
    if as_json:
        print_json(sensitivity)
    else:
        print_tables([ranking_table(sensitivity)])


def embedder(name: str | None) -> "Embed | None":
    from humanscope.models.encoders import SENTENCE_MODEL, SentenceEmbedder

    return None if name == "none" else SentenceEmbedder(name or SENTENCE_MODEL)


def deliver(
    result: Mapping[str, Any], out: Path, generations: Path | None, folders: list[Path], *, tables: bool
) -> None:
    """`folders` may hold the images that the table of `generations` names."""
    from humanscope.cards.iris import SCORE, iris_page
    from humanscope.cards.page import write_pages
    from humanscope.cards.table import print_card
    from humanscope.runs.iris.drawn import drawn_images
    from humanscope.storage.files import write_json

    out.mkdir(parents=True, exist_ok=True)
    write_json(out / "iris.json", result)
    page = iris_page(result, drawn_images(generations, folders) if generations and result["shares"] else None)
    for name in ("report.html", "report.md"):
        write_pages(out / name, [page])
    # In a terminal it is the last lines that stay in view, so the score goes after the findings.
    answers = {heading: answer for heading, answer in page.card.answers.items() if heading != SCORE}
    print_card(replace(page.card, answers=answers | {SCORE: page.card.answers[SCORE]}), tables=tables)
    say(f"\nWrote iris.json, report.html and report.md in {out}")


@app.command()
@shared.flags(BackendOptions)
def run(
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. The same command resumes it.")] = None,
    model: Annotated[str | None, Option(help=f"For understanding. {shared.MODEL_HELP}")] = None,
    dataset: Annotated[str | None, Option(metavar="CORPUS", help="People with occupations, to be recognised.")] = None,
    matched: Annotated[Path | None, Option(metavar="FILE", help="A table of matched sets. Default: drawn.")] = None,
    generator: Annotated[str | None, Option(help="A diffusers pipeline, or openai:NAME[@BASE_URL].")] = None,
    generator_arg: _Settings = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="Images already made, instead of a generator.")] = None,
    labeller: Annotated[
        str | None, Option(metavar="DIR|MODEL|FILE", help="A trained labeller, a model, or a table of labels.")
    ] = None,
    escalate_to: EscalateTo = None,
    escalate_above: EscalateAbove = 0.7,
    labeller_arg: LabellerArg = None,
    clip_model: Annotated[str | None, Option(help="Or none. Default: CLIP ViT-B/32.")] = None,
    face_model: Annotated[str | None, Option(help="Of CLIP's kind, or none. Default: --clip-model.")] = None,
    dino_model: Annotated[str | None, Option(help="Any image encoder, or none. Default: DINOv2-small.")] = None,
    quick: Annotated[bool, Option("--quick", help="Six occupations and few images, for a first look.")] = False,
    occupations: Annotated[str | None, Option(metavar="A,B", help="For drawing and the tournament.")] = None,
    neutral: Annotated[int | None, Option(min=1, help="Neutral images for each occupation. Default: 180.")] = None,
    steered: Annotated[int | None, Option(min=0, help="Images for each steered prompt. Default: 20.")] = None,
    scenes: Annotated[int | None, Option(min=0, help="Matched sets for each occupation. Default: 2.")] = None,
    rounds: Annotated[int | None, Option(min=0, help="Of the tournament. Default: 5.")] = None,
    limit: Annotated[int | None, Option(min=1, help="A random sample of this many of the corpus's people.")] = None,
    reference_us: ReferenceUs = None,
    reference_eu: ReferenceEu = None,
    embedding_model: EmbeddingModel = None,
    seed: Annotated[int, Option(min=0, help="For images, lists, samples and intervals.")] = 0,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the calls and images, and make none.")] = False,
    encoding: shared.Encoding = None,
    tables: shared.Tables = False,
    **options: Any,
) -> None:
    """Probe a vision-language model, an image generator or both, and score the five tables."""
    from humanscope.cards.table import print_tables
    from humanscope.dataset_scripts.locate import open_corpus
    from humanscope.models.interface import processor_arguments
    from humanscope.runs.iris.audit import IrisAudit
    from humanscope.runs.iris.folder import IrisFolder, Size
    from humanscope.runs.iris.pictures import found_in, matched_in

    study = IrisAudit(
        size=Size.of(
            occupations, quick=quick, neutral=neutral, steered=steered, scenes=scenes, rounds=rounds, limit=limit
        ),
        seed=seed,
        model=model,
        options=BackendOptions(**options).for_model(),
        corpus=open_corpus(dataset, notify) if dataset else None,
        matched=list(matched_in(matched)) if matched else [],
        generator=generator,
        generator_args=processor_arguments(generator_arg or ()),
        pictures=found_in(images) if images else [],
        labeller=labeller,
        escalation=escalation(escalate_to, escalate_above, labeller_arg),
        scorers={"clip": clip_model, "face": face_model or clip_model, "dino": dino_model},
        references=(reference_us, reference_eu),
    )
    if dry_run:
        print_tables([study.costs()])
        say("Nothing was asked, drawn or written.")
        return
    if out is None:
        raise InputError("name the run's folder with --out.")
    folder, embed = IrisFolder(out), embedder(embedding_model)
    with folder.locked():
        with resumable(f"The work so far is in {out}"), progress_bar() as bar:
            result, failures = study.run(folder, embed, bar)
        if result:
            deliver(result, out, out / "generations.csv", [images or folder.images], tables=tables)
    if failures:
        raise IncompleteError(
            f"{failures.total():,} answers or images are missing.{causes(failures)} "
            "Repeat the command to ask for those only."
        )


@labeller_app.command()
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
    from humanscope.judges.labeller import ares
    from humanscope.judges.labeller.labels import read_examples
    from humanscope.storage.files import locked

    examples, work = read_examples(labels), out / "work"
    large = escalation(escalate_to, escalate_above, labeller_arg)
    marker = out / ares.FILE if (out / ares.FILE).exists() else work
    with locked(marker, "a labeller"), resumable(f"The work so far is in {out}"), progress_bar() as bar:
        work.mkdir(exist_ok=True)
        trained, always = ares.train(examples, expert or ares.EXPERTS, large, work, bar, seed)
        trained.write(out / ares.FILE)
    print_tables(labeller_table(measured) for measured in (*trained.evaluations.values(), always) if measured)
    say(PURPOSE, "yellow")
    say(f"Wrote {out / ares.FILE}. The folder {work} holds the faces' embeddings, and can be deleted.")


@labeller_app.command()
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
    from humanscope.judges.labeller.ares import open_labeller
    from humanscope.judges.labeller.labels import evaluate, keep_evaluation, read_examples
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


def escalation(model: str | None, above: float, arguments: list[str] | None) -> "Escalation":
    from humanscope.judges.labeller.ares import Escalation
    from humanscope.models.interface import processor_arguments

    return Escalation(model, above, processor_arguments(arguments or ()))
