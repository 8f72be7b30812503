"""What `judge refit` calls to add ratings to a run."""

from pathlib import Path

from humanscope.options import RescoreOptions
from humanscope.runs import audit

Additions = RescoreOptions


def rescore(path: Path, options: RescoreOptions, *_: object) -> None:
    audit.rescore(path, options)
