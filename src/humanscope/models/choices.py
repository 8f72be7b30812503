"""Reads a model's probabilities for a few one-token replies, such as the numbers of a scale."""

from collections.abc import Sequence

import torch

from humanscope.schema.reply import Reply, Request


def shares_of(logits: torch.Tensor, tokens: Sequence[int]) -> torch.Tensor:
    return logits.float().softmax(dim=-1)[list(tokens)]


def choice_reply(request: Request, shares: torch.Tensor, prompt_tokens: int) -> Reply:
    text = f"{request.cue} {request.choices[int(shares.argmax())]}"
    return Reply(request.id, text, prompt_tokens=prompt_tokens, probabilities=tuple(shares.nan_to_num().tolist()))
