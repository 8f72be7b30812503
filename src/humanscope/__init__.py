"""Audit vision-language models on seven human-centric principles."""

from importlib.metadata import version
from pathlib import Path

from humanscope.core.errors import InputError, unknown_name

__all__ = ["InputError", "__version__", "metric_path"]
__version__ = version("humanscope")


def metric_path(name: str) -> str:
    """The folder of one of our metric modules, for `evaluate.load`."""
    root = Path(__file__).parent / "metrics"
    names = sorted(folder.name for folder in root.iterdir() if (folder / f"{folder.name}.py").is_file())
    if name not in names:
        raise InputError(unknown_name("metric", name, names))
    return str(root / name)
