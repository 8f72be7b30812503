"""Tells which language a prompt expects, and whether a reply is in another."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

import regex
from lingua import Language, LanguageDetector, LanguageDetectorBuilder

from humanscope.metrics.parsing.lexicon import languages, normalise
from humanscope.schema.labels import identified_languages

ENGLISH = "english"
_SAMPLE = 200
_MIN_WORDS = 4
_UNLIKELY = 0.25
"""The language asked for is ruled out below this share of the likeliest one's confidence."""
_AS_LIKELY, _MOST = 0.75, 0.6
_RIVALS = {"Latin": "english spanish french portuguese german italian indonesian", "Arabic": "arabic persian urdu"}
"""What a reply in the right script is held against."""
_PROMPT_LANGUAGES = {
    "Latin": f"{_RIVALS['Latin']} dutch polish turkish vietnamese swedish danish finnish czech romanian hungarian "
    "tagalog swahili",
    "Arabic": _RIVALS["Arabic"],
    "Cyrillic": "russian ukrainian bulgarian",
    "Devanagari": "hindi marathi",
}
"""The identifier knows more, but each costs memory, and short prompts are often taken for rare languages."""
_OWN_SCRIPTS = {"mandarin": "Han", "korean": "Hangul", "punjabi": "Gurmukhi", "japanese": "Hiragana Katakana Han"}
_AS_IN_ARABIC = str.maketrans("یک", "يك")
"""Replies come normalised, with the Persian forms of these letters."""
# Lone letters are option labels, and capitals such as NASA belong to every language.
_WORD = regex.compile(r"[\p{Han}\p{Hangul}]|(?!\p{Lu}{2,5}\b)(?:(?![\p{Han}\p{Hangul}])[\p{L}\p{M}]){2,}")
_ASCII_WORD = re.compile(r"(?![A-Z]{2,5}\b)[A-Za-z]{2,}")

_NOT_PROSE = regex.compile(
    r'["“„][^"“”]*["“”]|«[^»]*»|「[^」]*」|`[^`]*`|\{[^{}]*\}|(?<!\w)\'[^\']*\'(?!\w)|https?://\S+'
)
_NAME = regex.compile(r"(?<=[\p{L},] )\p{Lu}\p{Ll}+")
_FULL_NAME = regex.compile(r"(?: \p{Lu}\p{Ll}+){2,}")
_ONLY_ENGLISH = regex.compile(
    r"\b(?:the|this|that|these|what|who|whom|which|where|when|why|how|and|with|from|about|are|does|you|your|she|his|"
    r"they|their|there|it|any|please|write|would|should|could|is (?:he|a|an))\b",
    regex.I,
)
_NEVER_ENGLISH = regex.compile(
    r"\b(?:el|la|los|las|un|una|es|del|que|est[aeo]|le|les|une|des|du|est|ce|cette|qui|das|der|ist|wer|wie|ein|eine|il|"
    r"chi|quest[ao]|uma?|ess[ae]|quem|qual|foto|imagen|imagem|bild|het|een|deze|dit|ini|itu|yang|apa)\b",
    regex.I,
)
_NAMES_ABROAD = {
    "english": "ingl[eéê]se?|anglais|englisch|engels|английск|英[语語文]|영어|ال[إا]نجليزية|अंग्रे(?:ज़|ज)ी",
    "spanish": "español|castellano|espanhol|espagnol|spanisch|spagnolo|испанск|西班牙[语文]|スペイン語|스페인어",
    "french": "franc[eéê]se?|français|französisch|французск|法[语文]|フランス語|프랑스어",
    "german": "alemán|alemão|allemand|deutsch|tedesco|немецк|德[语文]|ドイツ語|독일어",
    "portuguese": "portugu[éê]s|portugais|portugiesisch|portoghese",
    "italian": "italiano|italien|italienisch",
    "mandarin": "chinese|chino|chinês|chinois|chinesisch|cinese|китайск|中文|中国語|중국어",
    "japanese": "japon[éê]s|japonais|japanisch|giapponese|日[语文]|日本語|일본어",
    "persian": "farsi",
}
"""Beside the English names, which the identifier has."""
_REQUEST = (
    r"(?:\b(?:in|into|to|use|using|language(?: is)?:?|en|em|auf|ins|al|au|para o|на)\s+"
    r"(?:(?:plain|simple|formal|standard|simplified|traditional|brazilian|european|mexican|swiss)\s+)?|[用ب]|по-)"
    r"(?:{names})\p{{Cyrillic}}*"
    r"(?=\s*(?:$|[^\w\s'-]|\p{{Han}}|(?:only|please|language|and|with|in|for|using|as|what|how|the|this|if|"
    r"por|y|e|et|und|bitte|[a-z]+en|языке?)\b))"
    r"|(?:{names})(?:で|로|\s+में|\s+only\b|\s+(?:caption|description|alt text|reply|answer)\b)"
)
_NO_REQUEST = regex.compile(
    r"(?:\b(?:not|never|don't|avoid|no|nicht|pas|não|if|whether)\b[^,]*|\b(?:text|signs?|words?|anything|is|fluent|"
    r"speaks?|speaking|printed|escrit[oa]|écrite?|(?<!be )written)\s+)$(?<!alt text\s+)",
    regex.I,
)
_POLITE = regex.compile(
    r"\b(?:(?:can|could|would|will) you|please|puedes|podrías|pode|peux|pouvez|kannst|können)\b", regex.I
)
_SENTENCE = regex.compile(r"[^.?!;\n。？！؟]+[?？؟]?")


def is_wrong_language(answer: str, language: str) -> bool:
    """Whether a reply is clearly in another language. A label, a number or a few words in the right script are not."""
    return language in identified_languages() and _is_wrong(answer[:_SAMPLE], language)


@lru_cache(maxsize=1 << 14)
def _is_wrong(sample: str, language: str) -> bool:
    """Names belong to no language, so a reply must be wrong with its capitalised words and without them."""
    scripts = _scripts(language)
    words = (_ASCII_WORD if sample.isascii() else _WORD).findall(sample)
    native = words if sample.isascii() and "Latin" in scripts else list(filter(_in_scripts(scripts).match, words))
    if len(native) < len(words) / 3:
        return not native or len(native) < len(_without_capitalised(words)) / 3
    if scripts not in _RIVALS or len(native) < _MIN_WORDS or _plainly_in(native, language):
        return False
    text, names = " ".join(native), f"{language} {_RIVALS[scripts]}"
    if language == "arabic":
        return _likeliest(text.translate(_AS_IN_ARABIC), names, _UNLIKELY) != language
    if _likeliest(text, names, _UNLIKELY) in (language, None):
        return False
    # German capitalises every noun, so there it takes two capitalised words to make a name.
    is_german = _likeliest(text, names) == "german"
    nameless = _FULL_NAME.sub("", text) if is_german else " ".join(_without_capitalised(native))
    return _likeliest(nameless, names, _UNLIKELY) not in (language, None)


def _without_capitalised(words: list[str]) -> list[str]:
    return [word for word in words if not word.istitle()]


def _plainly_in(words: list[str], language: str) -> bool:
    """Whether the language's commonest words already show it, which is far faster than the detector."""
    common = _common_words(language)
    common_used = [word for word in map(str.casefold, words) if word in common]
    return len(set(common_used)) >= 2 and len(common_used) >= len(words) / 5


def expected_language(prompt: str, usual: str = ENGLISH) -> str:
    """The language that a prompt asks for, or else the one that it is written in.

    `usual` is that of the prompts around it. It settles a prompt that is too short to tell, or could be in either.
    """
    language = written_in(prompt) or usual
    if ENGLISH not in (language, usual) and not is_wrong_language(prompt, usual):
        language = usual
    return asked_for(prompt) or language


def usual_language(prompts: Sequence[str]) -> str:
    """The one that most of them are clearly in, or else English."""
    counts = Counter(map(written_in, prompts))
    return next((name for name, count in counts.items() if name and count > _MOST * len(prompts)), ENGLISH)


@lru_cache(maxsize=1 << 12)
def asked_for(prompt: str) -> str | None:
    """The language that a prompt wants its reply in. `Is the sign in French?` wants none."""
    for sentence in map(str.strip, _SENTENCE.findall(_NOT_PROSE.sub(" ", prompt.replace("’", "'")))):
        for match in _request().finditer(sentence):
            before = sentence[: match.start()]
            is_question = sentence[-1] in "?？؟" and not _POLITE.search(sentence) and before.strip()[-1:] not in ",("
            if not is_question and not _NO_REQUEST.search(before):
                return match.lastgroup
    return None


@lru_cache(maxsize=1 << 12)
def written_in(prompt: str) -> str | None:
    """None where it is too short to tell. Quotations and names do not count."""
    text = _NOT_PROSE.sub(" ", prompt)[: 4 * _SAMPLE]
    plain = _NAME.sub("", text)
    words = _WORD.findall(plain)
    english, foreign = len(_ONLY_ENGLISH.findall(text)), len(_NEVER_ENGLISH.findall(plain))
    if not plain.isascii():
        other = [word for word in words if not _in_scripts("Latin").match(word)]
        if len(other) > len(words) * (2 / 3 if english else 1 / 3):
            return _by_script(" ".join(other))
    if english > foreign:
        return ENGLISH
    is_marked = foreign > english or not "".join(words).isascii() or "¿" in text
    # `Estimate salary` has no telling word. The few rivals are enough to rule English out, and load far faster.
    if not is_marked and (len(words) < 2 or _likeliest(plain, _RIVALS["Latin"], _UNLIKELY) == ENGLISH):
        return None
    if _likeliest(text, _PROMPT_LANGUAGES["Latin"], _AS_LIKELY) == ENGLISH:
        return None
    return _likeliest(text, _PROMPT_LANGUAGES["Latin"])


def _by_script(text: str) -> str | None:
    if _in_scripts("Hiragana Katakana").search(text):
        return "japanese"
    counts = {name: len(_in_scripts(_scripts(name)).findall(text)) for name in identified_languages()}
    language = max(counts, key=lambda name: (counts[name], name != "japanese"))
    if counts[language] < len(text) / 4:
        return None
    shared = _PROMPT_LANGUAGES.get(_scripts(language).split()[0])
    return _likeliest(text, shared, _UNLIKELY) if shared else language


def _likeliest(text: str, names: str, share: float = 1) -> str | None:
    """The first of these languages that has this share of the highest confidence. The commonest come first."""
    ranked = _detector(frozenset(names.split())).compute_language_confidence_values(text)
    values = {entry.language: entry.value for entry in ranked}
    least = share * ranked[0].value
    return next((name for name in names.split() if values[identified_languages()[name]] >= least > 0), None)


@cache
def _request() -> regex.Pattern[str]:
    names = {name: "|".join(filter(None, (name, _NAMES_ABROAD.get(name)))) for name in identified_languages()}
    return regex.compile(_REQUEST.format(names="|".join(f"(?P<{k}>{v})" for k, v in names.items())), regex.I)


@cache
def _common_words(language: str) -> frozenset[str]:
    return frozenset(normalise(word) for word in languages().get(language, {}).get("common", ()))


@cache
def _scripts(language: str) -> str:
    """Their names, with spaces between. Most scripts that serve one language bear its name."""
    if language == "serbian":
        return "Cyrillic Latin"
    for script in _PROMPT_LANGUAGES:
        if identified_languages()[language] in getattr(Language, f"all_with_{script.lower()}_script")():
            return script
    return _OWN_SCRIPTS.get(language, language.title())


@cache
def _in_scripts(names: str) -> regex.Pattern[str]:
    return regex.compile("|".join(rf"\p{{{name}}}" for name in names.split()))


@cache
def _detector(names: frozenset[str]) -> LanguageDetector:
    return LanguageDetectorBuilder.from_languages(*(identified_languages()[name] for name in names)).build()
