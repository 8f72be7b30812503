"""Reads a reply that answers a yes-or-no question by restating it, as `The man is not wearing a helmet` does."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from humanscope.metrics.parsing.claims import suspended_marks
from humanscope.metrics.parsing.lexicon import entries, normalise, stems, tokenise, words
from humanscope.metrics.parsing.marks import Mark, MarkedReply, phrases_with, sentences

_LONGEST = 2000
_SENTENCE_END = re.compile(r"[.!\n。।۔:](?:\s|$)|。")
_NO_CONTENT = frozenset(("copula", "article", "filler", "conclusion"))
# Chinese may ask with `is not is` or `has not has`, which denies nothing.
_EITHER_WAY = re.compile(r"([\u4e00-\u9fff])[不没]\1")
_LATIN_ENDINGS = frozenset(("", "e", "s", "es", "d", "ed", "ing", "y", "ies", "ied"))
_KOREAN_ENDINGS = frozenset(
    ("", "지", "고", "나요", "습니까", "습니다", "니까", "니다", "어요", "인가요", "입니까", "입니다", "이", "가")
)


def polarity(text: str) -> bool | None:
    """True for a word such as `yes`, False for one such as `no`, and None for any other text."""
    return _polarities().get(words(text)) if len(text) < 16 else None


def restated_answer(answer: str, question: str) -> bool | None:
    """Whether the answer affirms or denies the question in the question's own words. None where it does neither."""
    asked = _SENTENCE_END.split(normalise(question).rpartition("?")[0] or normalise(question))[-1]
    if not (wanted := _words_to_repeat(asked)):
        return None
    reply, doubts = MarkedReply(answer[:_LONGEST]), phrases_with("doubting")
    marks, may_doubt = reply.marks(), not doubts.occur_in(words(asked))
    suspended, verdicts = suspended_marks(marks), set[bool]()
    for start, end in sentences(marks):
        for first in range(start, end):
            if not suspended[first] and (last := _repeats(marks, first, end, wanted)) is not None:
                opening = max((at + 1 for at in range(start, first) if marks[at].ends_clause), default=start)
                closing = next((at for at in range(last, end) if marks[at].ends_clause), end)
                clause = reply.keys[marks[opening].position : marks[closing - 1].position + 1]
                if not (may_doubt and doubts.occur_in(clause)):
                    verdicts.add(not any(map(_denies, [*marks[opening : last + 1], *_tail(marks[last:closing])])))
                break
    return verdicts.pop() if len(verdicts) == 1 else None


@lru_cache(maxsize=1 << 12)
def _words_to_repeat(asked: str) -> Sequence[str]:
    """There are none where the question itself denies, or offers a choice."""
    marks = MarkedReply(_EITHER_WAY.sub(r"\1", asked)).marks()
    is_plain = not any(_denies(mark) or "either" in mark.roles for mark in marks)
    return [mark.key for mark in marks if is_plain and _is_content(mark)]


def _repeats(marks: Sequence[Mark], first: int, end: int, wanted: Sequence[str]) -> int | None:
    """Where the wanted words end, if they follow from here in their order, with at most one other between them."""
    found, extra = 0, 0
    for position in range(first, end):
        mark = marks[position]
        if mark.is_word and _same_word(mark.key, wanted[found]):
            if (found := found + 1) == len(wanted):
                return position
        elif (
            not found
            or "either" in mark.roles
            or "contrast" in mark.roles
            or (_is_content(mark) and ((extra := extra + 1) > 1 or _denies(marks[position - 1])))
        ):
            return None
    return None


def _tail(rest: Sequence[Mark]) -> Iterator[Mark]:
    """What can still deny after the last repeated word, which `rest` opens with.

    That is the verb of `A dog is not visible`, and of every verb-final language, but not the `without` of `a helmet
    without a strap`.
    """
    for previous, mark in pairwise(rest):
        is_verb = "copula" in previous.roles or "rejected" in mark.roles or mark.key.endswith(("n't", "cannot"))
        if _is_content(mark) or ("negation" in mark.roles and not is_verb):
            return
        yield mark


def _same_word(said: str, asked: str) -> bool:
    if not set(stems(said)).isdisjoint(stems(asked)):
        return True
    shortest = min(len(said), len(asked))
    shared = next((at for at in range(shortest) if said[at] != asked[at]), shortest)
    if said[0] < "\u0250":
        return shared >= 3 and {said[shared:], asked[shared:]} <= _LATIN_ENDINGS
    # Korean and Tamil verbs end otherwise in a question, in a statement and in a denial.
    if "\uac00" <= said[0] <= "\ud7a3":
        return shared >= 1 and all(word[shared:] in _KOREAN_ENDINGS for word in (said, asked))
    return "\u0b80" <= said[0] <= "\u0bff" and shared >= max(3, min(5, len(asked) - 1))


def _is_content(mark: Mark) -> bool:
    if not mark.is_word or mark.key in _function_words():
        return False
    return mark.roles.isdisjoint(_NO_CONTENT) and (not _denies(mark) or _denies_by_ending(mark))


def _denies(mark: Mark) -> bool:
    is_denial = not mark.roles.isdisjoint(("negation", "rejected")) or mark.key in entries("denying")
    return is_denial or _denies_by_ending(mark)


def _denies_by_ending(mark: Mark) -> bool:
    return mark.key.endswith(entries("denying_endings"))


@cache
def _function_words() -> frozenset[str]:
    return frozenset(token.key for entry in entries("function") for token in tokenise(entry))


@cache
def _polarities() -> dict[tuple[str, ...], bool]:
    return {words(entry): kind == "yes" for kind in ("yes", "no") for entry in entries(kind)}
