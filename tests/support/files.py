import io
import json

import numpy as np
from PIL import Image


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def picture(seed=0, size=(64, 48), format="PNG"):
    """The bytes of a small image that differs with the seed."""
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    stream = io.BytesIO()
    Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST).save(stream, format)
    return stream.getvalue()
