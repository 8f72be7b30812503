"""About how many tokens a request takes, and their list prices as genai-prices ships them. Nothing is downloaded."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from urllib.parse import urlsplit

from humanscope.models.providers import OLLAMA, OPENAI, bare_name, provider_of, stable_size
from humanscope.schema.manifest import ModelInfo
from humanscope.schema.reply import Request

_MILLION = 1_000_000
# Long prompts have dearer tiers, which ours do not reach.
_SAMPLE = 1000
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
# Open models are left out, since each host has its own price for them.
_MAKERS = {"openai": r"gpt-\d|chatgpt|o\d", "anthropic": "claude", "google": "gemini"}
Size = tuple[int, int]
ImageRule = Callable[[int, int], int]
USUAL_SIZE = (1024, 768)
"""For an image whose size is not at hand."""
_BYTES_PER_TOKEN = 4
_CHAT_TOKENS = 8
"""The marks that a chat template puts around a message."""


@dataclass(frozen=True)
class Price:
    input: float
    output: float
    """These two are in US dollars for a million tokens."""
    source: str
    per_call: float = 0

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output or self.per_call)

    def cost(self, input_tokens: int, output_tokens: int, calls: int = 1) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / _MILLION + self.per_call * calls


LOCAL = Price(0, 0, "runs locally")


def list_price(model: ModelInfo) -> Price | None:
    """None where it is not known, as for a function, which may call anything."""
    if model.is_deterministic:
        return LOCAL
    if not (provider := provider_of(model.name)):
        return None
    name, address = model.name.partition(":")[2].partition("@http")[0], model.base_url or ""
    name = name.removeprefix("models/")
    if provider == OLLAMA:
        return LOCAL if urlsplit(address).hostname in _THIS_MACHINE and not name.endswith("cloud") else None
    if price := _listed(name, provider_api_url=address):
        return price
    # A gateway usually passes on its provider's price. That another host gives a model away says nothing, though.
    guesses = (_listed(listed, provider_id=seller) for listed, seller in _sellers(name, provider.name))
    return next((price for price in guesses if price and not price.is_free), None)


def _sellers(name: str, prefix: str) -> Iterator[tuple[str, str]]:
    """Names and providers under which the library may list a model that is served at an address it does not know."""
    if prefix == "hf":
        listed, _, route = name.partition(":")
        yield listed, f"huggingface_{route}"
    elif prefix != OPENAI.name:
        yield name, prefix
    else:
        yield from ((name, maker) for maker, pattern in _MAKERS.items() if re.match(pattern, name, re.I))


def _listed(name: str, **seller: str) -> Price | None:
    from genai_prices import Usage, calc_price

    with suppress(LookupError):
        bare, reading, writing = (
            calc_price(Usage(input_tokens=sent, output_tokens=written), name, **seller)  # type: ignore[call-overload]
            for sent, written in ((0, 0), (_SAMPLE, 0), (0, _SAMPLE))
        )
        rates = [float((side.total_price - bare.total_price) * _MILLION / _SAMPLE) for side in (reading, writing)]
        return Price(rates[0], rates[1], f"{bare.provider.name}'s price of {bare.model.id}", float(bare.total_price))
    return None


def _tiles(base: int, each: int, width: int, height: int) -> int:
    """Squares of 512 pixels, once the image fits in 2,048 and its short side in 768."""
    scale = min(1, 2048 / max(width, height), 768 / min(width, height))
    return base + each * math.ceil(round(width * scale) / 512) * math.ceil(round(height * scale) / 512)


def _patches(side: int, most: int, factor: float, width: int, height: int) -> int:
    return math.ceil(factor * min(math.ceil(width / side) * math.ceil(height / side), most))


def _crops(width: int, height: int) -> int:
    unit = max(int(min(width, height) / 1.5), 1)
    return 258 * (1 if max(width, height) <= 384 else math.ceil(width / unit) * math.ceil(height / unit))


# The first pattern in a model's name decides.
_IMAGE_RULES: dict[str, ImageRule] = {
    r"gpt-4o-mini": partial(_tiles, 2833, 5667),
    r"gpt-(4\.1|5[.\d]*)-mini": partial(_patches, 32, 1536, 1.62),
    r"gpt-(4\.1|5[.\d]*)-nano": partial(_patches, 32, 1536, 2.46),
    r"^o4-mini": partial(_patches, 32, 1536, 1.72),
    r"gpt-4": partial(_tiles, 85, 170),
    r"^o[13]\b": partial(_tiles, 75, 150),
    r"gpt-5(\.1)?(-|$)": partial(_tiles, 70, 140),
    r"claude-(3|(opus|sonnet|haiku)-4(?![.-][7-9]\b))": partial(_patches, 28, 1568, 1),
    r"claude": partial(_patches, 28, 4784, 1),
    r"gemini-2": _crops,
    r"gemini-3": lambda width, height: 1120,
    r"gemma-?3": lambda width, height: 256,
    r"qwen2(\.5)?-?vl": partial(_patches, 28, 16384, 1),
}
_ASSUMED = partial(_patches, 28, 4096, 1)


@cache
def image_rule(model: str) -> ImageRule | None:
    name = bare_name(model).lower()
    return next((rule for pattern, rule in _IMAGE_RULES.items() if re.search(pattern, name)), None)


def image_tokens(model: str, size: Size, request: Request | None = None) -> int:
    """A model with no known rule is taken to spend a token on each square of 28 pixels, as many do."""
    size = size if all(size) else USUAL_SIZE
    return (image_rule(model) or _ASSUMED)(*(stable_size(*size) if request and request.resized_boxes else size))


def text_tokens(*messages: str | None) -> int:
    sizes = [len(text.encode("utf-8", "replace")) for text in messages if text]
    return sum(math.ceil(size / _BYTES_PER_TOKEN) + _CHAT_TOKENS for size in sizes)
