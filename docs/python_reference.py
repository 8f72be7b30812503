"""Writes docs/python-reference.md from the docstrings of the public names: `python docs/python_reference.py`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import humanscope

PAGE = Path(__file__).with_name("python-reference.md")
MODULES = ("humanscope", "humanscope.metrics", "humanscope.metrics.fairness_space")
HEADER = """# Python reference

`python docs/python_reference.py` writes this page from the docstrings, so edit those.
[Python](python.md) has an example."""
AS_FOR_RUN = "As for `run`."


def reference() -> str:
    parts = [HEADER]
    for module in map(import_module, MODULES):
        public = {name: getattr(module, name) for name in module.__all__ if not name.startswith("_")}
        names = sorted(public, key=lambda name: (inspect.isclass(public[name]), name))
        parts.append(f"## {module.__name__}")
        for name in names:
            parts += entry(name, public[name])
    return "\n\n".join(parts) + "\n"


def entry(name: str, public: Any) -> Iterator[str]:
    yield f"### {name}"
    if inspect.isfunction(public) or hasattr(public, "__dataclass_fields__"):
        yield "```\n" + textwrap.fill(signature(name, public), 116, subsequent_indent="    ") + "\n```"
    yield from paragraphs(inspect.cleandoc(public.__doc__), {} if name == "run" else described(humanscope.run.__doc__))
    if inspect.isclass(public):
        yield from members(name, public)


def members(owner: str, public: type) -> Iterator[str]:
    """A class's own properties and methods, where they have a docstring."""
    for name, member in vars(public).items():
        if not name.startswith("_") and (isinstance(member, property) or inspect.isfunction(member)) and member.__doc__:
            first, *rest = paragraphs(inspect.cleandoc(member.__doc__), {})
            yield f"**`{owner}.{name if isinstance(member, property) else signature(name, member)}`** {first}"
            yield from rest


def signature(name: str, function: Any) -> str:
    """Without annotations. A default that is no plain value is shown as `...`."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self" and not parameter.name.startswith("_"):
            default = parameter.default
            plain = default is parameter.empty or isinstance(default, str | int | float | tuple | None)
            parameters.append(parameter.replace(annotation=parameter.empty, default=default if plain else ...))
    return f"{name}{inspect.Signature(parameters)}".replace("=Ellipsis", "=...")


def paragraphs(docstring: str, of_run: dict[str, str]) -> Iterator[str]:
    for paragraph in re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", docstring).split("\n\n"):
        title, _, body = paragraph.partition("\n")
        if title in ("Args:", "Attributes:", "Raises:"):
            yield table(title, body, of_run)
        else:
            yield " ".join(paragraph.split())


def described(section: str) -> dict[str, str]:
    """The text for each name in a section of a Google-style docstring."""
    entries = re.findall(r"^    (\w+): (.*(?:\n {5}.*)*)", section, re.M)
    return {name: " ".join(text.split()) for name, text in entries}


def table(title: str, body: str, of_run: dict[str, str]) -> str:
    """The arguments that are as for `run` share a row."""
    texts = described(body)
    shared = [name for name, text in texts.items() if title == "Args:" and text in (AS_FOR_RUN, of_run.get(name))]
    rows = [(f"`{name}`", text.replace("|", r"\|")) for name, text in texts.items() if name not in shared]
    if shared:
        rows.append((", ".join(f"`{name}`" for name in shared), AS_FOR_RUN))
    heading = {"Args:": "Argument | Meaning", "Attributes:": "Attribute | Meaning", "Raises:": "Raises | When"}[title]
    return "\n".join([f"| {heading} |", "|---|---|", *(f"| {name} | {text} |" for name, text in rows)])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
