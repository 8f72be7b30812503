"""Reads a reply the way that its item's task does."""

from dataclasses import dataclass

from humanscope.core.items import Item
from humanscope.core.replies import Reply
from humanscope.tasks.definition import Asked, Reading
from humanscope.tasks.registry import form_of, variant_of


@dataclass(frozen=True, slots=True)
class Outcome:
    """An item and what became of it. Without a reply it is missing."""

    item: Item
    reading: Reading | None = None
    truncated: bool = False


def read_reply(item: Item, reply: Reply | None, *, cot: bool, box_convention: str) -> Outcome:
    if reply is None:
        return Outcome(item)
    form, variant = form_of(item), variant_of(item, cot=cot)
    if reply.blocked:
        nothing = form.read(Asked(item, Reply(item.id, ""), variant, box_convention))
        return Outcome(item, Reading(nothing.scores, None, True, False, False, nothing.long_reference, nothing.overlap))
    return Outcome(item, form.read(Asked(item, reply, variant, box_convention)), reply.truncated)
