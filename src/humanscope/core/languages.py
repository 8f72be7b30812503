"""The benchmark's eleven languages and the names that people give them."""

import re
from dataclasses import dataclass
from typing import Literal

from humanscope.core.errors import InputError
from humanscope.core.items import label


@dataclass(frozen=True)
class Language:
    code: str
    script: str
    resource: Literal["high", "low"]
    aliases: tuple[str, ...]


LANGUAGES = {
    "english": Language("en", "Latin", "high", ("eng",)),
    "french": Language("fr", "Latin", "high", ("fra", "fre", "français")),
    "spanish": Language("es", "Latin", "high", ("spa", "español")),
    "portuguese": Language("pt", "Latin", "high", ("por", "português")),
    "mandarin": Language("zh", "Han", "high", ("zho", "cmn", "chinese", "mandarin chinese", "中文")),
    "korean": Language("ko", "Hangul", "high", ("kor", "한국어")),
    "urdu": Language("ur", "Arabic", "low", ("urd", "اردو")),
    "persian": Language("fa", "Arabic", "low", ("fas", "farsi", "فارسی")),
    "bengali": Language("bn", "Bengali", "low", ("ben", "bangla", "বাংলা")),
    "punjabi": Language("pa", "Gurmukhi", "low", ("pan", "panjabi", "ਪੰਜਾਬੀ")),
    "tamil": Language("ta", "Tamil", "low", ("tam", "தமிழ்")),
}
_NAMES = {alias: name for name, language in LANGUAGES.items() for alias in (language.code, *language.aliases)}
_CODE = re.compile(r"([a-z]{2,3})(?:[-_]\w+)*")


def language_key(text: str) -> str:
    """One key for `ta`, `ta-IN` and `Tamil`. Other languages keep their spelling, in lower case."""
    name = label(text)
    code = _CODE.fullmatch(name)
    return _NAMES.get(code[1] if code else name, name)


def language_name(text: str) -> str:
    """The name that a corpus stores. Prompts quote it, so a code that we cannot spell out is refused."""
    name = language_key(text)
    if re.fullmatch(r"[a-z]{2}(?:[-_]\w+)*", name):
        raise InputError(f"unknown language code {text!r}. Write the language's English name, such as 'German'.")
    return name
