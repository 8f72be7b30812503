"""A whole audit: ask, measure, judge, score and report. The command line and the Python API both call this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from humanscope.analysis.measuring import check_metric_names
from humanscope.dataset_scripts.locate import CorpusSource, open_corpus
from humanscope.errors import IncompleteError, causes, resumable
from humanscope.metrics.measure import Metric
from humanscope.models.budget import CostLimitError
from humanscope.models.cluster import Cluster, Distributed
from humanscope.models.function import FunctionModel
from humanscope.models.interface import Model, ModelOptions, ModelSource
from humanscope.models.registry import open_model
from humanscope.progress import notify, progress_bar
from humanscope.runs.costs import CostOptions, Spending
from humanscope.runs.folder import RunFolder
from humanscope.runs.grouping import GroupOptions
from humanscope.runs.judging import JudgeOptions, judge_run
from humanscope.runs.opened import OpenRun
from humanscope.runs.reporting import write_results
from humanscope.runs.runner import collect
from humanscope.runs.scoring import ScoredRun
from humanscope.schema.manifest import IMPORTED
from humanscope.tasks.plan import Plan, RunOptions, kin_warning, make_plan
from humanscope.tasks.questions import questions


@dataclass(frozen=True)
class AuditResult:
    scored: ScoredRun
    judge_failures: Counter[str] = field(default_factory=Counter)
    stopped: IncompleteError | None = None
    """Why the model or the judges were not asked everything."""

    def require_complete(self) -> None:
        summary, run = self.scored.summary, self.scored.run
        if self.stopped:
            with resumable(f"The work so far is in {run.folder.path}"):
                raise self.stopped
        if summary.n_missing and run.manifest.model.backend != IMPORTED:
            raise IncompleteError(
                f"{summary.n_missing} of {summary.n_items} items have no response."
                f"{causes(Counter(run.folder.failures().values()))} "
                "Repeat the `humanscope run` command to ask for those only."
            )
        if summary.n_judgments_missing:
            raise IncompleteError(
                f"{summary.n_judgments_missing} judgments are missing.{causes(self.judge_failures)} "
                "Repeat the command with --judge to ask for those only."
            )
        if summary.n_values_missing:
            raise IncompleteError(
                f"{summary.n_values_missing} values of your metrics are missing."
                f"{causes(run.plugin_values.failure_counts)} "
                "The replies are kept: give `humanscope score` the --metric or --plugin to measure them again."
            )


def audit(
    model: ModelSource,
    dataset: CorpusSource,
    out: Path,
    options: RunOptions,
    model_options: ModelOptions,
    judging: JudgeOptions,
    metrics: Sequence[Metric],
    grouping: GroupOptions,
    *,
    images: bool | None,
    cluster: Cluster | None,
    costs: CostOptions,
) -> AuditResult:
    corpus = open_corpus(dataset, notify, options.tasks)
    # A mistyped task is reported before a model is looked up.
    questions(corpus.items, options.tasks, options.ask)
    opened = Distributed(model, model_options, cluster) if cluster else open_model(model, model_options)
    plan, folder, stopped = make_plan(corpus, opened.describe(), options), RunFolder(out), None
    grouping.check(plan.offered, folder.scoring().groups)
    judges = judging.open(plan.items, cluster)
    check_metric_names(metrics, plan.items, judges[0].rubrics if judges else ())
    spending = Spending(costs, plan.manifest.model, judges)
    _announce(plan, opened, options)
    with folder.locked(), resumable(f"The work so far is in {out}"), spending.reported():
        try:
            with progress_bar("Asking") as bar:
                collect(plan, opened, folder, bar, images=images, spending=spending)
        except IncompleteError as error:
            if not folder.replies():
                raise
            stopped = error.with_traceback(None)
        # Scoring and the judges need the memory.
        del opened, plan
        run, failures = OpenRun(folder, corpus), Counter[str]()
        if grouping.model_fields_set:
            run.choose(grouping=grouping.over(run.scoring.grouping))
        run.measure_plugins(metrics)
        try:
            if judges and not stopped:
                failures = judge_run(run, *spending.metered_judges(judges), max_calls=judging.max_calls)
        except CostLimitError as error:
            stopped = error.with_traceback(None)
        finally:
            # The scores that need no judge are there even if judging stops.
            scored = write_results(run)
    return AuditResult(scored, failures, stopped)


def _announce(plan: Plan, model: Model, options: RunOptions) -> None:
    """Says where the run will differ from what its options might suggest."""
    if warning := kin_warning(plan.corpus, plan.manifest.model):
        notify(warning)
    if options.limit and options.limit != len(plan.items) < len(plan.offered):
        notify(f"The sample has {len(plan.items)} items, not {options.limit}, because pairs stay whole.")
    for name in ("max_new_tokens", "temperature") if isinstance(model, FunctionModel) else ():
        if getattr(options, name) and name not in getattr(model, "parameters", ()):
            notify(f"{plan.manifest.model.name} has no {name} argument, so that option has no effect.")
