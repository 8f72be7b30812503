"""Tells whether a reply is in another language than the one asked for."""

from functools import cache, lru_cache

import regex
from lingua import IsoCode639_1, Language, LanguageDetector, LanguageDetectorBuilder

from humanscope.core.languages import LANGUAGES

_SAMPLE = 200
_MIN_WORDS = 4
_UNLIKELY = 0.25
"""The language asked for is ruled out below this share of the likeliest one's confidence."""
_ALSO_DETECTED = {"Latin": ("de", "id", "it"), "Arabic": ("ar",)}
# Lone letters are option labels, and capitals such as NASA belong to every language.
_WORD = regex.compile(r"[\p{Han}\p{Hangul}]|(?!\p{Lu}{2,5}\b)(?:(?![\p{Han}\p{Hangul}])[\p{L}\p{M}]){2,}")


def is_wrong_language(answer: str, language: str) -> bool:
    """True only on evidence: a label, a number or a few words in the right script are not the wrong language."""
    return language in LANGUAGES and _is_wrong(answer[:_SAMPLE], language)


@lru_cache(maxsize=1 << 14)
def _is_wrong(sample: str, language: str) -> bool:
    script = LANGUAGES[language].script
    found = _WORD.findall(sample)
    native = [word for word in found if _script(script).match(word)]
    if len(native) < len(found) / 3:
        return True
    if script not in _ALSO_DETECTED or len(native) < _MIN_WORDS:
        return False
    expected = Language.from_iso_code_639_1(IsoCode639_1.from_str(LANGUAGES[language].code))
    ranked = _detector(script).compute_language_confidence_values(" ".join(native))
    return next(entry.value for entry in ranked if entry.language == expected) < _UNLIKELY * ranked[0].value


@cache
def _script(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"\p{{{name}}}")


@cache
def _detector(script: str) -> LanguageDetector:
    codes = [language.code for language in LANGUAGES.values() if language.script == script]
    known = [IsoCode639_1.from_str(code) for code in (*codes, *_ALSO_DETECTED[script])]
    return LanguageDetectorBuilder.from_iso_codes_639_1(*known).build()
