"""Audit vision-language models on seven human-centric principles.

The names in `__all__` here, in `humanscope.metrics` and in `humanscope.metrics.fairness_space` are public. All else is
private.
"""

from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from humanscope.errors import HumanscopeError, IncompleteError, InputError, unknown_name

if TYPE_CHECKING:
    from humanscope.api import (
        Agreement,
        Backend,
        Case,
        Classifier,
        DryRun,
        Item,
        Judge,
        Metric,
        Reading,
        Rubric,
        Run,
        Task,
        Undefined,
        Verdict,
        bench_judge,
        build,
        check,
        compare,
        dry_run,
        fuse,
        gate,
        import_replies,
        leaderboard,
        load_run,
        metric,
        refit_judges,
        register,
        run,
        score,
    )

__all__ = [
    "Agreement",
    "Backend",
    "Case",
    "Classifier",
    "DryRun",
    "HumanscopeError",
    "IncompleteError",
    "InputError",
    "Item",
    "Judge",
    "Metric",
    "Reading",
    "Rubric",
    "Run",
    "Task",
    "Undefined",
    "Verdict",
    "__version__",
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
    "metric_path",
    "refit_judges",
    "register",
    "run",
    "score",
]
__version__ = version("humanscope")


def metric_path(name: str) -> str:
    """The folder of one of our metric modules, for `evaluate.load`.

    Args:
        name: The module's name, such as `"fairness"`.
    """
    root = Path(__file__).parent / "metrics"
    names = sorted(folder.name for folder in root.iterdir() if (folder / f"{folder.name}.py").is_file())
    if name not in names:
        raise InputError(unknown_name("metric", name, names))
    return str(root / name)


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("humanscope.api"), name)


def __dir__() -> list[str]:
    return __all__
