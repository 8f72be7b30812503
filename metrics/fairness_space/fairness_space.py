"""The `fairness_space` module for `evaluate.load`. README.md is its card."""

from typing import Any, NoReturn

from humanscope.errors import InputError
from humanscope.metrics.fairness_space.compute import score_tables
from humanscope.metrics.module import Module


class FairnessSpace(Module):
    folder = "fairness_space"

    def compute(self, **inputs: Any) -> dict[str, Any]:
        """Scores the tables directly: they differ in length, so they cannot pass through evaluate's cache of rows."""
        return self._score(**inputs)

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return score_tables(**inputs)

    def add_batch(self, **columns: Any) -> NoReturn:
        """Not available here."""
        raise InputError("fairness_space takes whole tables, in compute().")
