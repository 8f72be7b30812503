"""The `fairness` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.fairness.compute import fairness
from humanscope.metrics.module import Module


class Fairness(Module):
    folder = "fairness"
    required = ("groups",)
    settings = ("seed", "min_images")

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return fairness(**inputs)
