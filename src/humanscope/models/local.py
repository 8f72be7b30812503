"""A transformers image-text-to-text model on this machine."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import torch
from PIL import Image

from humanscope.core.errors import InputError, brief
from humanscope.core.images import decode
from humanscope.core.manifest import ModelInfo
from humanscope.core.replies import Batch, Failure, Reply, Request
from humanscope.core.watching import Notify
from humanscope.models import shared_prefix
from humanscope.models.chat import Chat
from humanscope.models.checkpoint import Checkpoint, choose_device, choose_dtype
from humanscope.models.choices import choice_reply, choice_tokens, shares_of
from humanscope.models.interface import ModelOptions, Results
from humanscope.models.text import TextModel

_PER_TOKEN = ("input_ids", "attention_mask", "token_type_ids")


class Local:
    def __init__(self, checkpoint: Checkpoint, info: ModelInfo) -> None:
        self._checkpoint, self._info = checkpoint, info

    @cached_property
    def chat(self) -> Chat:
        return Chat(self._checkpoint.processor(self._info.processor_args))

    @cached_property
    def model(self) -> Any:
        return self._checkpoint.weights(self._info.device, self._info.dtype)

    def describe(self) -> ModelInfo:
        return self._info

    def answer(self, batches: Iterable[Batch], notify: Notify) -> Results:
        chat = self.chat
        if obstacle := shared_prefix.obstacle(self.model):
            notify(f"Using plain generation, which encodes the image for every question: {obstacle}.")
        for batch in batches:
            waiting = {request.id for request in batch.requests}
            try:
                image = None if batch.image is None else decode(batch.image)
                for reply in self.plain(image, batch) if obstacle else self._shared(chat, image, batch, notify):
                    waiting.remove(reply.id)
                    yield reply
            except (InputError, torch.OutOfMemoryError) as error:
                yield from (Failure(request_id, brief(error)) for request_id in waiting)

    def plain(self, image: Image.Image | None, batch: Batch) -> Iterator[Reply]:
        """One `generate()` call for each request."""
        for request in batch.requests:
            inputs = self._inputs(image, request, batch)
            length = inputs["input_ids"].shape[1]
            if found := self._choices(request):
                with torch.inference_mode():
                    logits = self.model(**_continued(inputs, found[0])).logits[0, -1]
                yield choice_reply(request, shares_of(logits, found[1]), length)
                continue
            with torch.inference_mode():
                output = self.model.generate(**inputs, max_new_tokens=request.max_new_tokens)[0].tolist()
            tokens = output[1 if self.model.config.is_encoder_decoder else length :]
            yield self._reply(request, tokens, length, inputs)

    def _shared(self, chat: Chat, image: Image.Image | None, batch: Batch, notify: Notify) -> Iterator[Reply]:
        requests = batch.requests
        inputs = self._inputs(image, requests[0], batch)
        if image is None:
            prompts: Any = [chat.inputs(None, r.prompt, batch.system_prompt)["input_ids"][0].tolist() for r in requests]
        else:
            prompts = chat.tokens_like(
                inputs["input_ids"][0].tolist(), [r.prompt for r in requests], batch.system_prompt
            )
        if prompts is None:
            notify("Using plain generation: this model's chat template does not put the image before the question.")
            yield from self.plain(image, batch)
            return
        pixels = {name: value for name, value in inputs.items() if name not in _PER_TOKEN}
        choices = [found for request in requests if (found := self._choices(request))]
        if len(choices) == len(requests):
            opened = [prompt + opening for prompt, (opening, _) in zip(prompts, choices, strict=True)]
            for row, logits in shared_prefix.next_logits(self.model, pixels, opened):
                yield choice_reply(requests[row], shares_of(logits, choices[row][1]), len(prompts[row]))
            return
        limits = [request.max_new_tokens for request in requests]
        for row, tokens in shared_prefix.decode(self.model, pixels, prompts, limits, self._stops):
            yield self._reply(requests[row], tokens, len(prompts[row]), inputs)

    def _choices(self, request: Request) -> tuple[list[int], list[int]] | None:
        if not request.choices or self.model.config.is_encoder_decoder:
            return None
        return choice_tokens(self.chat.tokenizer, self.chat.opening(request.cue), request.choices)

    def _inputs(self, image: Image.Image | None, request: Request, batch: Batch) -> Any:
        try:
            inputs = self.chat.inputs(image, request.prompt, batch.system_prompt)
        except (ValueError, TypeError) as error:
            raise InputError(f"the model's processor cannot prepare this image: {brief(error)}") from error
        return inputs.to(self.model.device) if image is None else inputs.to(self.model.device, dtype=self.model.dtype)

    def _reply(self, request: Request, tokens: list[int], prompt_tokens: int, inputs: Any) -> Reply:
        truncated = len(tokens) >= request.max_new_tokens and tokens[-1] not in self._stops
        size = None
        if (grid := inputs.get("image_grid_thw")) is not None:
            patch = self.chat.processor.image_processor.patch_size
            size = (int(grid[0, 2]) * patch, int(grid[0, 1]) * patch)
        return Reply(request.id, self.chat.decode(tokens), truncated, False, size, prompt_tokens, len(tokens))

    @cached_property
    def _stops(self) -> frozenset[int]:
        stops = self.model.generation_config.eos_token_id
        return frozenset(stops if isinstance(stops, list) else [stops])


def _continued(inputs: Any, tokens: list[int]) -> dict[str, Any]:
    """The inputs with more text after them."""
    ids = inputs["input_ids"]
    more = {"input_ids": ids.new_tensor([tokens]), "attention_mask": ids.new_ones(1, len(tokens))}
    per_token = {name for name, value in inputs.items() if getattr(value, "shape", None) == ids.shape}
    return dict(inputs) | {
        name: torch.cat([inputs[name], more.get(name, ids.new_zeros(1, len(tokens)))], 1) for name in per_token
    }


def open_model(name: str, options: ModelOptions) -> Local | TextModel:
    device = choose_device(options.device)
    dtype = choose_dtype(options.dtype, device)
    checkpoint = Checkpoint.find(name, options.revision, trust_remote_code=options.trust_remote_code)
    info = ModelInfo(
        name=name,
        backend="transformers",
        revision=checkpoint.revision,
        architecture=checkpoint.architecture,
        dtype=dtype,
        device=device,
        processor_args=dict(options.processor_args),
    )
    return Local(checkpoint, info) if checkpoint.sees_images else TextModel(checkpoint, info)
