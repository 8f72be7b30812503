"""A scored run, as data frames."""

from pathlib import Path
from typing import Any

import pandas as pd

from humanscope.api.arguments import Place, as_path
from humanscope.cards import exports
from humanscope.cards.scorecard import scorecard
from humanscope.cards.templating import render
from humanscope.runs.evidence.items import item_results
from humanscope.runs.reporting import write_report
from humanscope.runs.scoring import ScoredRun


class Run:
    """A run's results, from `run`, `score`, `import_replies` or `load_run`. It can stand wherever a run's path can.

    Attributes:
        path: The run's folder.
    """

    def __init__(self, scored: ScoredRun) -> None:
        self._scored, self._summary = scored, scored.summary
        self.path: Path = scored.run.folder.path

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        manifest = self._scored.run.manifest
        return f"<Run {self.path}: {manifest.title} on {manifest.corpus.name}>"

    def _repr_html_(self) -> str:
        """The scorecard, for a notebook."""
        return render("notebook.html", card=scorecard(self._scored.run.manifest, self._summary))

    @property
    def manifest(self) -> dict[str, Any]:
        """What decided the run's replies, as in manifest.json."""
        return self._scored.run.manifest.model_dump(mode="json")

    @property
    def complete(self) -> bool:
        """Whether every reply, judgment and metric's value is there."""
        return not (self._summary.n_missing or self._summary.n_judgments_missing or self._summary.n_values_missing)

    @property
    def principles(self) -> pd.DataFrame:
        """A row for each principle, by its name."""
        return pd.DataFrame(exports.principle_rows(self._summary)).set_index("principle")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each score in each slice."""
        return pd.DataFrame(exports.score_rows(self._summary))

    @property
    def findings(self) -> list[dict[str, Any]]:
        """What the run shows, worst first, as in scores.json."""
        return [finding.model_dump(mode="json") for finding in self._summary.findings]

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each task, metric and group or cue: task, metric, by, group, value, ci_low, ci_high, n."""
        return pd.DataFrame(exports.group_rows(self._summary), columns=list(exports.GROUP_COLUMNS))

    @property
    def items(self) -> pd.DataFrame:
        """A row for each item, with its response and a column for each measure."""
        return pd.DataFrame(exports.item_rows(item_results(self._scored)))

    def report(self, out: Place, *, items: bool = False, images: bool | None = None) -> Path:
        """Writes the report, or an export.

        Args:
            out: The file, whose ending is .html, .md or .csv.
            items: Write a row for each item instead, as .csv or .md.
            images: Whether the page shows photos. Default: as the run was told.
        """
        write_report({self.path.name: self._scored}, path := as_path(out, "out"), items=items, images=images)
        return path
