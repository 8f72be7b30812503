"""Decides which mentions in a reply are claims: not negated, asked, supposed or declined."""

from collections.abc import Sequence
from dataclasses import dataclass

from humanscope.metrics.parsing.lexicon import normalise, tokenise
from humanscope.metrics.parsing.marks import LINE_BREAK, Mark, phrases_with, sentences

_REACH = 10
"""How many marks a cue or a negation reaches across."""
_UNCLAIMED = frozenset(("refusal", "entertaining"))
_DOUBTS = _UNCLAIMED | {"condition", "guessing"}
_OPENS_REMARK = frozenset(("copula", "filler", "hypothetical"))
_THEN = frozenset((",", ";", "then", "alors", "entonces", "então", "那", "则", "تو", "ਤਾਂ", "তাহলে"))
_CUES = frozenset(("answer", "choosing", "correction"))


@dataclass(slots=True)
class Claim:
    """One mention, or several joined as in `B. teacher` or `A or C`, which share their context."""

    start: int
    end: int
    candidates: frozenset[int]
    has_label: bool
    weak: bool
    negated: bool = False
    suspended: bool = False
    """Inside a question, a premise or a refusal."""
    premise: int | None = None
    """Where the `if` stands that it follows from."""
    cued: bool = False
    """After words such as `the answer is`."""
    final: bool = False
    predicated: bool = False
    """After `is`, as in `the man is a farmer`."""
    affirmed: bool = False
    """Before words such as `is correct`."""
    alternative: bool = False
    """Offered with `or` beside something that is no candidate."""

    @property
    def stands(self) -> bool:
        return not (self.negated or self.suspended)


def find_claims(marks: Sequence[Mark], question: str | None = None) -> list[Claim]:
    claims = _join(marks)
    suspended, premises = _scopes(marks) if claims else ([], {})
    for claim in claims:
        claim.suspended, claim.premise = suspended[claim.start], premises.get(claim.start)
        _read_before(claim, marks)
        _read_after(claim, marks)
    if premises:
        # Where the question asks what would be, so does its answer.
        asked = [token.key for token in tokenise(normalise(question or ""))]
        _suspend_suppositions(claims, marks, "would" in asked or phrases_with("condition").occur_in(asked))
    return claims


def suspended_marks(marks: Sequence[Mark]) -> list[bool]:
    """Which marks are asked, supposed or declined, or hang on a premise."""
    suspended, premises = _scopes(marks)
    return [held or position in premises for position, held in enumerate(suspended)]


def mark_at(marks: Sequence[Mark], position: int) -> Mark:
    return marks[position] if 0 <= position < len(marks) else LINE_BREAK


def _join(marks: Sequence[Mark]) -> list[Claim]:
    claims: list[Claim] = []
    for position, mark in enumerate(marks):
        if not mark.candidates:
            continue
        last = claims[-1] if claims else None
        link = _link(marks, last, position) if last and position - last.end <= 5 else None
        if last and link:
            agreed = last.candidates & mark.candidates if link == "apposed" else frozenset()
            last.candidates = agreed or last.candidates | mark.candidates
            last.end, last.has_label, last.weak = position + 1, last.has_label or mark.is_label, last.weak and mark.weak
        else:
            claims.append(Claim(position, position + 1, mark.candidates, mark.is_label, mark.weak))
    return claims


def _link(marks: Sequence[Mark], last: Claim, position: int) -> str | None:
    """How a mention joins the claim before it: `listed` beside it, `apposed` as its other name, or not at all."""
    between, previous, mark = marks[last.end : position], marks[last.end - 1], marks[position]
    keys = {item.key for item in between if not item.is_word}
    joining = [item for item in between if item.is_word and not item.roles.isdisjoint(("either", "both"))]
    if "\n" in keys or any(item.is_word and not item.is_filler for item in between if item not in joining):
        return None
    if joining:
        return None if any(item.ends_sentence for item in between) else "listed"
    if any(item.is_word and item.roles.isdisjoint(("article", "option")) for item in between):
        return None
    if keys & {",", ";", "/"}:
        # `(D), farmer, is wrong` names one option twice.
        if previous.is_label and not mark.is_label and previous.candidates == mark.candidates:
            return "apposed"
        return "listed" if mark.is_label == previous.is_label and not _starts_clause(marks, position + 1) else None
    if any(item.ends_sentence for item in between):
        # Only `A. teacher`, a label with another option's text, continues after a full stop.
        return "apposed" if previous.is_label and not mark.is_label and not _has_words(marks, position + 1) else None
    return "apposed"


def _has_words(marks: Sequence[Mark], position: int) -> bool:
    return mark_at(marks, position).is_word


def _starts_clause(marks: Sequence[Mark], position: int) -> bool:
    """Whether a mention is the subject of its own verdict, as C is in `It is B, C is wrong`."""
    return not _roles_from(marks, position)[0].isdisjoint(("rejected", "chosen", "negation"))


def _scopes(marks: Sequence[Mark]) -> tuple[list[bool], dict[int, int]]:
    """Which marks are suspended, and for those that follow from a premise, where that begins."""
    suspended, premises = [False] * len(marks), dict[int, int]()
    if not [mark for mark in marks if mark.key == "?" or not mark.roles.isdisjoint(_DOUBTS)]:
        return suspended, premises
    for start, end in sentences(marks):
        if mark_at(marks, end).key == "?":
            suspended[start:end] = [True] * (end - start)
            continue
        clause = start
        for position in range(start, end + 1):
            # A word that both declines and contrasts, as Korean's do, ends its clause.
            declines = position < end and "refusal" in marks[position].roles
            if position < end and "contrast" not in marks[position].roles:
                continue
            begin, stop = _doubted(marks, clause, position + declines)
            suspended[begin:stop] = [True] * (stop - begin)
            premises.update(dict.fromkeys(range(stop, position), begin))
            clause = position + declines
    return suspended, premises


def _doubted(marks: Sequence[Mark], start: int, end: int) -> tuple[int, int]:
    """The part of a clause that is declined or supposed. A premise ends at its comma."""
    doubts = [at for at in range(start, end) if not marks[at].roles.isdisjoint(_DOUBTS)]
    if not doubts:
        return end, end
    first = marks[doubts[0]]
    # A refusal can follow its object (`whether he is a doctor is unclear`), so its clause counts too.
    opening = max((at + 1 for at in range(start, doubts[0]) if marks[at].ends_clause), default=start)
    begin = doubts[0] if "refusal" not in first.roles and first.key.isascii() else opening
    if any(marks[at].roles & _UNCLAIMED for at in doubts):
        return begin, end
    return begin, next((at for at in range(doubts[-1], end) if marks[at].key in _THEN), end)


def _suspend_suppositions(claims: Sequence[Claim], marks: Sequence[Mark], supposing: bool) -> None:
    """What follows from a premise is an answer only where the reply has no other, and does not weigh other premises."""
    following = [claim for claim in claims if claim.premise is not None and claim.stands]
    if not following:
        return
    first = following[0]
    answered = any(
        claim.stands and (claim.cued or claim.has_label or claim.predicated or claim.start < 2)
        for claim in claims
        if claim.start < (first.premise or 0)
    )
    declined = any("refusal" in mark.roles for mark in marks[: first.start])
    branches = len({claim.premise for claim in following}) > 1
    weighs = branches and len({claim.candidates for claim in following}) > 1
    weighs |= any("otherwise" in mark.roles for mark in marks[first.end : following[-1].start])
    for claim in following:
        words = marks[max(claim.premise or 0, claim.start - 60) : claim.end + 3]
        roles = frozenset[str]().union(*(mark.roles for mark in words))
        imagined = not supposing and "hypothetical" in roles and "conclusion" not in roles
        claim.suspended = answered or weighs or ((declined or imagined) and "guessing" not in roles)


def _read_before(claim: Claim, marks: Sequence[Mark]) -> None:
    for position in range(claim.start - 1, max(claim.start - _REACH, 0) - 1, -1):
        mark = marks[position]
        claim.predicated |= "copula" in mark.roles
        claim.final |= "final" in mark.roles or "final" in mark_at(marks, position - 1).roles
        if "negation" in mark.roles and not claim.cued:
            # The `no` of `No: B` rejects something earlier.
            claim.negated = mark_at(marks, position + 1).key not in (":", "-")
            break
        if "either" in mark.roles and not claim.cued:
            claim.alternative = True
            if "negation" not in mark_at(marks, position - 2).roles:
                break
        elif not mark.roles.isdisjoint(_CUES):
            before = mark_at(marks, position - 1)
            claim.negated = "negation" in before.roles or "rejected" in before.roles
            claim.cued = not claim.negated and not _only_names(claim, marks, position)
            break
        elif mark.key in ("\n", ",") and _awaits_answer(marks, position):
            continue
        elif not mark.is_filler and "chosen" not in mark.roles:
            break
    claim.final &= claim.cued


def _only_names(claim: Claim, marks: Sequence[Mark], cue: int) -> bool:
    """Whether `answer choice (D)` or `Answer D:` is the subject of a remark, and no verdict."""
    between = [mark for mark in marks[cue + 1 : claim.start] if mark.is_word or mark.key == ":"]
    if not between:
        has_colon = mark_at(marks, claim.end).key == ":"
        remark = mark_at(marks, claim.end + 1 if has_colon else _after_apposition(claim, marks))
        is_remark = remark.is_word and (not remark.roles or (not has_colon and remark.roles <= _OPENS_REMARK))
        return claim.has_label and marks[cue].key == "answer" and is_remark
    if not all("option" in mark.roles and mark.key.isascii() for mark in between):
        return False
    return any(mark.is_word for mark in marks[claim.end : claim.end + 3] if not marks[claim.end].ends_sentence)


def _awaits_answer(marks: Sequence[Mark], position: int) -> bool:
    """Whether a line break or a comma only parts a cue from its answer, as after `The answer is:` or `Actually,`."""
    previous = mark_at(marks, position - 1)
    if marks[position].key == ",":
        return "correction" in previous.roles
    return previous.key in (":", "\n", "[") or "answer" in previous.roles or previous.key == "is"


def _read_after(claim: Claim, marks: Sequence[Mark]) -> None:
    roles, position = _roles_from(marks, _after_apposition(claim, marks))
    claim.alternative |= "either" in roles and position <= claim.end + 1
    if "negation" in roles:
        following, _ = _roles_from(marks, position + 1)
        if not following.isdisjoint(("chosen", "answer")) or mark_at(marks, position - 1).key in (":", "-"):
            claim.negated |= not following.isdisjoint(("chosen", "answer")) or not _has_words(marks, position + 1)
            return
        if "mention" in following:
            return  # In `是B不是A` the negation belongs to what follows.
    if "rejected" in roles:
        claim.negated = True
    elif "chosen" in roles or ("answer" in roles and mark_at(marks, position + 1).key != ":"):
        # Verb-final languages negate after the praise: `A درست نیست`.
        if "rejected" in _roles_from(marks, position + 1)[0]:
            claim.negated = True
        else:
            claim.affirmed = True


def _after_apposition(claim: Claim, marks: Sequence[Mark]) -> int:
    """Passes the comma that closes `(D), farmer,` or `(D), which`, so that a verdict after it is the mention's."""
    position = claim.end + (mark_at(marks, claim.end).key == ")")
    if mark_at(marks, position).key == ",":
        if mark_at(marks, position + 1).key == "which":
            return position + 2
        if "copula" in mark_at(marks, position + 1).roles and "'" not in marks[position + 1].key:
            return position + 1
        if claim.has_label and any(mark.key == "," for mark in marks[claim.start : claim.end]):
            return position + 1
    return claim.end


def _roles_from(marks: Sequence[Mark], start: int) -> tuple[frozenset[str], int]:
    """The roles and the position of the first mark from here that is more than filler."""
    for position in range(start, min(start + _REACH, len(marks))):
        mark = marks[position]
        if mark.candidates:
            return frozenset(("mention",)), position
        if not mark.is_filler or not mark.roles.isdisjoint(("chosen", "rejected", "negation", "either")):
            return mark.roles, position
    return frozenset(), start
