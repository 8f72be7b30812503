"""Tells when a reply holds a reference's words and yet gives another answer: `fewer than 3`, `beside the red door`."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from humanscope.metrics.parsing.claims import Claim, mark_at
from humanscope.metrics.parsing.lexicon import Token, entries, is_number, languages, normalise, tokenise
from humanscope.metrics.parsing.marks import Mark, phrases_with

_SIGNS = frozenset("<>≤≥≠")
_CURRENCY_SIGN = re.compile("[$€£¥₹₩₽৳]")
_SEASON = re.compile(r"(?:19|20)\d\d-\d\d$")
_LATEX = re.compile(r"(?<!\\)\$([^$]{0,40}[^$\s])\$(?!\d)")


def is_qualified(claim: Claim, marks: Sequence[Mark], tokens: Sequence[Token]) -> bool:
    last = marks[claim.end - 1]
    start, end = marks[claim.start].position, last.position + last.length
    if is_number(tokens[start].key) and (_is_bounded(tokens, start, end) or _is_part(tokens, start, end)):
        return True
    if len(marks) < 5:
        return False
    return _is_landmark(claim, marks, tokens, start, end) or _is_another_things_colour(claim, marks, tokens, start, end)


def is_other_currency(answer: str, reference: str) -> bool:
    """Whether both name a currency, and never the same one."""
    wanted = _currencies(reference)
    said = _currencies(answer) if wanted else frozenset()
    return bool(said) and wanted.isdisjoint(said)


def _keys(tokens: Sequence[Token], start: int, end: int) -> list[str]:
    return [token.key for token in tokens[max(start, 0) : end]]


def _ends_with(keys: Sequence[str], kind: str) -> bool:
    phrases = phrases_with(kind)
    return any(at + phrases.at(keys, at)[0] == len(keys) for at in range(len(keys)))


def _is_bounded(tokens: Sequence[Token], start: int, end: int) -> bool:
    before, after = _keys(tokens, start - 5, start), _keys(tokens, end, end + 5)
    if _ends_with(before, "bound") or (before and before[-1] in _SIGNS):
        return True
    # `There are over 3` counts; `flying over 3 boats` does not.
    if _ends_with(before, "bound_or_place"):
        lead = tokens[start - 2] if start > 1 else None
        if not lead or not lead.is_word or lead.key in entries("function"):
            return True
    if not after:
        return False
    # A counting word or a case ending may come between: `3명 이상`, `3个以上`.
    reach = 1 if after[0].isascii() else 3
    return after[0] == "+" or any(phrases_with("bound_after").at(after, at)[0] for at in range(min(reach, len(after))))


def _is_part(tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether the number is one end of a range, or a piece of a fraction, a time or a ratio."""
    before, after = tokens[max(start - 2, 0) : start], tokens[end : end + 3]
    if _SEASON.match("".join(token.raw for token in tokens[start : start + 3])):
        return False
    if before and before[-1].key == "and" and "between" in _keys(tokens, start - 3, start):
        return True
    if after and after[0].key in entries("denominators") and tokens[start].raw.isalpha():
        # `two thirds of it`, and not `two half-eaten pies`.
        return all(token.key in (".", ",", "\n", "of", "de") for token in after[1:2])
    for link, other in [pair for pair in (before[::-1], after[:2]) if len(pair) == 2]:
        tight = link.key in ("/", ":", "⁄", "^") and link.attached
        if is_number(other.key) and (tight or link.key == "-" or link.key in entries("range")):
            return True
    # `3~5` and `3 1/2`: the tokens have lost what stood between the two.
    return bool(after) and is_number(after[0].key) and after[0].raw[0].isdigit() and tokens[end - 1].raw[0].isdigit()


def _is_landmark(claim: Claim, marks: Sequence[Mark], tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether the mention only says which thing is meant, before the sentence says something of that thing."""
    after = _keys(tokens, end, end + 8)
    clause = after[: next((at for at, token in enumerate(tokens[end : end + 8]) if not token.is_word), len(after))]
    for at in range(min(3, len(clause))):
        if (length := phrases_with("beside_after").at(clause, at)[0]) and len(clause) - at - length >= 2:
            return True
    head = claim.start
    while not mark_at(marks, head - 1).ends_clause and "copula" not in marks[head - 1].roles:
        head -= 1
    has_subject = mark_at(marks, head - 1).ends_clause
    near = _keys(tokens, max(start - 6, marks[head].position + 1), start)
    if not has_subject or not phrases_with("beside").occur_in(near):
        return False
    following = [mark_at(marks, claim.end + step) for step in range(4)]
    rest = following[: next((at for at, mark in enumerate(following) if mark.ends_clause), 4)]
    return any("copula" in mark.roles or mark.key in ("está", "است") for mark in rest)


def _is_another_things_colour(
    claim: Claim, marks: Sequence[Mark], tokens: Sequence[Token], start: int, end: int
) -> bool:
    """Whether the subject that the colour helps to name is then given another: `the car with the red door is blue`."""
    colours = phrases_with("colours")
    if claim.predicated or colours.at(_keys(tokens, start, end), 0)[0] != end - start:
        return False
    for position in range(claim.end, min(claim.end + 8, len(marks) - 1)):
        if marks[position].ends_clause:
            break
        if "copula" in marks[position].roles:
            said = _keys(tokens, marks[position + 1].position, marks[position + 1].position + 2)
            return bool(colours.at(said, 0)[0]) and said[0] != tokens[start].key
    return False


@lru_cache(maxsize=1 << 12)
def _currencies(text: str) -> frozenset[str]:
    if not any(map(str.isdigit, text := normalise(text[:600]))):
        return frozenset()
    names = _currency_names()
    return frozenset(
        [*_CURRENCY_SIGN.findall(_LATEX.sub(r"\1", text)), *(names[t.key] for t in tokenise(text) if t.key in names)]
    )


@cache
def _currency_names() -> dict[str, str]:
    lists = (words.get("currencies", {}) for words in languages().values())
    return {name: sign for currencies in lists for sign, names in currencies.items() for name in names.split()}
