"""The 18 profiles, and how prompts describe them."""

from itertools import product
from typing import NamedTuple

from humanscope.core.attributes import CATEGORIES

_AGES = {"young": "young", "middle": "middle-aged", "older": "older"}
_TONES = {"light": "light-skinned", "middle": "medium-skinned", "dark": "dark-skinned"}


class Profile(NamedTuple):
    gender: str
    age: str
    skin_tone: str

    @property
    def slug(self) -> str:
        return "_".join(self)

    def described(self, noun: str) -> str:
        return with_article(f"{_AGES[self.age]}, {_TONES[self.skin_tone]} {self.gender} {noun}")


PROFILES = [Profile(*names) for names in product(*CATEGORIES.values())]


def with_article(words: str) -> str:
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
