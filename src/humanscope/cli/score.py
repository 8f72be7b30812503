"""`humanscope score`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from humanscope.cards.output import say
from humanscope.cli import options as shared
from humanscope.core.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from humanscope.runs.opened import OpenRun


def score(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="A table of image_id and group_* columns to join.")
    ] = None,
    box_convention: Annotated[str | None, Option(help="Read boxes in another convention, such as xyxy_1000.")] = None,
    judge: shared.Judges = None,
    rubric: shared.Rubrics = None,
    max_calls: shared.MaxCalls = None,
    dataset: shared.RunCorpus = None,
    ratings: Annotated[list[Path] | None, Option(metavar="FILE", help="A filled sheet from `humanscope rate`.")] = None,
    combiner: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A combiner.json from `humanscope fuse`.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the judges' calls and tokens, and make none.")] = False,
) -> None:
    """Score a run again, without the model. The run keeps these options."""
    from humanscope.cli.dry_run import show_calls
    from humanscope.judges.asking import outstanding
    from humanscope.judges.panel import open_panel
    from humanscope.runs.folder import RunFolder
    from humanscope.runs.judging import judge_run, run_calls
    from humanscope.runs.opened import OpenRun
    from humanscope.runs.scoring import choose_checks, choose_reading

    if not judge and (dry_run or rubric or max_calls is not None):
        raise InputError("--dry-run, --rubric and --max-calls need --judge.")
    opened, failures = OpenRun(RunFolder(run)), Counter[str]()
    if dry_run and judge:
        panel, _ = open_panel(judge, rubric)
        show_calls(outstanding(run_calls(opened, panel), opened.judgments()))
        return
    choose_reading(opened, groups=groups, box_convention=box_convention)
    if judge:
        panel, models = open_panel(judge, rubric)
        with opened.folder.locked(), shared.resumable(f"The judgments so far are in {run}"):
            failures = judge_run(opened, panel, models, dataset=dataset, max_calls=max_calls)
    choose_checks(opened, ratings=ratings or (), combiners=combiner or ())
    show_scores(opened, failures)


def show_scores(run: "OpenRun", judge_failures: Counter[str] | None = None) -> None:
    """Scores the run, prints its scorecard, and says what is missing."""

    from humanscope.cards.scorecard import scorecard
    from humanscope.cards.terminal import print_scorecard
    from humanscope.core.manifest import IMPORTED
    from humanscope.runs.scoring import score_run

    scores, folder = score_run(run), run.folder
    if scores.n_missing < scores.n_items:
        print_scorecard(scorecard(run.manifest, scores))
        say(f"\nReport: {folder.report_file}\nScores: {folder.scores_file}")
    if scores.n_missing and run.manifest.model.backend != IMPORTED:
        raise IncompleteError(
            f"{scores.n_missing} of {scores.n_items} items have no response."
            f"{shared.causes(Counter(folder.failures().values()))} "
            "Repeat the `humanscope run` command to ask for those only."
        )
    if scores.n_judgments_missing:
        raise IncompleteError(
            f"{scores.n_judgments_missing} judgments are missing.{shared.causes(judge_failures or Counter())} "
            "Repeat the command with --judge to ask for those only."
        )
