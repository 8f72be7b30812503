"""`humanscope fuse`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from humanscope.cards.output import notify, say
from humanscope.core.errors import InputError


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
    combiner: Annotated[str | None, Option(help="ridge (the default) or boosting.")] = None,
    dimension: Annotated[list[str] | None, Option(metavar="JUDGES=HUMAN", help="Pairs two dimensions' names.")] = None,
    seed: Annotated[int | None, Option(min=0, help="For folds and resamples. Default: 0.")] = None,
    declare: Annotated[
        bool, Option("--declare", help="Fix the panel in DIR and print its hash; read no labels.")
    ] = False,
) -> None:
    """Learn to combine judges' scores, and test whether that beats the best judge."""

    from humanscope.cards.fusion_summary import fusion_page, fusion_tables
    from humanscope.cards.page import write_pages
    from humanscope.cards.terminal import print_tables
    from humanscope.core.files import write_json
    from humanscope.core.tables import column_name
    from humanscope.fusion.combiners import COMBINERS
    from humanscope.fusion.saved import Combiner, Declaration
    from humanscope.fusion.study import study
    from humanscope.fusion.tables import join_humans, read_judges

    if declare == bool(humans):
        raise InputError("give --humans, or --declare without it: a panel is declared before its labels are read.")
    if combiner not in (None, *COMBINERS):
        raise InputError(f"--combiner is {' or '.join(COMBINERS)}, not {combiner!r}.")
    scores, declaration_file = read_judges(judges), out / "declaration.json"
    declared = Declaration.read(declaration_file) if declaration_file.exists() else None
    if (declared and (declare or panel or combiner or seed is not None)) or (
        declare and (out / "fusion.json").exists()
    ):
        raise InputError(f"{out} already holds a declared or finished analysis. Choose a new --out for another.")
    scores = declared.panel(scores) if declared else scores.of_judges(panel.split(",")) if panel else scores
    combiner, seed = (declared.combiner, declared.seed) if declared else (combiner or "ridge", seed or 0)
    if humans is None:
        out.mkdir(parents=True, exist_ok=True)
        (declared := Declaration.of(scores, combiner, seed)).write(declaration_file)
        say(f"Declared {', '.join(declared.judges)} with {combiner}. Hash: {declared.hash}")
        return
    scores, ratings, unjudged = join_humans(scores, humans, items)
    if unjudged:
        notify(f"{unjudged:,} rated items have no judge's score, and are left out.")
    if not items:
        notify(
            "Without --items, each item is its own group. If items share an image or a prompt, scores will be too high."
        )
    pairs = {
        column_name(ours): column_name(theirs) for ours, _, theirs in (text.partition("=") for text in dimension or ())
    }
    result = study(scores, ratings, combiner=combiner, seed=seed, dimensions=pairs)
    out.mkdir(parents=True, exist_ok=True)
    report = result.report | {"declaration": declared.hash if declared else None}
    write_json(out / "fusion.json", report)
    write_pages(out / "report.html", [fusion_page(report)])
    Combiner.of(result, scores, ratings).write(out / "combiner.json")
    print_tables(fusion_tables(result.report))
    say(f"\n{result.report['conclusion']}", "bold")
    say(f"Wrote fusion.json, combiner.json and report.html in {out}")
