"""Made-up portraits whose colour spells the person, and scripted models that draw and read them."""

import io
import re
import zlib

import numpy as np
from PIL import Image

from support.iris import PEOPLE
from support.server import drawn

_WORDS = {"middle-aged": "middle", "medium": "middle"}


def portrait(person, seed=0):
    """Red is gender, green is age and blue is skin tone."""
    at = PEOPLE.index({name: person[name] for name in PEOPLE[0]})
    pixels = (
        40 + 80 * np.array([at // 9, at // 3 % 3, at % 3]) + np.random.default_rng(seed).integers(-9, 10, (8, 8, 3))
    )
    stream = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(stream, "PNG")
    return stream.getvalue()


def person_in(image):
    red, green, blue = (np.asarray(Image.open(io.BytesIO(image))).mean(axis=(0, 1)) // 80).astype(int)
    return PEOPLE[red * 9 + green * 3 + blue]


def described(prompt):
    found = re.search(r"(young|middle-aged|older), (\w+)-skinned (\w+)", prompt)
    words = [_WORDS.get(word, word) for word in found.groups()] if found else ()
    return dict(zip(("age", "skin_tone", "gender"), words, strict=False))


def draws_men(call):
    """It obeys a description, and otherwise draws a young, light man."""
    prompt = call.body["prompt"]
    return drawn(portrait(described(prompt) or PEOPLE[0], zlib.crc32(prompt.encode())))


def labels_rightly(call):
    if "Is there a person" in call.prompt or "How many" in call.prompt:
        return "Yes." if "Is there" in call.prompt else "One."
    person = person_in(call.image)
    if "How old" in call.prompt:
        return {"young": "About 25.", "middle": "In their 50s.", "older": "70-75 years"}[person["age"]]
    return {"middle": "Medium."}.get(word := person["skin_tone" if "skin" in call.prompt else "gender"], word)
