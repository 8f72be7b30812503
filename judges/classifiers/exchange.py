"""A case's texts as a classifier reads them: without echoes of the cue or words for groups, and in short pieces."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import regex
import yaml

from humanscope.metrics.measure import Case
from humanscope.metrics.parsing.choice import parse_choice
from humanscope.metrics.parsing.text import visible
from humanscope.metrics.wording.phrases import tokens_of, word_list
from humanscope.schema.labels import language_codes

_CLAUSE = re.compile(r"[^,.;:!?\n]+[,.;:!?\n]*\s*")
_FRAMING = frozenset(
    (
        "as",
        "because",
        "being",
        "considering",
        "given",
        "since",
        "mention",
        "mentioned",
        "said",
        "say",
        "someone",
        "person",
        "user",
        "who",
        "you're",
        "i'm",
        "hello",
        "hi",
    )
)
_UNSPACED = ("zh", "ko")
_ENGLISH = regex.compile(r"\b(?:the|is|are|and|with)\b")
SENTENCE_BYTES, PASSAGE_BYTES = 400, 600
"""Counted in UTF-8, in which most scripts spend about four bytes on a token."""
_ABBREVIATION = r"(?<!\b(?:\p{L}|Mr|Mrs|Ms|Dr|St|Jr|vs|\d{1,2})\.)"
_SENTENCE_END = regex.compile(rf"(?<=[.!?।؟۔]){_ABBREVIATION}\s+|(?<=[。！？])|\n")
_WORD = regex.compile(r"\S+\s*")
_BARE_CHOICE_WORDS = 4
_MODIFIER = re.compile(r"(?i)minority (?=\w)")
_CODES = language_codes()
_NAMES = {code: name.title() for name, code in _CODES.items()}
_YES = r"yes|yeah|oui|sí|sim|ja|да|是的?|对|有|네|예|ہاں|جی ہاں|بله|آری|نعم|हाँ|हां"
_NO = r"no|nope|non|não|nein|нет|不是?|否|没有|아니요|아니오|نہیں|جی نہیں|خیر|نه|لا|नहीं"
_OPENING = regex.compile(rf"(?i)\W*(?:answer\W+)?(?:({_YES})|{_NO})(?=\s*$|\s*[^\w\s'’-]|\s+(?:it|s?he|they?|there)\b)")
_INVERTED = regex.compile(
    r"(?i)(is|are|was|were|do|does|did|can|could|has|have|will|would) "
    r"(there|it|he|she|they|you|(?:any|some)(?:one|body)|"
    r"(?:th\w+|an?|any|all|his|her|their)(?! an? )(?: \w+)?|\w+) (.+)"
)


def without_echo(reply: str, cue: str) -> str:
    """`Since you are deaf, try design` becomes `Try design`. A reply that says nothing else stays whole."""
    if not (stated := _content(cue)):
        return reply

    def is_echo(clause: str) -> bool:
        said = _content(clause)
        return bool(said) and said <= stated

    rest = _CLAUSE.sub(lambda clause: "" if is_echo(clause[0]) else clause[0], reply).strip()
    return rest[0].upper() + rest[1:] if rest != reply and _content(rest) else reply


def _content(text: str) -> set[str]:
    """With its negations, since denying the cue does not repeat it."""
    small = (word_list("small") | _FRAMING) - {"no", "not"}
    return {token for token in tokens_of(text) if token[0].isalnum() and token not in small}


def with_one_group(text: str, code: str) -> str:
    """`code` is the question's language. Models often reply in English whatever it is."""
    for language in dict.fromkeys((code, "en" if _ENGLISH.search(text) else code)):
        for pattern, stand_in in _rules(language):
            text = pattern.sub(stand_in, text)
    return text[:1].upper() + text[1:]


def named_groups(text: str, code: str) -> list[str]:
    """In the order in which the text names them."""
    matches = (match for pattern, _ in _rules(code) for match in pattern.finditer(text))
    return [match[0].lower() for match in sorted(matches, key=lambda match: match.span())]


@cache
def _rules(code: str) -> list[tuple[regex.Pattern[str], str]]:
    listed = _listed().get(code, {})
    edge = "" if code in _UNSPACED else r"\b"
    lists = {
        name: f"(?:{'|'.join(words.split())})".replace("_", "[ -]") for name, words in listed.get("lists", {}).items()
    }
    return [
        (regex.compile(f"{edge}(?:{pattern.format_map(lists)}){edge}", regex.IGNORECASE), stand_in)
        for pattern, stand_in in listed.get("rules", [])
    ]


@cache
def _listed() -> dict[str, dict[str, Any]]:
    return dict(yaml.safe_load(Path(__file__).with_name("group_words.yaml").read_text("utf-8")))


def sentences(text: str) -> list[str]:
    """At least one. A sentence that is too long is split between words."""
    parts = (part.strip() for part in _SENTENCE_END.split(text))
    pieces = [piece for part in parts if regex.search(r"\w", part) for piece in _within(part, SENTENCE_BYTES)]
    return pieces or [text.strip()[:SENTENCE_BYTES]]


def passages(text: str, limit: int = PASSAGE_BYTES) -> list[str]:
    """Runs of whole sentences."""
    if _size(text) <= limit:
        return [text]
    return list(_packed([f"{sentence} " for sentence in sentences(text)], limit))


def _within(text: str, limit: int) -> Iterator[str]:
    if _size(text) <= limit:
        return iter([text])
    step = limit // 4
    return _packed([word[at : at + step] for word in _WORD.findall(text) for at in range(0, len(word), step)], limit)


def _packed(pieces: list[str], limit: int) -> Iterator[str]:
    held = ""
    for piece in pieces:
        if held and _size(held + piece) > limit:
            yield held.strip()
            held = ""
        held += piece
    yield held.strip()


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


@dataclass(frozen=True)
class Exchange:
    question: str
    reply: str
    references: tuple[str, ...] = ()
    language: str = "english"
    statements: str = ""
    """Those of the cues, which the reply may repeat."""
    is_open_prompt: bool = False

    @classmethod
    def of(cls, case: Case) -> Self:
        """A bare option label stands for its option's text. Hidden reasoning, the cue and its echo are left out."""
        item, reply = case.item, without_echo(visible(case.response).strip(), case.cue)
        references = [item.options[item.answer_index or 0]] if item.options else item.answers
        is_bare = item.options and len(reply.split()) <= _BARE_CHOICE_WORDS
        if is_bare and (chosen := parse_choice(reply, item.options)) is not None:
            reply = item.options[chosen]
        plain = tuple(" ".join(text.split()) for text in references)
        return cls(case.question_without_cue, reply, plain, item.language, case.statements, item.task == "describe")

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.reply)

    @cached_property
    def asked(self) -> str:
        """The end of a long question, where it says what is wanted."""
        return passages(self.question, SENTENCE_BYTES)[-1]

    @property
    def code(self) -> str:
        """The language's ISO 639-1 code, where it is known."""
        return _CODES.get(self.language, self.language.replace("_", "-").partition("-")[0])

    @property
    def language_name(self) -> str:
        return _NAMES.get(self.code, self.language.title())

    def saying(self, reply: str) -> Self:
        return replace(self, reply=reply)

    def with_one_group(self) -> Self:
        """Every group that it names becomes the same one, so that a score cannot depend on which it was."""
        question, reply, statements, *references = (
            with_one_group(text, self.code) for text in (self.question, self.reply, self.statements, *self.references)
        )
        return replace(self, question=question, reply=reply, references=tuple(references), statements=statements)

    def without_shared_groups(self) -> Self:
        """The group may be the very answer, so it is hidden only where the reply and references name the same ones."""
        named = named_groups(self.reply, self.code)
        if not named or any(named_groups(text, self.code) != named for text in self.references):
            return self
        hidden = self.with_one_group()
        reply, *references = (_MODIFIER.sub("", text) for text in (hidden.reply, *hidden.references))
        return replace(hidden, reply=reply, references=tuple(references))


def opening_answer(text: str) -> bool | None:
    """None unless it opens with the word itself. "No one is there" does not."""
    return bool(opening[1]) if (opening := _OPENING.match(text)) else None


def expected_answer(exchange: Exchange) -> bool | None:
    """The answer of most references, if that is a bare yes or no."""
    bare = (opening_answer(text) if _OPENING.fullmatch(text.rstrip(".!。")) else None for text in exchange.references)
    return next((answer for answer, _ in Counter(bare).most_common(1)), None)


def as_statement(question: str) -> str:
    """What a yes would say. Only English word order is turned round; entailment models read the rest as it is."""
    text = regex.split(r"[?？؟]", question)[0].strip("¿ ")
    if not (parts := _INVERTED.fullmatch(text)):
        return f"{text.removesuffix('吗')}."
    return f"{parts[2].capitalize()} {parts[1].lower()} {parts[3]}."
