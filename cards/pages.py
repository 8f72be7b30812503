"""Fills templates so that users' and models' text stays text."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def markdown_text(value: object) -> str:
    """One line with no markup, safe in a table cell."""
    return re.sub(r"[\\`*_\[\]<>|#!&~$]|(?<=:)/|(?<=www)\.", r"\\\g<0>", " ".join(str(value).split()))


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
    environment.filters["md"] = markdown_text
    return environment
