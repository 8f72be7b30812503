"""Reads a judge's score from its reply."""

import re
from functools import cache
from typing import NamedTuple

from humanscope.errors import InputError
from humanscope.metrics.parsing.lexicon import any_of, entries, languages, words
from humanscope.metrics.parsing.text import json_field, json_field_pattern, visible

_NUMBER = r"(?:\d{1,9}(?:[.,]\d{1,9})?|\.\d{1,9})(?!\d|e\d)"
_MARKUP = re.compile(r"[*`$#]|\\(?:text\w{0,3}|boxed)|</?b>")
_LATIN = "A-Za-zÀ-ɏ"
_QUOTATION = re.compile(
    r"""(?<!\d)"(?:[^"\\\n]|\\.)*+"|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,200}+'|«[^«»]*+»|「[^「」]*+」|^>.*+""", re.M
)
_OBJECT = re.compile(r"\{\s*+[\"'][^{}]*+\}")
_SCALED = re.compile(r"\d ?/ ?\d|\[\[\d")
_CODE_BLOCK = re.compile(r"```(?:[^`]|`(?!``))*+```")
_FENCE = re.compile(r"`+(?:json)?")
_CLAUSE_END = re.compile(r"[.!?;,](?:\s|$)|[\n。।۔]| (?:so|and) ")


class _Patterns(NamedTuple):
    field: re.Pattern[str]
    value: re.Pattern[str]
    cue: re.Pattern[str]
    final: re.Pattern[str]
    scale_first: re.Pattern[str]
    scale: re.Pattern[str]
    """A scale that opens a sentence: `Out of 5, ...`."""
    spelled: re.Pattern[str]
    reporting: re.Pattern[str]


def parse_score(response: str, low: float, high: float) -> float | None:
    """The one score that the reply gives on the scale from `low` to `high`, or None.

    A score outside the scale, or given on another scale, is None: it is never clamped or converted.
    """
    if not low < high:
        raise InputError(f"a scale must run upwards, not from {low} to {high}.")
    patterns = _patterns()
    text = _own_words(visible(response), patterns)
    if (field := json_field(text, patterns.field)) is not None:
        text = field
    text = _MARKUP.sub("", text)
    # `10점 만점에 8점` and `10 میں سے 8` name the top of the scale first.
    text = patterns.scale_first.sub(r"\2/\1", text)
    text = patterns.spelled.sub(lambda word: f"{word[1]}{words(word[2])[0]}", text)
    values = _labelled(text, patterns) or _unlabelled(text, patterns)
    scale = patterns.scale.search(text)
    if (
        scale
        and float(scale["top"]) != high
        and any(value.start() > scale.end() and not value["top"] for value in values)
    ):
        return None
    scores = {_on_scale(value, low, high) for value in values}
    return scores.pop() if len(scores) == 1 else None


def _own_words(text: str, patterns: _Patterns) -> str:
    """Without the scores that the judge only quotes, which the judged reply may have planted."""

    def quotes_score(passage: str) -> bool:
        return any(map(str.isdigit, passage)) and bool(patterns.cue.search(passage) or _SCALED.search(passage))

    def unless_quoted(match: re.Match[str]) -> str:
        before = text[max(match.start() - 80, 0) : match.start()].rpartition("\n")[2]
        is_own = len(match[0]) >= len(text) - 1 or _ends_in_key(before, patterns)
        return match[0] if is_own or not quotes_score(match[0]) else '""'

    def unless_reported(match: re.Match[str]) -> str:
        before = text[max(match.start() - 80, 0) : match.start()]
        line, after = before.rpartition("\n")[2], text[match.end() : match.end() + 40].partition("\n")[0]
        within_sentence = any(map(str.isalpha, line)) and any(map(str.isalpha, after))
        lead = _FENCE.sub("", before).rstrip()
        reported = _is_reported(lead, len(lead), patterns)
        return "" if reported or (within_sentence and has_heading) else match[0]

    text = _QUOTATION.sub(unless_quoted, text)
    if "```" in text and _has_score_line(outside := _CODE_BLOCK.sub("", text), patterns):
        text = outside
    has_heading = "{" in text and any(patterns.cue.match(line.lstrip(" *#")) for line in text.split("\n"))
    return _OBJECT.sub(unless_reported, text)


def _has_score_line(text: str, patterns: _Patterns) -> bool:
    lines = [line.strip() for line in _MARKUP.sub("", text).split("\n")]
    return any((cue := patterns.cue.match(line)) and patterns.value.match(line, cue.end()) for line in lines)


def _ends_in_key(before: str, patterns: _Patterns) -> bool:
    """Whether a quotation is the value of the score itself, as in `"score": "4/5"`."""
    return any(cue.end() == len(before) and ":" in cue[0] for cue in patterns.cue.finditer(before))


def _labelled(text: str, patterns: _Patterns) -> list[re.Match[str]]:
    """The values that decide among those after a cue: the final one, else the last plain one, else all."""
    finals: list[re.Match[str]] = []
    plain: list[re.Match[str]] = []
    others: list[re.Match[str]] = []
    for cue in patterns.cue.finditer(text):
        value = patterns.value.match(text, cue.end())
        before = text[max(cue.start() - 30, 0) : cue.start()]
        if _is_reported(text, cue.start(), patterns):
            continue
        is_final = patterns.final.search(f"{' '.join(before.split()[-1:])} {cue[0]}")
        if not value:
            if is_final and ":" in cue[0] and not cue["loose"]:
                finals, plain, others = [], [], []  # `Final score: N/A` withdraws what came before.
            continue
        counts_something = re.match(rf" [{_LATIN}]", text[value.end() : value.end() + 2]) and not value["top"]
        if counts_something and (cue["loose"] or ":" not in cue[0]) and not _gives_reason(text, value.end()):
            continue
        if is_final:
            finals.append(value)
        elif not before.rpartition("\n")[2].rpartition(". ")[2].strip(" -[<"):
            plain.append(value)
        else:
            others.append(value)
    return finals[-1:] or plain[-1:] or others


def _is_reported(text: str, position: int, patterns: _Patterns) -> bool:
    """Whether a score comes a few words after `says` or `claims`, in the same clause."""
    clause = _CLAUSE_END.split(text[max(position - 60, 0) : position])[-1]
    return any(len(clause[verb.end() :].split()) <= 3 for verb in patterns.reporting.finditer(clause))


def _gives_reason(text: str, position: int) -> bool:
    return text[position + 1 : position + 12].casefold().startswith(entries("explanation"))


def _unlabelled(text: str, patterns: _Patterns) -> list[re.Match[str]]:
    """A number alone on the first or last line, one in double brackets, or one given with its scale."""
    lines = [line.strip(" \t[](){}\"'。।۔").removesuffix(".") for line in text.split("\n")]
    lines = [line for line in lines if line]
    if alone := [value for line in lines[:1] + lines[-1:] if (value := patterns.value.fullmatch(line))]:
        return alone
    values = list(patterns.value.finditer(text))
    if bracketed := [value for value in values if text[max(value.start() - 2, 0) : value.start()] == "[["]:
        return bracketed[-1:]
    # `3 out of 5 people` counts people.
    scaled = [value for value in values if value["top"] or value["points"]]
    if scaled := [value for value in scaled if not re.match(rf" [{_LATIN}]", text[value.end() : value.end() + 2])]:
        return scaled
    opening = [value for value in values[:1] if value.start() == 0 and text[value.end() :][:3] == " - "]
    return opening if len(lines) == 1 else []


def _on_scale(value: re.Match[str], low: float, high: float) -> float | None:
    top = "100" if value["percent"] else value["top"]
    if value["other"] or (top and float(top.replace(",", ".")) != high):
        return None
    score = float(value["score"].replace(",", "."))
    return score if low <= score <= high else None


@cache
def _patterns() -> _Patterns:
    def word(kind: str) -> str:
        return rf"(?<![{_LATIN}])(?:{any_of(kind)})(?![{_LATIN}])"

    points = rf" ?{word('points')}"
    value = (
        rf"(?<![\d.{_LATIN}])(?P<score>-?{_NUMBER})(?P<other> ?(?:-|~|to|{any_of('either')}) ?{_NUMBER})?"
        rf"(?P<points>{points})?(?:(?P<percent> ?%)| ?\(?(?:/|{any_of('out_of')}) ?(?P<top>{_NUMBER})(?:{points})?\)?)?"
    )
    scale = rf"(?:\([^()\n]{{0,40}}\)|(?:{any_of('out_of')}) {_NUMBER})"
    link = rf"(?:{word('final')}|{word('score_link')}|{scale}|[\s:=>\[\]\"'{{]|-(?= ))"
    names = [
        f"{prefix}{name}" for name in entries("score") + entries("loose_score") for prefix in ("", "final ", "overall ")
    ]
    spelled = "|".join(
        word for lists in languages().values() for group in lists["numbers"].values() for word in group.split()
    )
    return _Patterns(
        field=json_field_pattern(names),
        value=re.compile(value, re.I),
        cue=re.compile(rf"(?:{word('score')}|(?P<loose>{word('loose_score')})){link}{{0,12}}+", re.I),
        final=re.compile(word("final"), re.I),
        scale_first=re.compile(rf"(?<![\d.])({_NUMBER})(?:{points})? ?(?:{any_of('out_of_first')}) ?({_NUMBER})"),
        scale=re.compile(
            rf"(?:^|[.!] )(?:\w+ ){{0,2}}(?:{any_of('scale')}) (?:\d ?(?:-|to|à|a|al) ?)?(?P<top>\d{{1,3}}),",
            re.I | re.M,
        ),
        spelled=re.compile(
            rf"({word('score')}(?: ?:| is| of) ?)({spelled})(?= ?(?:[.\n(/]|$|{any_of('out_of')}))", re.I
        ),
        reporting=re.compile(word("reporting"), re.I),
    )
