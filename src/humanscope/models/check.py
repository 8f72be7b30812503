"""Sends a model one picture, to learn before a run whether its key works, it sees images and it takes our settings."""

import re
import time
from dataclasses import replace
from typing import Literal

from humanscope.errors import IncompleteError, InputError, brief
from humanscope.models.interface import ModelOptions, ModelSource
from humanscope.models.providers import provider_of
from humanscope.models.registry import open_model
from humanscope.models.server import SETTINGS, TEST_NUMBER, TEST_PROMPT, Server, plain_picture
from humanscope.schema.reply import Batch, Failure, Reply, Request
from humanscope.storage.records import Record

_TIMEOUT = 60.0
_SEEN = re.compile(rf"{TEST_NUMBER}|purple|violet", re.I)
Support = Literal["accepted", "refused", "ignored", "left out"]


class Check(Record):
    model: str
    server: str | None = None
    key_variable: str | None = None
    """The variable whose key the server took. None where none was sent."""
    sees_image: bool | None
    """None where the reply was filtered, or cut off before it could show that."""
    settings: dict[str, Support] = {}
    reply: str
    truncated: bool
    blocked: bool
    seconds: float
    notes: list[str]

    def require_sight(self) -> None:
        if self.sees_image:
            return
        if self.blocked:
            raise InputError("the provider filtered a plain picture of a number. Check its content filter's settings.")
        if self.truncated:
            raise InputError("the reply was cut off before it showed the image to be seen. Raise --max-new-tokens.")
        raise InputError(
            f"the picture shows {TEST_NUMBER} on purple, but the reply was {brief(repr(self.reply), 80)}. Check that "
            "this is a vision model, and that its server passes images on."
        )


def check_model(source: ModelSource, options: ModelOptions, max_new_tokens: int) -> Check:
    """An error that would stop a run stops this too, with the same message."""
    if isinstance(source, str) and provider_of(source):
        options = replace(options, timeout=options.timeout or _TIMEOUT)
    model, request, notes = open_model(source, options), Request("check", TEST_PROMPT, max_new_tokens), list[str]()
    started, facts = time.monotonic(), {}
    if isinstance(model, Server):
        # With a seed and choices, it has every setting that a run, its samples or a judge would send.
        batch = Batch(plain_picture(), [replace(request, seed=0, choices=("0", "1"))])
        (reply,), endpoint = model.answer([batch], notes.append, retry=False), model.endpoint
        facts = {"server": endpoint.base_url, "key_variable": endpoint.key_variable, "settings": _settings(model)}
    else:
        (reply,) = model.answer([Batch(plain_picture(), [request])], notes.append)
    if isinstance(reply, Failure):
        raise IncompleteError(f"the test picture got no reply: {reply.reason.rstrip('.')}.")
    return Check.model_validate(
        {
            "model": model.describe().public_name,
            "sees_image": _sees(reply),
            "reply": reply.response,
            "truncated": reply.truncated,
            "blocked": reply.blocked,
            "seconds": round(time.monotonic() - started, 2),
            "notes": [note for note in notes if all(note != setting.note for setting in SETTINGS)],
            **facts,
        }
    )


def _sees(reply: Reply) -> bool | None:
    if _SEEN.search(reply.response):
        return True
    return None if reply.blocked or reply.truncated else False


def _settings(server: Server) -> dict[str, Support]:
    found: dict[str, Support] = {s.name: "refused" if s.name in server.refused else "accepted" for s in SETTINGS}
    if found["logprobs"] == "accepted" and not server.gives_logprobs:
        found["logprobs"] = "ignored"
    for name, value in server.options.extra_body.items():
        found[name] = "left out" if value is None else found.get(name, "accepted")
    return found
