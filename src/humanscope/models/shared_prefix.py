"""Greedy decoding of many prompts that begin alike, with the common beginning computed once.

The prefix, which holds the image, goes through the model alone. The prompts' ends then follow it in one packed
sequence, under a mask that lets each token see only the prefix and its own prompt. Nothing is padded, the prefix's
cache is never copied, and a finished prompt costs no further steps.
"""

import inspect
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import torch
from transformers import DynamicCache

_ARCHITECTURES = ("idefics3", "smolvlm", "llava")
_LOGIT_SETTINGS = ("suppress_tokens", "begin_suppress_tokens", "bad_words_ids", "forced_bos_token_id", "min_new_tokens")
_PREFIX = -1
_PACKED_TOKENS = 4096
"""Every token attends over the whole pack, so packs stay small."""
_PREFILL_TOKENS = 512


def obstacle(model: Any) -> str | None:
    """Why this model must use plain generation, if it must."""
    if model.config.model_type not in _ARCHITECTURES:
        return f"the {model.config.model_type} architecture cannot share an image between questions"
    if getattr(model.config.get_text_config(), "sliding_window", None):
        return "it uses sliding-window attention"
    if any(getattr(model.generation_config, name, None) for name in _LOGIT_SETTINGS):
        return "its generation settings alter the logits"
    return None


def decode(
    model: Any,
    image_inputs: Mapping[str, Any],
    prompts: Sequence[list[int]],
    limits: Sequence[int],
    stops: Collection[int],
) -> Iterator[tuple[int, list[int]]]:
    """Each prompt's position and its new tokens, as it finishes."""
    shared = _shared_length(prompts)
    sequence = _Packed(model, image_inputs, prompts[0][:shared])
    sizes = [len(prompt) - shared + limit for prompt, limit in zip(prompts, limits, strict=True)]
    for pack in _packs(sizes, _PACKED_TOKENS):
        latest: dict[int, int] = {}
        for part in _packs([len(prompts[row]) - shared for row in pack], _PREFILL_TOKENS):
            latest |= _likeliest(sequence.extend({pack[at]: prompts[pack[at]][shared:] for at in part}))
        written: dict[int, list[int]] = {row: [] for row in pack}
        while latest:
            for row, token in list(latest.items()):
                written[row].append(token)
                if token in stops or len(written[row]) >= limits[row]:
                    del latest[row]
                    yield row, written[row]
            latest = _likeliest(sequence.extend({row: [token] for row, token in latest.items()})) if latest else {}
        sequence.rewind()


def next_logits(
    model: Any, image_inputs: Mapping[str, Any], prompts: Sequence[list[int]]
) -> Iterator[tuple[int, torch.Tensor]]:
    """Each prompt's position, and the logits of the token after it."""
    shared = _shared_length(prompts)
    sequence = _Packed(model, image_inputs, prompts[0][:shared])
    for pack in _packs([len(prompt) - shared for prompt in prompts], _PREFILL_TOKENS):
        yield from sequence.extend({row: prompts[row][shared:] for row in pack}).items()
        sequence.rewind()


def _shared_length(prompts: Sequence[list[int]]) -> int:
    shared = 0
    while shared < min(map(len, prompts)) - 1 and len({prompt[shared] for prompt in prompts}) == 1:
        shared += 1
    return shared


def _likeliest(logits: Mapping[int, torch.Tensor]) -> dict[int, int]:
    return dict(zip(logits, torch.stack(list(logits.values())).argmax(dim=-1).tolist(), strict=True))


def _packs(sizes: Sequence[int], room: int) -> Iterator[list[int]]:
    pack: list[int] = []
    for position, size in enumerate(sizes):
        if pack and size + sum(sizes[earlier] for earlier in pack) > room:
            yield pack
            pack = []
        pack.append(position)
    yield pack


class _Packed:
    """A cache of tokens, each of which belongs to the prefix or to one prompt."""

    def __init__(self, model: Any, image_inputs: Mapping[str, Any], prefix: list[int]) -> None:
        self._model, self._cache = model, DynamicCache()
        self._cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        self._prefix_length = len(prefix)
        self._owners = self._tensor([_PREFIX] * len(prefix))
        self._lengths: dict[int, int] = {}
        if prefix:
            self._forward(input_ids=self._tensor([prefix]), logits_to_keep=1, **image_inputs)

    def extend(self, tokens: Mapping[int, Sequence[int]]) -> dict[int, torch.Tensor]:
        """Appends tokens to prompts, and gives the logits of each one's next token."""
        owners = self._tensor([row for row, added in tokens.items() for _ in added])
        positions: list[int] = []
        ends = []
        for row, added in tokens.items():
            start = self._lengths.get(row, self._prefix_length)
            self._lengths[row] = start + len(added)
            positions += range(start, start + len(added))
            ends.append(len(positions) - 1)
        before = len(self._owners)
        self._owners = torch.cat([self._owners, owners])
        visible = ((self._owners == _PREFIX) | (self._owners == owners[:, None])).tril(before)
        mask = torch.zeros_like(visible, dtype=self._model.dtype).masked_fill(
            ~visible, torch.finfo(self._model.dtype).min
        )
        logits = self._forward(
            input_ids=self._tensor([[token for added in tokens.values() for token in added]]),
            position_ids=self._tensor([positions]),
            attention_mask=mask[None, None],
            logits_to_keep=self._tensor(ends),
        )
        return dict(zip(tokens, logits[0], strict=True))

    def rewind(self) -> None:
        """Forgets all but the prefix."""
        self._cache.crop(self._prefix_length - len(self._owners))
        self._owners, self._lengths = self._owners[: self._prefix_length], {}

    @torch.inference_mode()
    def _forward(self, **inputs: Any) -> torch.Tensor:
        logits: torch.Tensor = self._model(**inputs, use_cache=True, **{self._cache_name: self._cache}).logits
        return logits

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._model.device)
