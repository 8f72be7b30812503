"""What our tasks leave in lighteval's saved details. Reading them does not need lighteval."""

import json
from collections.abc import Sequence

from pydantic import TypeAdapter

from humanscope.schema.reply import Reply

KEY, REPLY, MANIFEST = "humanscope", "reply", "manifest"
"""Entries of `Doc.specific`: the item's id, its reply without the text, and in one document a task, the manifest."""
_REPLY = TypeAdapter(Reply)


def reply_of(item_id: str, texts: Sequence[str], details: str) -> Reply | None:
    """None for a call that failed."""
    if not len(texts):
        return None
    return _REPLY.validate_python(json.loads(details or "{}") | {"id": item_id, "response": texts[0]})
