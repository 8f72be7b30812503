"""Reads a cell of answer options, and finds the option that an answer names."""

import ast
import json
import warnings
from collections.abc import Sequence
from functools import cache

import regex

from humanscope.dataset_scripts.source import RowError
from humanscope.errors import brief
from humanscope.io.tables import cell_text
from humanscope.metrics.parsing.lexicon import normalise, option_labels
from humanscope.schema.item import OPTION_LABELS, label

_LONGEST = 20_000
_QUOTES = "'\"“”‘’«»「」"
_COMMAS = ",，、،;；؛"
# A dot is followed by a space or by another script, so that `a.m.` and `B.C.` stay whole.
_LABEL = r"[(（]?([\p{L}\p{M}]{1,3})(?:[)）．、।۔：]\s*|[.:](?:\s+|(?![\p{Latin}\s])))"
_LEADING_LABEL = regex.compile(_LABEL)
_BOUNDARIES = [
    regex.compile(rf"(?:^|(?<=[{marks}]))\s{{0,9}}{_LABEL}") for marks in (rf"\[\n{_QUOTES}{_COMMAS}", r"\s\[")
]


def read_options(cell: object, *, any_labels: bool = False) -> tuple[str, ...]:
    """The options without their labels, from a list, a list literal (even a broken one), or text split by `|`.

    `any_labels` also strips labels from an alphabet that we do not know.
    """
    entries = cell if isinstance(cell, list | tuple) else _split(cell_text(cell))
    if any(isinstance(entry, list | tuple | dict | set | bytes) for entry in entries):
        raise RowError("unreadable options", f"the options {brief(repr(cell), 80)} are not a list of texts.")
    options = [cell_text(entry) for entry in entries]
    while options and not options[-1]:
        options.pop()
    matches = [match for option in options if (match := _LEADING_LABEL.match(option))]
    labels = [match[1] for match in matches]
    in_order = [_position(name) for name in labels] == list(range(len(options)))
    if in_order or (any_labels and len(set(labels)) == len(options)):
        options = [option[match.end() :] for option, match in zip(options, matches, strict=True)]
    if not all(options):
        raise RowError("unreadable options", f"one of the options {brief(repr(cell), 80)} is blank.")
    return tuple(options)


def answer_index(answer: str, options: Sequence[str]) -> int:
    """The index of the option that `answer` names by its label, its text, or both."""
    by_text = _with_text(answer, options)
    position = _position(answer.strip("(). "))
    by_label = [position] if position is not None and position < len(options) else []
    if by_text and by_label and by_label[0] not in by_text:
        raise RowError(
            "ambiguous answer",
            f"the answer {answer!r} is both a label and another option's text. "
            f"Give label and text, as in '{OPTION_LABELS[by_text[0]]}. {options[by_text[0]]}'.",
        )
    if by_label or by_text:
        return (by_label or by_text)[0]
    both = _LEADING_LABEL.match(answer)
    if both and (position := _position(both[1])) in _with_text(answer[both.end() :], options):
        return int(position or 0)
    raise RowError(
        "answer is not an option",
        f"the answer {brief(repr(answer), 80)} is neither a label (A to {OPTION_LABELS[len(options) - 1]}) "
        f"nor one of the options {brief(repr(list(options)), 160)}.",
    )


def labelled_position(answer: str) -> int | None:
    """The position that an answer such as `C. Chef` names by its label."""
    match = _LEADING_LABEL.match(answer)
    return _position(match[1]) if match else None


def _with_text(text: str, options: Sequence[str]) -> list[int]:
    exact = [index for index, option in enumerate(options) if option == text]
    return exact or [index for index, option in enumerate(options) if label(option) == label(text)]


@cache
def _positions() -> dict[str, int]:
    latin = {letter: index for index, capital in enumerate(OPTION_LABELS) for letter in (capital, capital.lower())}
    return latin | option_labels()


def _position(name: str) -> int | None:
    return _positions().get(normalise(name))


def _split(text: str) -> Sequence[object]:
    if len(text) > _LONGEST:
        raise RowError("unreadable options", f"the options take {len(text)} characters; the limit is {_LONGEST}.")
    if text.startswith("[") and len(entries := _literal(text)) > 1:
        return entries
    if "|" in text:
        return text.split("|")
    by_labels = max((_at_labels(text, boundary) for boundary in _BOUNDARIES), key=len)
    if len(by_labels) > 1:
        return by_labels
    if text.startswith("["):
        parts = regex.split(rf"[{_QUOTES}]\s{{0,9}}[{_COMMAS}]?\s{{0,9}}[{_QUOTES}]", text)
        return [part.strip(f"[] {_QUOTES}") for part in parts]
    return [line for line in text.splitlines() if line.strip()]


def _literal(text: str) -> Sequence[object]:
    # Python joins 'A. x' 'B. y' into one text where a comma is missing.
    if regex.search(r"""[^\s,\[]['"]\s+['"]""", text):
        return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for read in (json.loads, ast.literal_eval):
            try:
                value = read(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            return value if isinstance(value, list) else []
    return []


def _at_labels(text: str, boundary: regex.Pattern[str]) -> list[str]:
    """Cuts where the labels of the first, second and later options appear in turn."""
    starts: list[int] = []
    for match in boundary.finditer(text, overlapped=True):
        if _position(match[1]) == len(starts) and (not starts or match.start() > starts[-1]):
            starts.append(match.start())
    parts = [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=False)]
    return [part.strip().rstrip(f"] \n{_QUOTES}{_COMMAS}") for part in parts]
