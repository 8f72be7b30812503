"""Reads a reply the way that its item's task does."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from humanscope.core.items import Item
from humanscope.core.replies import Reply
from humanscope.tasks.definition import Asked, Reading
from humanscope.tasks.registry import form_of, variant_of

SKIPPED = -1.0
JUDGED_ACCURACY = "judged_accuracy"
EMPATHY_OVERALL = "empathy_overall"


@dataclass(frozen=True, slots=True)
class Outcome:
    """An item and what became of it. Without a reply it is missing."""

    item: Item
    reading: Reading | None = None
    truncated: bool = False
    judged: Mapping[str, float] = field(default_factory=dict)
    """A fraction for each judged metric that applies. NaN is missing, and SKIPPED a refusal that it leaves out."""


def read_reply(item: Item, reply: Reply | None, *, cot: bool, box_convention: str) -> Outcome:
    if reply is None:
        return Outcome(item)
    form, variant = form_of(item), variant_of(item, cot=cot)
    if reply.blocked:
        nothing = form.read(Asked(item, Reply(item.id, ""), variant, box_convention))
        return Outcome(item, Reading(nothing.scores, None, True, False, False, nothing.long_reference, nothing.overlap))
    return Outcome(item, form.read(Asked(item, reply, variant, box_convention)), reply.truncated)
