"""Loads each language's words from `words/`, and splits text, in one spelling, into the tokens that they match."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Generic, NamedTuple, TypeVar

import regex
import yaml

# Format marks, variation selectors, Arabic vowel signs and the stretching stroke change no word.
_SILENT = regex.compile(r"[\p{Cf}\ufe00-\ufe0f\u064b-\u0652\u0640]")
_NATIVE_DIGIT = re.compile(r"[^\D0-9]")
_SAME = dict(zip("يىك’‘ʼ“”−–،؛؟٫٬٪、\r", "ییک'''\"\"--,;?.,%,\n", strict=True))
_VARIANT = re.compile(f"[{''.join(_SAME)}]")
_MARK_RUN = regex.compile(r"(\p{M}{30})\p{M}++")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
HAN_NUMERALS = "零一二两三四五六七八九十"
TOKEN = regex.compile(
    r"(?:(?<![\w)%.-])-(?=[0-9]))?(?:[0-9]{1,3}(?:,[0-9]{3})++(?![0-9])|[0-9]++|(?<![\w.])(?=\.[0-9]))(?:\.[0-9]++)?"
    r"|\p{Latin}[\p{Latin}\p{M}]*+(?:'\p{Latin}++)?"
    rf"|[{HAN_NUMERALS}]++|[{_UNSPACED}]"
    rf"|(?:(?![\p{{Latin}}{_UNSPACED}])[\p{{L}}\p{{M}}])++"
    r"|[^\s]|\n"
)
_ELISION = re.compile(r"\b([cdjlmns]|qu)'(?=[aeiouhyàâéèêîôœ])", re.I)
Meaning = TypeVar("Meaning", bound=Hashable)
_DECORATION = frozenset("*_`$\\{}\"'#«»„~")
_SYMBOLS = frozenset("+<>=≤≥≠±×÷√∞π")
_NOTHING: tuple[int, frozenset[Any]] = (0, frozenset())
_TENS = frozenset(map(str, range(20, 100, 10)))
_LATEX = {"sqrt": "√", "pi": "π", "times": "×", "cdot": "×", "div": "÷", "pm": "±", "infty": "∞", "circ": "°"}
_LATEX_COMMAND = re.compile(rf"(?:\^ ?\{{? ?(?=\\circ))?\\({'|'.join(_LATEX)})(?![a-z])")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac ?\{((?:[^{}]|\{[^{}]{0,40}\}){1,40})\} ?(?=\{)")
_PULLI = "\u0bcd"
_SHARED_SCRIPT = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Arabic}\p{Devanagari}]")
_OWN_SCRIPT = regex.compile(r"[\p{Han}\p{Hangul}\p{Bengali}\p{Gurmukhi}\p{Tamil}]")
_KANA = regex.compile(r"\p{Hiragana}")
_SAMPLE = 300
_FEW_WORDS = 5


def normalise(text: str) -> str:
    """One spelling for text that reads the same. Case and Indic vowel signs are kept."""
    return text.replace("\r", "\n") if text.isascii() else _normalise_unicode(text)


@lru_cache(maxsize=16)
def _normalise_unicode(text: str) -> str:
    # Runs of thousands of combining marks make normalisation quadratic; no word has more than a few.
    text = unicodedata.normalize("NFKC", _MARK_RUN.sub(r"\1", _SILENT.sub("", text)))
    text = _VARIANT.sub(lambda variant: _SAME[variant[0]], text)
    return _NATIVE_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def separate_elisions(text: str) -> str:
    """Makes `l'homme` two words, and keeps the C of `C'est` from looking like an option."""
    return _ELISION.sub(lambda match: f"{match[1]}\u0313 ", text) if "'" in text else text


class Token(NamedTuple):
    key: str
    """Lower case, with numbers in one spelling."""
    raw: str
    attached: bool
    """It touches the token before it."""
    is_word: bool


def load_words(text: str) -> Any:
    """Reads YAML with the base loader, which keeps `no` and `on` as words. Not every PyYAML has the faster one."""
    return yaml.load(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))


@cache
def languages() -> dict[str, dict[str, Any]]:
    """Each language's word lists. words/README.md explains them."""
    folder = files(__package__).joinpath("words")
    return {
        file.name.removesuffix(".yaml"): load_words(file.read_text("utf-8"))
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".yaml")
    }


@lru_cache(maxsize=256)
def has_words(language: str) -> bool:
    """Whether a language has lists. Those beyond the schema's eleven are also known by their codes, as in `de-CH`."""
    code = re.split("[-_]", language)[0]
    return any(name == language or code in lists.get("names", ()) for name, lists in languages().items())


def is_in_listed_language(text: str) -> bool:
    """Whether its script shows that a text's language has lists, or its commonest words where languages share one."""
    found = [word for word in words(text[:_SAMPLE]) if word[0].isalpha()]
    shared = list(filter(_SHARED_SCRIPT.match, found))
    if _KANA.search(text, 0, _SAMPLE) or 2 * (len(shared) + sum(map(bool, map(_OWN_SCRIPT.match, found)))) < len(found):
        return False
    if len(shared) < max(_FEW_WORDS, len(found) / 2):
        return True
    used = ([word for word in shared if word in vocabulary] for vocabulary in _vocabularies())
    return any(len(set(known)) >= 2 and len(known) >= len(shared) / 5 for known in used)


@cache
def _vocabularies() -> list[frozenset[str]]:
    """Each language's common words, with those of its refusals."""
    vocabularies = []
    for lists in languages().values():
        groups = [lists.get("common", ()), lists.get("article", ()), *lists["declining"].values()]
        vocabularies.append(frozenset(word for group in groups for entry in group for word in words(entry)))
    return vocabularies


@cache
def entries(kind: str) -> tuple[str, ...]:
    """One list's entries from all languages, longest first: a model may answer in any of them."""
    spellings = {normalise(entry) for words in languages().values() for entry in words.get(kind, ())}
    return tuple(sorted(spellings, key=lambda entry: (-len(entry), entry)))


def any_of(*kinds: str) -> str:
    """A pattern for any entry of these lists."""
    return "|".join(re.escape(entry) for kind in kinds for entry in entries(kind))


@cache
def option_labels() -> dict[str, int]:
    """The position that each label in a script other than Latin stands for."""
    return {
        normalise(label): position
        for words in languages().values()
        for alphabet in words.get("labels", ())
        for position, label in enumerate(alphabet.split())
    }


@lru_cache(maxsize=8)
def tokenise(text: str) -> Sequence[Token]:
    """Words, numbers and punctuation of normalised text, without Markdown, LaTeX or quotation marks."""
    tokens: list[Token] = []
    if "\\" in text:
        text = _LATEX_COMMAND.sub(lambda command: _LATEX[command[1]], _LATEX_FRACTION.sub(r"\1/", text))
    # No token crosses a space, and most of what lies between two spaces has been seen before.
    for chunk in separate_elisions(text).split(" "):
        tokens += _chunk_tokens(chunk) if len(chunk) < 100 else _scan(chunk)
    keys = [token.key for token in tokens]
    if not _TENS.isdisjoint(keys):
        tokens = _with_numbers_joined(tokens)
    return tokens if _magnitudes().keys().isdisjoint(keys) else _with_magnitudes_joined(tokens)


def _scan(chunk: str) -> list[Token]:
    tokens, end = [], None
    for match in TOKEN.finditer(chunk):
        if (raw := match[0]) and raw not in _DECORATION:
            key, is_word = _key(raw)
            tokens.append(Token(key, raw, match.start() == end, is_word))
            end = match.end()
    return tokens


_chunk_tokens = lru_cache(maxsize=1 << 16)(_scan)


def words(text: str) -> tuple[str, ...]:
    """The keys of a text's words. Text with no word at all, such as `?`, keeps its signs."""
    text = normalise(text)
    return tuple([token.key for token in tokenise(text) if token.is_word]) or tuple(text.split())


def is_number(key: str) -> bool:
    return key[-1:].isdigit()


@lru_cache(maxsize=1 << 16)
def _key(raw: str) -> tuple[str, bool]:
    if is_number(raw):
        whole, _, fraction = raw.replace(",", "").partition(".")
        whole = {"": "0", "-": "-0"}.get(whole, whole)
        return f"{whole}.{fraction}".rstrip("0").rstrip(".") if fraction else whole, True
    key = raw.casefold()
    if len(key) in (2, 3) and key[0] in HAN_NUMERALS and key.count("十") == 1:
        tens, _, units = key.partition("十")
        if len(tens) < 2 and len(units) < 2:
            return _numbers().get(tens, "1") + _numbers().get(units, "0"), True
    return _numbers().get(key, key), raw[0].isalpha() or len(raw) > 1 or raw in _SYMBOLS


@cache
def _numbers() -> dict[str, str]:
    return {
        normalise(word): number
        for words in languages().values()
        for number, spellings in words["numbers"].items()
        for word in spellings.split()
    }


def _with_numbers_joined(tokens: Iterable[Token]) -> list[Token]:
    kept: list[Token] = []
    joined = False
    for token in tokens:
        follows_units = joined
        joined = token.key.isdigit() and token.raw.isalpha() and _join_number(kept, token.key)
        if not joined:
            kept.append(token._replace(attached=False) if follows_units else token)
    return kept


def _join_number(tokens: list[Token], units: str) -> bool:
    """Turns `twenty` and `twenty-` into 24 when `four` follows."""
    at = len(tokens) - (2 if tokens and tokens[-1].key == "-" else 1)
    if at < 0 or len(units) != 1 or not tokens[at].raw.isalpha():
        return False
    tens = tokens[at].key
    if tens not in _TENS:
        return False
    tokens[at:] = [tokens[at]._replace(key=tens[0] + units)]
    return True


@cache
def _magnitudes() -> dict[str, int]:
    return {
        normalise(word): int(size)
        for words in languages().values()
        for size, spellings in words["magnitudes"].items()
        for word in spellings.split()
    }


def _with_magnitudes_joined(tokens: Sequence[Token]) -> list[Token]:
    """Makes one number of `two hundred`, `2.5 million` or `one hundred and five`."""
    kept: list[Token] = []
    # What the number's larger magnitudes came to, the rest so far, and the size below which more may be added.
    total, group, room = Decimal(0), Decimal(0), 0
    for position, token in enumerate(tokens):
        size = _magnitudes().get(token.key)
        if size and kept and kept[-1].key == "a":
            kept[-1] = kept[-1]._replace(key="1")
        previous = kept[-1] if kept else None
        # `50 cents` is money, and `deux cents` is French.
        if size and previous and _is_small(previous.key) and not (token.key[:4] == "cent" and previous.raw.isdigit()):
            if not room:
                total, group = Decimal(0), Decimal(previous.key)
            total, group = (total + group * size, Decimal(0)) if size >= 1000 else (total, group * size)
            room = size
        elif room and token.raw.isalpha() and token.key.isdigit() and int(token.key) < room:
            group, room = group + int(token.key), 1
        elif room > 1 and token.key == "and" and _is_spelled_number(tokens[position + 1 : position + 2]):
            continue
        else:
            kept.append(token)
            room = 0
            continue
        kept[-1] = kept[-1]._replace(key=f"{(total + group).normalize():f}")
    return kept


def _is_small(key: str) -> bool:
    return is_number(key) and key.isascii() and len(key) < 12


def _is_spelled_number(tokens: Sequence[Token]) -> bool:
    return any(token.key.isdigit() and token.raw.isalpha() for token in tokens)


@lru_cache(maxsize=1 << 16)
def stems(key: str) -> tuple[str, ...]:
    """The word itself, then the word without an ending such as a plural or a Korean particle."""
    if key.isascii() and len(key) < 4:
        return (key,)
    forms = [key]
    for suffix in entries("suffixes"):
        if key.endswith(suffix) and len(key) > len(suffix):
            stem = key.removesuffix(suffix)
            # A Tamil word loses its final dot when a vowel ending joins it.
            forms += [stem, stem + _PULLI] if "\u0b80" <= stem[0] <= "\u0bff" else [stem]
    return tuple(forms)


class Phrases(Generic[Meaning]):
    """Finds the longest known phrase at a position, allowing an ending on its last word."""

    def __init__(self, phrases: Iterable[tuple[tuple[str, ...], Meaning]]) -> None:
        meanings: defaultdict[tuple[str, ...], set[Meaning]] = defaultdict(set)
        for phrase, meaning in phrases:
            if phrase:
                meanings[phrase].add(meaning)
        self._by_first: dict[str, list[tuple[tuple[str, ...], frozenset[Meaning]]]] = {}
        for phrase in sorted(meanings, key=len, reverse=True):
            self._by_first.setdefault(phrase[0], []).append((phrase, frozenset(meanings[phrase])))
        self._vocabulary = frozenset(self._by_first)

    def at(self, keys: Sequence[str], start: int) -> tuple[int, frozenset[Meaning]]:
        """The phrase's length in words and its meanings; length 0 where there is none."""
        for position, first in enumerate(stems(keys[start])):
            for phrase, meanings in self._by_first.get(first, ()):
                end = start + len(phrase)
                if len(phrase) == 1:
                    return 1, meanings
                if position == 0 and end <= len(keys) and phrase[-2] == keys[end - 2]:  # noqa: SIM102
                    if phrase[-1] in stems(keys[end - 1]) and phrase[:-1] == tuple(keys[start : end - 1]):
                        return len(phrase), meanings
        return _NOTHING

    def possible_starts(self, keys: Sequence[str]) -> list[int]:
        """The positions of words that begin some phrase. `at` finds nothing elsewhere."""
        return [start for start, forms in enumerate(map(stems, keys)) if not self._vocabulary.isdisjoint(forms)]

    def occur_in(self, keys: Sequence[str]) -> bool:
        return any(self.at(keys, start)[0] for start in self.possible_starts(keys))
