"""Writes a run's results, and reports on one run or several."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from humanscope.analysis.compare import compare_runs
from humanscope.cards.comparison import comparison_page
from humanscope.cards.exports import write_items, write_scores
from humanscope.cards.page import MOST_BYTES, write_pages
from humanscope.cards.report import run_page
from humanscope.errors import InputError
from humanscope.runs.evidence.items import item_results
from humanscope.runs.evidence.views import evidence
from humanscope.runs.human_checks import human_fractions, write_fusion_tables
from humanscope.runs.opened import OpenRun
from humanscope.runs.scoring import ScoredRun, score


def write_results(run: OpenRun) -> ScoredRun:
    """scores.json, report.html, and for each rubric that people rated, the tables that `fuse` reads."""
    scored = score(run)
    scored.summary.write(run.folder.scores_file)
    for result in scored.rubric_results:
        if human_fractions(run, result):
            write_fusion_tables(run, result, run.folder.path / "fusion" / result.rubric.name)
    write_report({run.folder.path.name: scored}, run.folder.report_file)
    return scored


def check_destination(out: Path, *, items: bool) -> None:
    if items and out.suffix.lower() not in (".md", ".csv"):
        raise InputError(f"{out} should end in .md or .csv for --items.")
    if out.suffix.lower() not in (".html", ".md", ".csv"):
        raise InputError(f"{out} should end in .html or .md or .csv.")


def write_report(
    runs: Mapping[str, ScoredRun],
    out: Path,
    *,
    items: bool = False,
    images: bool | None = None,
    published: bool = False,
) -> None:
    """The file's ending decides its format. Without `images`, each run's own choice holds."""
    check_destination(out, items=items)
    if items:
        return write_items(out, {name: list(item_results(scored)) for name, scored in runs.items()})
    if out.suffix.lower() == ".csv":
        return write_scores(out, {name: scored.summary for name, scored in runs.items()})
    pages = []
    if len(runs) > 1 or published:
        summaries = {name: scored.summary for name, scored in runs.items()}
        pages.append(comparison_page(compare_runs(runs), summaries, published=published))
    models = [scored.run.manifest.title for scored in runs.values()]
    for name, scored in runs.items():
        shown = out.suffix.lower() == ".html" and (scored.run.scoring.images if images is None else images)
        cases = evidence(scored, images=shown)
        page = run_page(scored.run.manifest, scored.summary, cases, MOST_BYTES // len(runs))
        if models.count(scored.run.manifest.title) > 1:
            page = replace(page, card=replace(page.card, title=f"{name}: {page.card.title}"))
        pages.append(page)
    return write_pages(out, pages)
