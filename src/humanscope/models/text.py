"""A transformers language model on this machine, as a judge that sees no image."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from humanscope.errors import InputError
from humanscope.models.chat import Chat
from humanscope.models.checkpoint import Checkpoint
from humanscope.models.choices import choice_reply, shares_of
from humanscope.models.interface import Results
from humanscope.progress import Notify
from humanscope.schema.manifest import ModelInfo
from humanscope.schema.reply import Batch, Reply, Request, with_opening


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
        if request.choices and two_parts:
            return choice_reply(request, _decoder_shares(chat, model, prompt, request.choices), prompt.shape[1])
        if request.choices and (choice_tokens := chat.choices(request)):
            logits = model(input_ids=torch.cat([prompt, prompt.new_tensor([choice_tokens[0]])], 1)).logits[0, -1]
            return choice_reply(request, shares_of(logits, choice_tokens[1]), prompt.shape[1])
        tokens = model.generate(prompt, max_new_tokens=request.max_new_tokens)[0, 1 if two_parts else prompt.shape[1] :]
        reply = Reply(request.id, chat.decode(tokens.tolist()), len(tokens) >= request.max_new_tokens)
        return with_opening(reply, chat.reasoning_opening)


def _decoder_shares(chat: Chat, model: Any, prompt: torch.Tensor, choices: Sequence[str]) -> torch.Tensor:
    """Each choice's probability as the whole reply of an encoder-decoder model.

    A model such as Flan-T5 was tuned to give the bare answer, and spells some digits with two tokens.
    """
    encoded, shares = model.get_encoder()(prompt), []
    for tokens in chat.tokenizer(list(choices), add_special_tokens=False).input_ids:
        before = prompt.new_tensor([[model.config.decoder_start_token_id, *tokens[:-1]]])
        steps = model(encoder_outputs=encoded, decoder_input_ids=before).logits[0].float().softmax(dim=-1)
        shares.append(steps[range(len(tokens)), tokens].prod())
    return torch.stack(shares)
