"""Plain generation: one `generate()` call for one prompt. It is the fallback, and what the fast path is held to."""

import functools
from collections.abc import Mapping
from typing import Any

import torch

from humanscope.models.choices import shares_of
from humanscope.models.decoding import Prompt, drawn

_IMAGE_MASKS = ("cross_attention_mask", "image_attention_mask")
"""Which image each token sees, in Llama 3.2 Vision and in IDEFICS."""


@torch.inference_mode()
def generate(model: Any, prompt: Prompt) -> None:
    """Fills in the prompt's tokens or shares."""
    inputs = _inputs(prompt)
    length = inputs["input_ids"].shape[1]
    start = 1 if model.config.is_encoder_decoder else length

    def scored(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if prompt.steps is not None:
            prompt.steps.append(logits[0])
        return drawn(logits[0], prompt.request, tokens.shape[1] - start)[None]

    if prompt.choices:
        prompt.shares = shares_of(model(**inputs).logits[0, -1], prompt.choices)
    else:
        output = model.generate(**inputs, max_new_tokens=prompt.request.max_new_tokens, logits_processor=[scored])
        prompt.written = output[0, start:].tolist()


def agrees(fast: Prompt, plain: Prompt, dtype: torch.dtype) -> bool:
    """Whether fast and plain decoding agree.

    It compares probabilities, since rounding may turn a near tie, and stops where the tokens differ.
    """
    rounding = 1e-3 if dtype == torch.float32 else 0.1
    if fast.shares is not None and plain.shares is not None:
        return torch.allclose(fast.shares, plain.shares, atol=rounding)
    for step, (ours, theirs) in enumerate(zip(fast.steps or (), plain.steps or (), strict=False)):
        if not torch.allclose(ours.float().softmax(0), theirs.float().softmax(0).to(ours.device), atol=rounding):
            return False
        if fast.written[step] != plain.written[step]:
            break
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
    if ids[0, start:].tolist() == list(prompt.end):
        return dict(inputs)
    ends = {"input_ids": ids.new_tensor([list(prompt.end)]), "attention_mask": ids.new_ones(size)}
    # Text after the image attends to it as the prompt's last token does.
    ends |= {name: inputs[name][:, [-1] * len(prompt.end)] for name in _IMAGE_MASKS if name in inputs}
    return {
        name: torch.cat([value[:, :start], ends.get(name, value.new_zeros(size))], 1)
        if name in ends or getattr(value, "shape", None) == ids.shape
        else value
        for name, value in inputs.items()
    }
