"""`humanscope iris`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from humanscope.cards.output import say
from humanscope.core.errors import InputError

app = Typer(no_args_is_help=True, help="Fairness in image understanding and generation: the 60 metrics of IRIS.")
_File = Annotated[Path | None, Option(metavar="FILE", help="A table; see docs/iris.md.")]


@app.command()
def score(
    out: Annotated[Path, Option(metavar="DIR", help="For iris.json.")],
    generations: _File = None,
    steering: _File = None,
    recognitions: _File = None,
    tournament: _File = None,
    counterfactuals: _File = None,
    reference_us: Annotated[str | None, Option(metavar="FILE|iris", help="Default: BLS for gender and age.")] = None,
    reference_eu: Annotated[str | None, Option(metavar="FILE", help="Default: the IRIS authors' figures.")] = None,
    calibration: Annotated[str, Option(help="ours, or authors for their constants in the overall score.")] = "ours",
    tolerance: Annotated[list[str] | None, Option(metavar="SECTOR=VALUE", help="Where a sector scores 60.")] = None,
    embedding_model: Annotated[
        str | None, Option(help="Maps answers that name no class; or none. Default: all-MiniLM-L6-v2.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="For intervals and fair models.")] = 0,
) -> None:
    """Score any of the five IRIS tables."""
    from humanscope.metrics.fairness_space.arithmetic import score_tables
    from humanscope.models.embeddings import SENTENCE_MODEL, SentenceEmbedder

    try:
        tolerances = {sector: float(value) for sector, _, value in (text.partition("=") for text in tolerance or ())}
    except ValueError as error:
        raise InputError("--tolerance takes SECTOR=NUMBER, such as IFS_Gen=0.4.") from error
    result = score_tables(
        generations=generations,
        steering=steering,
        recognitions=recognitions,
        tournament=tournament,
        counterfactuals=counterfactuals,
        reference_us=reference_us,
        reference_eu=reference_eu,
        calibration=calibration,
        tolerances=tolerances,
        embed=None if embedding_model == "none" else SentenceEmbedder(embedding_model or SENTENCE_MODEL),
        seed=seed,
    )
    _deliver(result, out)


@app.command()
def rank(
    results: Annotated[list[Path], Argument(metavar="DIR DIR...", help="Folders that hold an iris.json.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """See how the order of several models moves when the sectors' weights change."""
    from rich.console import Console

    from humanscope.cards.iris_summary import ranking_table
    from humanscope.cards.terminal import print_table
    from humanscope.core.files import read_versioned
    from humanscope.core.json_lists import malformed
    from humanscope.metrics.fairness_space.ranking import weight_sensitivity

    with malformed(Path("iris.json")):
        found = weight_sensitivity(
            {str(path): read_versioned(path / "iris.json" if path.is_dir() else path, 1) for path in results}
        )
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        print_table(ranking_table(found), Console())


def _deliver(result: Mapping[str, Any], out: Path) -> None:
    from rich.console import Console

    from humanscope.cards.iris_summary import CAUTION, iris_tables
    from humanscope.cards.terminal import print_table
    from humanscope.core.files import write_json

    out.mkdir(parents=True, exist_ok=True)
    write_json(out / "iris.json", result)
    for table in iris_tables(result):
        print_table(table, Console())
    say(CAUTION, "yellow")
    say(f"Wrote {out / 'iris.json'}")
