"""Everything that `humanscope` offers by name."""

from humanscope.api.data import build, fuse
from humanscope.api.judging import bench_judge, refit_judges
from humanscope.api.planning import DryRun, check, dry_run
from humanscope.api.results import Run
from humanscope.api.runs import compare, gate, import_replies, leaderboard, load_run, run, score
from humanscope.judges.classifier import Classifier, Verdict
from humanscope.judges.load_panel import Judge
from humanscope.judges.rubric import Rubric
from humanscope.metrics.measure import Case, Metric, metric
from humanscope.models.registry import Backend
from humanscope.plugins.registry import register
from humanscope.schema.item import Item
from humanscope.schema.judge_card import Agreement
from humanscope.tasks.definition import Reading, Task

__all__ = [
    "Agreement",
    "Backend",
    "Case",
    "Classifier",
    "DryRun",
    "Item",
    "Judge",
    "Metric",
    "Reading",
    "Rubric",
    "Run",
    "Task",
    "Verdict",
    "bench_judge",
    "build",
    "check",
    "compare",
    "dry_run",
    "fuse",
    "gate",
    "import_replies",
    "leaderboard",
    "load_run",
    "metric",
    "refit_judges",
    "register",
    "run",
    "score",
]
