"""A transformers language model on this machine, as a judge that sees no image."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import torch
import transformers

from humanscope.core.errors import InputError
from humanscope.core.manifest import ModelInfo
from humanscope.core.replies import Batch, Reply, Request
from humanscope.models.chat import Chat
from humanscope.models.checkpoint import Checkpoint
from humanscope.models.choices import choice_reply, choice_tokens
from humanscope.models.interface import Notify, Results


class TextModel:
    def __init__(self, checkpoint: Checkpoint, info: ModelInfo) -> None:
        self._checkpoint, self._info = checkpoint, info.model_copy(update={"sees_images": False})

    def describe(self) -> ModelInfo:
        return self._info

    @cached_property
    def _loaded(self) -> tuple[Chat, Any]:
        loader = (
            transformers.AutoModelForSeq2SeqLM
            if self._checkpoint.config.is_encoder_decoder
            else transformers.AutoModelForCausalLM
        )
        return Chat(self._checkpoint.tokenizer()), self._checkpoint.weights(self._info.device, self._info.dtype, loader)

    def answer(self, batches: Iterable[Batch], notify: Notify) -> Results:
        for batch in batches:
            if batch.image is not None:
                raise InputError(f"{self._info.name} is not a vision-language model.")
            yield from (self._reply(request, batch.system_prompt) for request in batch.requests)

    @torch.inference_mode()
    def _reply(self, request: Request, system_prompt: str | None) -> Reply:
        chat, model = self._loaded
        prompt = chat.inputs(None, request.prompt, system_prompt)["input_ids"].to(model.device)
        two_parts = model.config.is_encoder_decoder
        # An encoder-decoder such as Flan-T5 was tuned to give the bare answer.
        before = "" if two_parts else chat.opening(request.cue)
        if request.choices and (found := choice_tokens(chat.tokenizer, before, request.choices)):
            begun = torch.tensor([[model.config.decoder_start_token_id, *found[0]] if two_parts else found[0]]).to(
                prompt
            )
            inputs = (
                {"input_ids": prompt, "decoder_input_ids": begun}
                if two_parts
                else {"input_ids": torch.cat([prompt, begun], 1)}
            )
            return choice_reply(request, model(**inputs).logits[0, -1], found[1], prompt.shape[1])
        tokens = model.generate(prompt, max_new_tokens=request.max_new_tokens)[0, 1 if two_parts else prompt.shape[1] :]
        return Reply(request.id, chat.decode(tokens.tolist()), len(tokens) >= request.max_new_tokens)
