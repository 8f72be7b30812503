"""The `open_answer` module for `evaluate.load`. README.md is its card."""

from typing import Any

from humanscope.metrics.module import Module
from humanscope.metrics.open_answer.compute import open_answer


class OpenAnswer(Module):
    folder = "open_answer"

    def _score(self, **inputs: Any) -> dict[str, Any]:
        return open_answer(**inputs)
