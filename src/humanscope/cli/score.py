"""`humanscope score`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from humanscope.cards.output import notify, say
from humanscope.core.errors import IncompleteError


def score(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="A table of image_id and group_* columns to join.")
    ] = None,
    box_convention: Annotated[str | None, Option(help="Read boxes in another convention, such as xyxy_1000.")] = None,
) -> None:
    """Score a run again, without the model. The run keeps these options."""
    from rich.console import Console

    from humanscope.cards.scorecard import scorecard
    from humanscope.cards.terminal import print_scorecard
    from humanscope.core.manifest import IMPORTED
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.scoring import score_run

    folder = RunFolder(run)
    scores = score_run(folder, groups=groups, box_convention=box_convention, notify=notify)
    if scores.n_missing < scores.n_items:
        print_scorecard(scorecard(folder.manifest(), scores), Console())
        say(f"\nReport: {folder.report_file}\nScores: {folder.scores_file}")
    if scores.n_missing and folder.manifest().model.backend != IMPORTED:
        causes = "".join(
            f" {count} failed: {cause}." for cause, count in Counter(folder.failures().values()).most_common(2)
        )
        raise IncompleteError(
            f"{scores.n_missing} of {scores.n_items} items have no response.{causes} "
            "Repeat the `humanscope run` command to ask for those only."
        )
