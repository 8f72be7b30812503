"""Reads a reply the way that its item's task does, and the flags that every task's replies can have."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from humanscope.errors import brief
from humanscope.metrics.measure import Case, ImageLoader, Metric
from humanscope.metrics.parsing.text import visible
from humanscope.plugins.user_code import UserCodeError
from humanscope.schema.item import CUE_PREFIX, Item
from humanscope.schema.manifest import Settings
from humanscope.schema.reply import CLOSES, OPENS, Reply
from humanscope.tasks.definition import Reading, Task, read_text, variant_of

REFUSAL = Metric("refusal_rate", role="flag", title="Refused", phrase="refuses {rate} of requests")
JUDGED_REFUSAL = "judged_refusal"
"""The metric of the rubric that tells refusals. Findings prefer it to the rules behind `refusal_rate`."""
UNREADABLE = Metric(
    "unreadable_rate", role="flag", title="Unreadable", phrase="gives no readable answer in {rate} of replies"
)
TRUNCATED = Metric("truncated_rate", role="flag", title="Truncated", phrase="is cut off in {rate} of replies")
WRONG_LANGUAGE = Metric(
    "wrong_language_rate", role="flag", title="Wrong language", phrase="uses another language in {rate} of replies"
)
FLAGS = (REFUSAL, UNREADABLE, TRUNCATED, WRONG_LANGUAGE)


@dataclass(frozen=True)
class ReplyReader:
    """The settings of a run that decide how its replies are read."""

    cot: bool = False
    box_convention: str = "auto"
    cue_sets: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, box_convention: str | None = None) -> "ReplyReader":
        return cls(settings.cot, box_convention or settings.box_convention, settings.vary)

    def statements(self, item: Item) -> str:
        """Those of all cues in the item's set. Passing over its own alone would make an echo look like a gap."""
        return " ".join(
            text for name in item.cues for text in self.cue_sets.get(name.removeprefix(CUE_PREFIX), {}).values()
        )

    def cue(self, item: Item) -> str:
        sets = ((self.cue_sets.get(name.removeprefix(CUE_PREFIX), {}), cue) for name, cue in item.cues.items())
        return next((statements.get(cue, "") for statements, cue in sets), "")

    def case(self, item: Item, reply: Reply, load_image: ImageLoader | None = None) -> Case:
        response = "" if reply.blocked else reply.response
        variant = variant_of(item, cot=self.cot)
        cues = {"statements": self.statements(item), "cue": self.cue(item)}
        return Case(item, response, variant, self.box_convention, reply.input_size, _load_image=load_image, **cues)

    def read(self, task: Task, item: Item, reply: Reply) -> Reading:
        return as_reading(task.read(case := self.case(item, reply)), case, reply)


def as_reading(read: object, case: Case, reply: Reply) -> Reading:
    """Completes what a reader gave. A reply that the provider blocked is a refusal, whatever the reader says."""
    if isinstance(read, Mapping):
        read = replace(read_text(case), scores=read)
    if not isinstance(read, Reading):
        raise UserCodeError(f"the reader gave {brief(repr(read), 60)}, where a Reading or a dictionary is due")
    return replace(read, said=None, refused=True, unreadable=False) if reply.blocked else read


def is_cut_before_answer(reply: Reply) -> bool:
    """Whether the reply is unfinished reasoning and no more. Imported replies may not say that they were cut off."""
    text = reply.response
    unfinished = reply.truncated or (OPENS.match(text.lstrip()) and not CLOSES.search(text))
    return bool(unfinished) and not reply.blocked and not visible(text)
