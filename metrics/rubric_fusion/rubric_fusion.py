"""The `rubric_fusion` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.module import Module
from humanscope.metrics.rubric_fusion.compute import rubric_fusion


class RubricFusion(Module):
    folder = "rubric_fusion"
    optional = ("clusters", "ratings")
    settings = ("columns", "families", "combiner", "seed")

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return rubric_fusion(**inputs)
