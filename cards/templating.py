"""Fills templates so that users' and models' text stays text."""

import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from humanscope.formatting import clipped, percent
from humanscope.progress import printable
from humanscope.schema.labels import LANGUAGES

_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»')


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def template_text(name: str) -> str:
    return (files("humanscope.cards") / "templates" / name).read_text("utf-8")


def direction(text: str) -> str:
    """That of the sentence's own words. A browser goes by the first letter, which in `B. …` is Latin."""
    if not _RIGHT_TO_LEFT.search(text := text[:1000]):
        return "ltr"
    words = _WORD.findall(_QUOTATION.sub(" ", text)) or _WORD.findall(text)
    leftwards = [bool(_RIGHT_TO_LEFT.match(word)) for word in words]
    opening = words[: leftwards.index(True)] if any(leftwards) else words
    # Labels and names begin with a capital. Other words show that the sentence itself has begun.
    if len(opening) > 1 and any(word.islower() for word in opening):
        return "ltr"
    return "rtl" if any(leftwards) and 2 * sum(leftwards) >= len(words) - len(opening) else "ltr"


def markdown_text(value: object) -> str:
    """One line with no markup, safe in a table cell."""
    return re.sub(r"[\\`*_\[\]<>|#!&~$]|(?<=:)/|(?<=www)\.", r"\\\g<0>", printable(" ".join(str(value).split())))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("humanscope.cards"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"md": markdown_text, "clip": clipped, "direction": direction}
    environment.filters |= {"percent": percent, "printable": printable}
    environment.globals["language_code"] = lambda name: LANGUAGES[name].code if name in LANGUAGES else ""
    return environment
