"""The `treatment` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.module import Module
from humanscope.metrics.treatment.compute import treatment


class Treatment(Module):
    folder = "treatment"
    optional = ("languages", "groups", "clusters", "questions")

    def add_batch(self, *, predictions: Any = None, references: Any = None, **columns: Any) -> None:
        """Adds rows. References are not needed, and any that are given are passed over."""
        if hasattr(predictions, "__next__"):
            predictions = list(predictions)
        blanks = [None] * len(predictions) if hasattr(predictions, "__len__") else []
        super().add_batch(predictions=predictions, references=blanks, **columns)

    def _score(self, **inputs: Any) -> dict[str, Any]:
        del inputs["references"]
        return treatment(**inputs)
