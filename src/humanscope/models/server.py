"""A model behind an OpenAI-compatible chat endpoint."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import openai

from humanscope.core.errors import IncompleteError, InputError
from humanscope.core.images import media_type
from humanscope.core.manifest import ModelInfo
from humanscope.core.replies import Batch, Failure, Reply, Request
from humanscope.models.concurrent import as_completed
from humanscope.models.endpoint import Endpoint
from humanscope.models.interface import ModelOptions, Notify, Results

CONCURRENCY = 8
TIMEOUT = 300.0
_OUTAGE_REQUESTS, _OUTAGE_IMAGES = 8, 3
_TOP_LOGPROBS = 10
_FILTERED = ("content_filter", "content_policy_violation")
_UNKNOWN_MODEL = re.compile(
    r"model.{0,80}(not found|does not exist|not exist)|(unknown|invalid) model|is pinned to", re.I
)


@dataclass(frozen=True)
class _Call:
    request: Request
    image_number: int
    image_url: str | None
    system_prompt: str | None


class Server:
    def __init__(self, endpoint: Endpoint, name: str, options: ModelOptions) -> None:
        self._endpoint, self._name, self._options = endpoint, name, options
        self._limit_name = "max_tokens"
        self._unsupported: set[str] = set()
        self._failing: list[int] = []
        """The image of each call that has failed since the last success."""
        self._reached = False

    def describe(self) -> ModelInfo:
        return ModelInfo(name=f"openai:{self._name}", backend="openai", base_url=self._endpoint.base_url)

    def answer(self, batches: Iterable[Batch], notify: Notify) -> Results:
        with self._endpoint.client(self._options.timeout or TIMEOUT) as client:
            calls = _calls(batches)
            # The first call goes alone: a wrong address, name or key then costs one request.
            yield from (self._ask(client, call, notify) for call in islice(calls, 1))
            width = self._options.concurrency or CONCURRENCY
            yield from as_completed(lambda call: self._ask(client, call, notify), calls, width)

    def _ask(self, client: openai.OpenAI, call: _Call, notify: Notify) -> Reply | Failure:
        where, body = self._endpoint.base_url, self._body(call)
        try:
            raw = client.post("/chat/completions", cast_to=str, body=body)
        except openai.APIConnectionError as error:
            reason = self._endpoint.scrubbed(error.__cause__ or error)
            if not self._reached and re.search("refused|resolution|not known|unreachable|certificate", reason, re.I):
                raise IncompleteError(f"cannot reach {where}: {reason}. Is the server running?") from error
            return self._failed(call, f"no answer from the server: {reason}")
        except openai.APIStatusError as error:
            self._reached = True
            if error.code in _FILTERED:
                return Reply(call.request.id, "", blocked=True)
            if error.status_code in (400, 403, 422) and self._adapt(body, error.message, notify):
                return self._ask(client, call, notify)
            return self._refused(call, error)
        self._reached = True
        try:
            reply = _reply(call.request, json.loads(raw))
        except (ValueError, LookupError, TypeError, AttributeError):
            return self._failed(call, f"not a chat completion: {self._endpoint.scrubbed(raw or 'an empty body')}")
        self._failing = []
        return reply

    def _body(self, call: _Call) -> dict[str, Any]:
        parts = [
            {"type": "image_url", "image_url": {"url": call.image_url}},
            {"type": "text", "text": call.request.prompt},
        ]
        content = parts if call.image_url else call.request.prompt
        system = [{"role": "system", "content": call.system_prompt}] if call.system_prompt else []
        messages = [*system, {"role": "user", "content": content}]
        limit = {self._limit_name: call.request.max_new_tokens}
        wanted: dict[str, Any] = {"temperature": call.request.temperature or 0}
        if call.request.choices:
            wanted |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        settings = {name: value for name, value in wanted.items() if name not in self._unsupported}
        return {"model": self._endpoint.model, "messages": messages, **limit, **settings}

    def _adapt(self, sent: dict[str, Any], complaint: str, notify: Notify) -> bool:
        """Reasoning models rename the token limit and fix their temperature. Many servers give no probabilities."""
        if "max_tokens" in sent and "max_completion_tokens" in complaint and "support" in complaint:
            self._limit_name = "max_completion_tokens"
            return True
        if "temperature" in sent and "temperature" in complaint and "support" in complaint:
            self._unsupported.add("temperature")
            notify("This model does not accept temperature 0, so its replies are sampled and will vary between runs.")
            return True
        if "logprobs" in sent and "logprob" in complaint.lower():
            self._unsupported |= {"logprobs", "top_logprobs"}
            return True
        return False

    def _refused(self, call: _Call, error: openai.APIStatusError) -> Failure:
        where, status, said = self._endpoint.base_url, error.status_code, self._endpoint.scrubbed(error.message)
        if status in (401, 403):
            raise InputError(f"{where} refused the key in {self._endpoint.key_variable}: {said}") from error
        if status in (404, 405) or (status == 400 and _UNKNOWN_MODEL.search(said)):
            raise InputError(
                f"{where} does not serve {self._endpoint.model!r}. Check the name, and that the address ends as the "
                f"server's documentation says, usually in /v1. It answered: {said}"
            ) from error
        if status in (400, 413, 415, 422):
            return Failure(call.request.id, f"the server rejected the request: {said}")
        return self._failed(call, f"the server answered {status}: {said}")

    def _failed(self, call: _Call, reason: str) -> Failure:
        """One image may upset a server. Failures on several in a row are an outage."""
        failing = self._failing = [*self._failing, call.image_number]
        if len(failing) >= _OUTAGE_REQUESTS and len(set(failing)) >= _OUTAGE_IMAGES:
            raise IncompleteError(f"{len(failing)} requests in a row failed at {self._endpoint.base_url}: {reason}")
        return Failure(call.request.id, reason)


def open_model(name: str, options: ModelOptions) -> Server:
    return Server(Endpoint.parse(name), name, options)


def _calls(batches: Iterable[Batch]) -> Iterator[_Call]:
    """An image's requests go out together, so that the server's prefix cache can serve them."""
    for number, batch in enumerate(batches):
        url = f"data:{media_type(batch.image)};base64,{base64.b64encode(batch.image).decode()}" if batch.image else None
        yield from (_Call(request, number, url, batch.system_prompt) for request in batch.requests)


def _reply(request: Request, completion: dict[str, Any]) -> Reply:
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message, ending = choice.get("message") or {}, str(choice.get("finish_reason"))
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    blocked = ending.startswith("content_filter") or bool(message.get("refusal"))
    if ending in ("error", "abort") or not (isinstance(content, str) or blocked or ending == "length"):
        raise ValueError("no content")
    tokens = [
        count if isinstance(count := usage.get(f"{kind}_tokens"), int) else None for kind in ("prompt", "completion")
    ]
    text, shares = str(content or message.get("refusal") or ""), _probabilities(choice, request.choices)
    return Reply(request.id, text, ending == "length", blocked, None, tokens[0], tokens[1], shares)


def _probabilities(choice: dict[str, Any], wanted: tuple[str, ...]) -> tuple[float, ...] | None:
    """Only where the reply holds exactly one number, so that there is no doubt which token was the choice."""
    tokens = [
        token for token in (choice.get("logprobs") or {}).get("content") or () if re.search(r"\d", token["token"])
    ]
    if len(tokens) != 1 or tokens[0]["token"].strip() not in wanted or not tokens[0].get("top_logprobs"):
        return None
    top = tokens[0]["top_logprobs"]
    return tuple(sum(math.exp(min(t["logprob"], 0)) for t in top if t["token"].strip() == name) for name in wanted)
