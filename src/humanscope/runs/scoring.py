"""Scores a run from its own files, without the model, the judges or the corpus."""

from collections.abc import Sequence
from pathlib import Path

from humanscope.cards.output import notify
from humanscope.cards.report import report_page
from humanscope.core.errors import InputError
from humanscope.core.files import write_atomically
from humanscope.core.scores import Judged, Scores
from humanscope.fusion.saved import Combiner
from humanscope.judges.verdicts import missing_calls
from humanscope.metrics.parsing.box_conventions import Convention
from humanscope.runs.groups import read_groups
from humanscope.runs.human_checks import human_checks, write_fusion_tables
from humanscope.runs.judging import check_combiner, rulings
from humanscope.runs.opened import OpenRun
from humanscope.runs.rating import read_ratings
from humanscope.tasks.judged import EMPATHY_PARTS, with_judged
from humanscope.tasks.reading import EMPATHY_OVERALL
from humanscope.tasks.scoring.aggregate import aggregate


def score_run(run: OpenRun) -> Scores:
    """Writes scores.json and report.html, and for each rubric that people rated, the tables that `fuse` reads."""
    found, judging, checks = rulings(run), {}, []
    for ruling in found:
        rubric, own = ruling.docket.rubric, human_checks(run, ruling)
        compared = any(check.metric.endswith("_spearman") and check.value is not None for check in own)
        judging[rubric.score_name] = ruling.judged.model_copy(update={"validated": compared})
        checks += [check.model_copy(update={"judged": judging[rubric.score_name]}) for check in own]
        if own:
            write_fusion_tables(run, ruling, run.folder.path / "fusion" / rubric.name)
    if EMPATHY_PARTS.keys() <= judging.keys() and (together := Judged.of(judging[name] for name in EMPATHY_PARTS)):
        judging[EMPATHY_OVERALL] = together
    by_metric = {ruling.docket.rubric.score_name: ruling.scores for ruling in found}
    outcomes = [with_judged(outcome, by_metric) for outcome in run.outcomes]
    scores = aggregate(outcomes, box_convention=run.box_convention, seed=run.manifest.settings.seed, judging=judging)
    missing = sum(missing_calls(ruling.table) for ruling in found)
    scores = scores.model_copy(update={"human_checks": checks, "n_judgments_missing": missing})
    scores.write(run.folder.scores_file)
    write_atomically(run.folder.report_file, [report_page(run.manifest, scores).encode("utf-8", "replace")])
    return scores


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
