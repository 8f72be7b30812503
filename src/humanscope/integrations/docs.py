"""Items as lighteval's documents. A document names its item and holds no image, so that none is kept in memory."""

import json
from dataclasses import asdict, replace
from typing import Any

from lighteval.models.model_output import ModelResponse
from lighteval.tasks.requests import Doc

from humanscope.core.items import Item
from humanscope.core.replies import Reply
from humanscope.integrations.details import KEY, MANIFEST, REPLY
from humanscope.integrations.session import current


def make_doc(row: dict[str, Any], task_name: str) -> Doc:
    item = current().items[row["id"]]
    choices = list(item.options or item.answers) or [json.dumps(item.boxes)]
    doc = Doc(
        "", choices, item.answer_index or 0, specific={KEY: item.id, REPLY: "", MANIFEST: ""}, task_name=task_name
    )
    fill_prompt(doc)
    return doc


def fill_prompt(doc: Doc) -> None:
    request = current().plan.prompter.request(item_of(doc))
    doc.query, doc.generation_size = request.prompt, request.max_new_tokens


def is_ours(doc: Doc) -> bool:
    return KEY in (doc.specific or {})


def item_of(doc: Doc) -> Item:
    return current().items[doc.specific[KEY]]


def respond(doc: Doc, reply: Reply | None) -> ModelResponse:
    """A failed call has no text at all. What lighteval's response has no field for goes into the document."""
    if reply is None:
        return ModelResponse(input=doc.query, text=[])
    doc.specific[REPLY] = json.dumps(asdict(replace(reply, response="")))
    return ModelResponse(input=doc.query, text=[reply.response.encode("utf-8", "replace").decode()])
