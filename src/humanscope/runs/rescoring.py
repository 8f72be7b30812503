"""Scores a run again with what a user adds to it. All later scoring keeps those choices."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from humanscope.analysis.measuring import check_metric_names
from humanscope.dataset_scripts.locate import CorpusSource
from humanscope.errors import InputError, resumable
from humanscope.fusion.combiners import OVERALL
from humanscope.fusion.saved import Combiner
from humanscope.io.table_formats import TableSource
from humanscope.judges.judgments import SIGNAL
from humanscope.judges.panel import Panel
from humanscope.metrics.measure import Metric
from humanscope.metrics.parsing.boxes import Convention
from humanscope.models.budget import CostLimitError
from humanscope.progress import notify
from humanscope.runs.audit import AuditResult
from humanscope.runs.costs import CostOptions, Spending
from humanscope.runs.folder import RunFolder
from humanscope.runs.grouping import GroupOptions, read_groups
from humanscope.runs.judging import JudgeOptions, judge_run
from humanscope.runs.opened import OpenRun
from humanscope.runs.probing import take_over_probes
from humanscope.runs.ratings import add_ratings
from humanscope.runs.reporting import write_results
from humanscope.schema.labels import LabelReader


def check_combiner(combiner: Combiner, panel: Panel | None) -> str:
    """Gives the name of the rubric that it serves."""
    if panel is None:
        raise InputError("a combiner needs judgments: give --judge with the panel that it was fitted on.")
    rubric = next((rubric for rubric in panel.rubrics if rubric.hash == combiner.rubric_hash), None)
    if rubric is None:
        raise InputError(
            f"the combiner was fitted on another rubric ({combiner.rubric or 'unnamed'}, hash {combiner.rubric_hash})."
        )
    asked = {
        (judge.name, judge.hash, dimension) for judge in panel.judges for dimension, _ in panel.questions(judge, rubric)
    }
    for judge, dimension in combiner.columns:
        # A judge gives its signals with its overall score.
        if (judge, combiner.judges.get(judge), OVERALL if dimension.startswith(SIGNAL) else dimension) not in asked:
            raise InputError(
                f"the combiner was fitted on another panel: it needs {dimension!r} from that panel's {judge}."
            )
    return rubric.name


@dataclass(frozen=True)
class Additions:
    groups: TableSource | None = None
    box_convention: str | None = None
    metrics: Sequence[Metric] = ()
    ratings: Sequence[TableSource] = ()
    combiners: Sequence[Path] = ()
    images: bool | None = None
    grouping: GroupOptions = field(default_factory=GroupOptions)


def rescore(
    path: Path,
    additions: Additions,
    judging: JudgeOptions,
    dataset: CorpusSource | None,
    costs: CostOptions | None = None,
) -> AuditResult:
    run, failures = OpenRun(RunFolder(path)), Counter[str]()
    judges = judging.open(run.items)
    panel = judges[0] if judges else run.scoring.panel
    check_metric_names(additions.metrics, run.items, panel.rubrics if panel else (), run.plugin_values)
    spending, stopped = Spending(costs or CostOptions(), None, judges), None
    with run.folder.locked(), resumable(f"The work so far is in {path}"), spending.reported():
        if dataset:
            run.corpus(dataset)
        _choose_reading(run, additions)
        run.measure_plugins(additions.metrics)
        try:
            if judges:
                failures = judge_run(run, *spending.metered_judges(judges), max_calls=judging.max_calls)
        except CostLimitError as error:
            stopped = error.with_traceback(None)
        take_over_probes(run)
        _choose_checks(run, additions)
        return AuditResult(write_results(run), failures, stopped)


def _choose_reading(run: OpenRun, additions: Additions) -> None:
    if additions.images is not None:
        run.choose(images=additions.images)
    if additions.box_convention:
        Convention.named(additions.box_convention)
        run.choose(box_convention=additions.box_convention)
    if table := additions.groups:
        images, reader = {item.image_id for item in run.items}, LabelReader()
        labels = read_groups(
            table, run.items, reader, (grouping := additions.grouping.over(run.scoring.grouping)).adjust_for
        )
        grouping.check(run.items, labels)
        matched, unused = sum(bool(labels.get(image)) for image in images), len(labels.keys() - images)
        notify(f"{table} labels {matched} of this run's {len(images)} images; {unused} of its ids are not in the run.")
        for note in reader.notes():
            notify(f"Note: {note}")
        run.choose(groups=labels, spellings=reader.spellings)
    run.choose_grouping(additions.grouping)


def _choose_checks(run: OpenRun, additions: Additions) -> None:
    panel = run.scoring.panel
    if additions.combiners:
        read = [Combiner.read(path / "combiner.json" if path.is_dir() else path) for path in additions.combiners]
        run.choose(combiners=run.scoring.combiners | {check_combiner(combiner, panel): combiner for combiner in read})
    if additions.ratings:
        if panel is None:
            raise InputError("ratings are compared with a judge's scores. Give --judge too.")
        run.choose(ratings=add_ratings(additions.ratings, run, panel.rubrics, notify))
