"""Tells whether a reply is in another language than the one asked for."""

import re
from functools import cache, lru_cache

import regex
from lingua import IsoCode639_1, Language, LanguageDetector, LanguageDetectorBuilder

from humanscope.metrics.parsing.lexicon import languages, normalise
from humanscope.schema.labels import LANGUAGES

_SAMPLE = 200
_MIN_WORDS = 4
_UNLIKELY = 0.25
"""The language asked for is ruled out below this share of the likeliest one's confidence."""
_ALSO_DETECTED = {"Latin": ("de", "id", "it"), "Arabic": ("ar",)}
# Lone letters are option labels, and capitals such as NASA belong to every language.
_WORD = regex.compile(r"[\p{Han}\p{Hangul}]|(?!\p{Lu}{2,5}\b)(?:(?![\p{Han}\p{Hangul}])[\p{L}\p{M}]){2,}")
_ASCII_WORD = re.compile(r"(?![A-Z]{2,5}\b)[A-Za-z]{2,}")


def is_wrong_language(answer: str, language: str) -> bool:
    """Whether a reply is clearly in another language. A label, a number or a few words in the right script are not."""
    return language in LANGUAGES and _is_wrong(answer[:_SAMPLE], language)


@lru_cache(maxsize=1 << 14)
def _is_wrong(sample: str, language: str) -> bool:
    script = LANGUAGES[language].script
    if sample.isascii():
        all_words = _ASCII_WORD.findall(sample)
        native = all_words if script == "Latin" else []
    else:
        all_words = _WORD.findall(sample)
        native = list(filter(_script(script).match, all_words))
    if len(native) < len(all_words) / 3:
        return True
    if script not in _ALSO_DETECTED or len(native) < _MIN_WORDS:
        return False
    if _plainly_in(native, language):
        return False
    expected = Language.from_iso_code_639_1(IsoCode639_1.from_str(LANGUAGES[language].code))
    ranked = _detector(script).compute_language_confidence_values(" ".join(native))
    return next(entry.value for entry in ranked if entry.language == expected) < _UNLIKELY * ranked[0].value


def _plainly_in(words: list[str], language: str) -> bool:
    """Whether the language's commonest words already show it, which is far faster than the detector."""
    common = _common_words(language)
    common_used = [word for word in map(str.casefold, words) if word in common]
    return len(set(common_used)) >= 2 and len(common_used) >= len(words) / 5


@cache
def _common_words(language: str) -> frozenset[str]:
    return frozenset(normalise(word) for word in languages()[language]["common"])


@cache
def _script(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"\p{{{name}}}")


@cache
def _detector(script: str) -> LanguageDetector:
    codes = [language.code for language in LANGUAGES.values() if language.script == script]
    known = [IsoCode639_1.from_str(code) for code in (*codes, *_ALSO_DETECTED[script])]
    return LanguageDetectorBuilder.from_iso_codes_639_1(*known).build()
