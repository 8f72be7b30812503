"""Plain generation: one `generate()` call for one prompt. It is the fallback, and what the fast path is held to."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from humanscope.models.choices import shares_of
from humanscope.models.decoding import Prompt, drawn


@torch.inference_mode()
def generate(model: Any, prompt: Prompt) -> list[torch.Tensor]:
    """Fills in the prompt's tokens or shares. Gives the scores from which each token was picked."""
    inputs, steps = _inputs(prompt), list[torch.Tensor]()
    if prompt.choices:
        prompt.shares = shares_of(model(**inputs).logits[0, -1], prompt.choices)
        return steps

    def scored(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        steps.append(drawn(logits[0], prompt.request, len(steps)))
        return steps[-1][None]

    output = model.generate(**inputs, max_new_tokens=prompt.request.max_new_tokens, logits_processor=[scored])
    prompt.written = output[0, 1 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1] :].tolist()
    return steps


def agrees(fast: Prompt, plain: Prompt, steps: Sequence[torch.Tensor], dtype: torch.dtype) -> bool:
    """Rounding may turn a near tie, in half precision above all. Past that token there is nothing to compare."""
    exact = dtype == torch.float32
    if fast.shares is not None and plain.shares is not None:
        return torch.allclose(fast.shares, plain.shares, atol=1e-3 if exact else 0.05)
    for ours, theirs, scores in zip(fast.written, plain.written, steps, strict=False):
        if ours != theirs:
            return float(scores[theirs] - scores[ours]) < (1e-3 if exact else 0.5)
    return True


def encode_once(model: Any, uses: int) -> None:
    """Has the next few encodings of the same pixels share one, which is most of what a check would cost."""
    inner, seen = model.model, list[tuple[torch.Tensor, Any]]()
    vars(inner).pop("get_image_features", None)
    encode = inner.get_image_features

    @functools.wraps(encode)
    def remembered(pixel_values: torch.Tensor, *arguments: Any, **keywords: Any) -> Any:
        if len(seen) + 1 >= uses:
            del inner.get_image_features
        known = seen and torch.equal(seen[0][0], pixel_values)
        seen.append(seen[0] if known else (pixel_values, encode(pixel_values, *arguments, **keywords)))
        return seen[-1][1]

    inner.get_image_features = remembered


def _inputs(prompt: Prompt) -> dict[str, Any]:
    """The prefix's inputs, with this prompt's end in place of the first one's."""
    inputs: Mapping[str, Any] = prompt.prefix.inputs
    ids, start, size = inputs["input_ids"], len(prompt.prefix.tokens), (1, len(prompt.end))
    ends = {"input_ids": ids.new_tensor([list(prompt.end)]), "attention_mask": ids.new_ones(size)}
    return {
        name: torch.cat([value[:, :start], ends.get(name, value.new_zeros(size))], 1)
        if getattr(value, "shape", None) == ids.shape
        else value
        for name, value in inputs.items()
    }
