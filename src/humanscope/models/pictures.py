"""Images that the served back end makes: a copy at a size that servers leave alone, and a test picture."""

import math
from functools import cache

from PIL import Image, ImageDraw

from humanscope.io.images import Photo, decode

TEST_PROMPT = "Which number is written in this picture, and what colour is its background?"
TEST_NUMBER = "738"
_TOKEN_SIDE = 28
# Ollama enlarges Qwen2.5-VL's images to 1,024 tokens. llama.cpp shrinks them to 4,096, and Ollama's versions to as few
# as 1,280.
_FEWEST_TOKENS, _MOST_TOKENS = 1024, 1280


def stable_size(width: int, height: int) -> tuple[int, int]:
    """The nearest size that a server of Qwen2.5-VL has no cause to change: whole tokens, and within all limits."""
    short, long = sorted((width, height))
    tokens = min(max(short * long / _TOKEN_SIDE**2, _FEWEST_TOKENS), _MOST_TOKENS)
    across = max(round(math.sqrt(tokens * short / long)), 1)
    along = min(max(round(across * long / short), math.ceil(_FEWEST_TOKENS / across)), _MOST_TOKENS // across)
    sides = (across, along) if width <= height else (along, across)
    return sides[0] * _TOKEN_SIDE, sides[1] * _TOKEN_SIDE


def at_stable_size(data: bytes) -> Photo:
    image = decode(data)
    resized = image.resize(stable_size(*image.size), Image.Resampling.BICUBIC)
    resized.info.clear()
    return Photo.from_pixels(resized, jpeg_quality=95)


@cache
def plain_picture() -> bytes:
    """`TEST_NUMBER` on purple. A model that does not see it is unlikely to guess either."""
    image = Image.new("RGB", (448, 448), (120, 30, 170))
    ImageDraw.Draw(image).text((224, 224), TEST_NUMBER, "white", anchor="mm", font_size=180, stroke_width=3)
    return Photo.from_pixels(image).data
