"""`report.html`: the scorecard as one file that opens offline."""

from humanscope.cards.pages import render
from humanscope.cards.scorecard import scorecard
from humanscope.core.manifest import Manifest
from humanscope.core.scores import Scores


def report_page(manifest: Manifest, scores: Scores) -> str:
    return render("report.html", card=scorecard(manifest, scores), manifest=manifest, scores=scores)
