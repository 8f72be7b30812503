"""What defines a task, and what reading one of its replies gives."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

from humanscope.core.items import Box, Item
from humanscope.core.replies import Reply
from humanscope.metrics.grounding.overlap import Overlap


@dataclass(frozen=True, slots=True)
class Asked:
    """An item, how it was put, and the reply."""

    item: Item
    reply: Reply
    variant: str
    box_convention: str


@dataclass(frozen=True, slots=True)
class Reading:
    scores: Mapping[str, float] = field(default_factory=dict)
    said: Hashable = None
    """Equal for two replies that are known to give the same answer."""
    refused: bool = False
    unreadable: bool = False
    wrong_language: bool = False
    long_reference: bool = False
    overlap: Overlap | None = None
    answer: str = ""
    """The option or the words that the reply was taken to give."""
    boxes: tuple[Box, ...] = ()


@dataclass(frozen=True)
class Task:
    name: str
    templates: Mapping[str, str]
    """The prompt for each variant."""
    read: Callable[[Asked], Reading]
    headline: str | None
    """The metric that says whether an answer was right. None where only a judge can."""
    other_metrics: tuple[str, ...] = ()
    max_new_tokens: int = 256
