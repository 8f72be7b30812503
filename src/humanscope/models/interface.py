"""What every back end takes and offers."""

from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from humanscope.core.manifest import ModelInfo
from humanscope.core.replies import Batch, Failure, Reply

Notify = Callable[[str], None]
Results = Generator[Reply | Failure, None, None]


@dataclass(frozen=True)
class ModelOptions:
    revision: str | None = None
    processor_args: Mapping[str, Any] = field(default_factory=dict)
    device: str | None = None
    dtype: str | None = None
    trust_remote_code: bool = False
    concurrency: int | None = None
    timeout: float | None = None


class Model(Protocol):
    def describe(self) -> ModelInfo:
        """Identifies the model without loading its weights or calling it."""

    def answer(self, batches: Iterable[Batch], notify: Notify) -> Results:
        """One result for each request, as soon as it is known and in any order."""
