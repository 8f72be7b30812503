"""A page of findings, charts and tables, written as one self-contained HTML file or as Markdown."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from humanscope.cards.cases import Browser
from humanscope.cards.charts import Chart, Intervals
from humanscope.cards.table import Card, Table
from humanscope.cards.templating import render, template_text
from humanscope.storage.files import write_atomically

MOST_BYTES = 11_500_000
"""For photos and cases. Charts and tables are capped too, which keeps a file under 15 MB."""


@dataclass(frozen=True)
class Section:
    title: str
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Page:
    card: Card
    lead: Intervals | Table
    """What stands beside the findings."""
    sections: Sequence[Section] = ()
    browser: Browser | None = None
    provenance: dict[str, str] = field(default_factory=dict)


def write_pages(path: Path, pages: Sequence[Page]) -> None:
    if path.suffix.lower() == ".md":
        text = render("report.md", pages=pages)
    else:
        script = template_text("report.js")
        script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        text = render("report.html", pages=pages, script=script, script_hash=script_hash)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, [text.encode("utf-8", "replace")])
