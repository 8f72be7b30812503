"""What a user adds to a run after it was made, and all later scoring keeps."""

from collections.abc import Sequence
from pathlib import Path

from humanscope.cards.output import notify
from humanscope.core.errors import InputError
from humanscope.fusion.saved import Combiner
from humanscope.metrics.parsing.box_conventions import Convention
from humanscope.runs.groups import read_groups
from humanscope.runs.judging import check_combiner
from humanscope.runs.opened import OpenRun
from humanscope.runs.rating import read_ratings


def choose_reading(run: OpenRun, *, groups: Path | None, box_convention: str | None) -> None:
    if box_convention:
        Convention.named(box_convention)
        run.choose(box_convention=box_convention)
    if groups:
        images = {item.image_id for item in run.items}
        labels = read_groups(groups, images)
        matched, unused = sum(bool(labels.get(image)) for image in images), len(labels.keys() - images)
        notify(f"{groups} labels {matched} of this run's {len(images)} images; {unused} of its ids are not in the run.")
        run.choose(groups=labels)


def choose_checks(run: OpenRun, *, ratings: Sequence[Path], combiners: Sequence[Path]) -> None:
    """New ratings replace the earlier ones of the same rubric and rater."""
    panel = run.scoring.panel
    if combiners:
        read = [Combiner.read(path / "combiner.json" if path.is_dir() else path) for path in combiners]
        run.choose(combiners=run.scoring.combiners | {check_combiner(combiner, panel): combiner for combiner in read})
    if ratings:
        if panel is None:
            raise InputError("ratings are compared with a judge's scores. Give --judge too.")
        new = read_ratings(ratings, run, panel.rubrics)
        replaced = {(rating.rubric, rating.rater) for rating in new}
        run.choose(ratings=[*(old for old in run.scoring.ratings if (old.rubric, old.rater) not in replaced), *new])
