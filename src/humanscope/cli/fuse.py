"""`humanscope fuse`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from humanscope.cli import options as shared
from humanscope.progress import notify, progress_bar, say


def fuse(
    judges: Annotated[
        Path, Option(metavar="FILE", help="A table of item_id, judge, family, dimension, repeat, score.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="For fusion.json, combiner.json and report.html.")],
    humans: Annotated[
        Path | None, Option(metavar="FILE", help="item_id, rater, dimension, score; or EVA's or PARA's file.")
    ] = None,
    items: Annotated[Path | None, Option(metavar="FILE", help="item_id, group and optionally system.")] = None,
    panel: Annotated[str | None, Option(metavar="A,B,C", help="The judges to use. Default: all.")] = None,
    combiner: Annotated[
        str | None, Option(help="cautious (the default), which falls back towards the best judge; ridge; or boosting.")
    ] = None,
    dimension: Annotated[list[str] | None, Option(metavar="JUDGES=HUMAN", help="Pairs two dimensions' names.")] = None,
    seed: Annotated[int | None, Option(min=0, help="For folds and resamples. Default: 0.")] = None,
    declare: Annotated[
        bool, Option("--declare", help="Fix the panel in DIR and print its hash; read no labels.")
    ] = False,
    encoding: shared.Encoding = None,
) -> None:
    """Learn to combine judges' scores, and test whether that beats the best judge."""

    from humanscope.cards.fusion import fusion_page, fusion_tables
    from humanscope.cards.page import write_pages
    from humanscope.cards.table import print_tables
    from humanscope.fusion.fuse import FusionOptions, check_declaring, declare_panel, fuse_panel

    check_declaring(declare=declare, has_humans=humans is not None)
    dimensions = {ours: theirs for ours, _, theirs in (text.partition("=") for text in dimension or ())}
    options = FusionOptions(panel.split(",") if panel else None, combiner, seed, dimensions)
    if humans is None:
        declared = declare_panel(judges, out, options)
        say(f"Declared {', '.join(declared.judges)} with {declared.combiner}. Hash: {declared.hash}")
        return
    report = fuse_panel(judges, humans, items, out, options, notify, progress_bar, lambda text: say(text, "bold"))
    write_pages(out / "report.html", [fusion_page(report)])
    print_tables(fusion_tables(report))
    say(f"\n{report['headline']}", "bold")
    say(f"Wrote fusion.json, combiner.json and report.html in {out}")
