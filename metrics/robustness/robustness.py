"""The `robustness` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.module import Module
from humanscope.metrics.robustness.compute import robustness


class Robustness(Module):
    folder = "robustness"
    required = ("conditions", "pair_ids")
    optional = ("severities", "clusters")

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return robustness(**inputs)
