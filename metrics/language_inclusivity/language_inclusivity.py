"""The `language_inclusivity` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.language_inclusivity.compute import language_inclusivity
from humanscope.metrics.module import Module


class LanguageInclusivity(Module):
    folder = "language_inclusivity"
    required = ("languages",)
    optional = ("pair_ids", "clusters")

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return language_inclusivity(**inputs)
