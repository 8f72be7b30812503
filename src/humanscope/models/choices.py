"""Reads a model's probabilities for a few one-token replies, such as the numbers of a scale."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch

from humanscope.core.replies import Reply, Request


def choice_tokens(tokenizer: Any, before: str, choices: Sequence[str]) -> tuple[list[int], list[int]] | None:
    """The tokens of `before` that all choices share, and each choice's own one. None unless each has exactly one."""
    encoded = tokenizer([before + choice for choice in choices], add_special_tokens=False).input_ids
    shared = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, zip(*encoded, strict=False))]
    own = [tokens[len(shared) :] for tokens in encoded]
    return (shared, [tokens[0] for tokens in own]) if all(len(tokens) == 1 for tokens in own) else None


def shares_of(logits: torch.Tensor, tokens: list[int]) -> torch.Tensor:
    return logits.float().softmax(dim=-1)[tokens]


def choice_reply(request: Request, shares: torch.Tensor, prompt_tokens: int) -> Reply:
    text = f"{request.cue} {request.choices[int(shares.argmax())]}"
    return Reply(request.id, text, prompt_tokens=prompt_tokens, probabilities=tuple(shares.nan_to_num().tolist()))
