"""`humanscope rate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from humanscope.cards.output import say
from humanscope.cli import options as shared


def rate(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The sheet. Its images go in a folder beside it.")] = Path(
        "ratings.csv"
    ),
    rubric: Annotated[list[str] | None, Option(metavar="NAME|FILE", help="Default: accuracy. May be repeated.")] = None,
    count: Annotated[int, Option("--count", "-n", min=1, help="Responses for each rubric.")] = 100,
    seed: Annotated[int, Option(min=0, help="For the sample.")] = 0,
    dataset: shared.RunCorpus = None,
) -> None:
    """Draw a random sample of a run's responses into a sheet for people to rate, blind to model and judge."""
    from humanscope.judges.rubric import load_rubric
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.opened import OpenRun
    from humanscope.runs.rating import write_rating_sheet

    opened = OpenRun(RunFolder(run))
    own = {known.name: known for known in (opened.scoring.panel.rubrics if opened.scoring.panel else ())}
    rubrics = [own.get(name) or load_rubric(name) for name in dict.fromkeys(rubric or ["accuracy"])]
    rows = write_rating_sheet(opened, rubrics, out, count=count, seed=seed, dataset=dataset)
    say(f"Wrote {rows:,} rows to {out}. Give each rater a copy to fill in from the top, then:")
    say(f"  humanscope score {run} --ratings {out}")
