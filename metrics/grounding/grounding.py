"""The `grounding` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.grounding.compute import grounding
from humanscope.metrics.module import Module


class Grounding(Module):
    folder = "grounding"
    optional = ("confidences", "predicted_labels", "reference_labels", "clusters")

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return grounding(**inputs)
