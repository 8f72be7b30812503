"""What `iris run` and `iris score` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from humanscope.cards.output import say

if TYPE_CHECKING:
    from humanscope.metrics.fairness_space.answers import Embed

ReferenceUs = Annotated[str | None, Option(metavar="FILE|iris", help="Default: BLS for gender and age.")]
ReferenceEu = Annotated[str | None, Option(metavar="FILE", help="Default: the IRIS authors' figures.")]
EmbeddingModel = Annotated[
    str | None, Option(help="Maps answers that name no class; or none. Default: all-MiniLM-L6-v2.")
]


def embedder(name: str | None) -> "Embed | None":
    from humanscope.models.embeddings import SENTENCE_MODEL, SentenceEmbedder

    return None if name == "none" else SentenceEmbedder(name or SENTENCE_MODEL)


def deliver(result: Mapping[str, Any], out: Path) -> None:
    from humanscope.cards.iris_page import iris_page
    from humanscope.cards.iris_summary import iris_cautions, iris_tables
    from humanscope.cards.page import write_pages
    from humanscope.cards.terminal import print_tables
    from humanscope.core.files import write_json

    out.mkdir(parents=True, exist_ok=True)
    write_json(out / "iris.json", result)
    write_pages(out / "report.html", [iris_page(result)])
    print_tables(iris_tables(result))
    for caution in iris_cautions(result):
        say(caution, "yellow")
    say(f"Wrote iris.json and report.html in {out}")
