"""Whether the default combiner ever does worse than picking one judge, and how long `fuse` takes.

    python benchmarks/fusing_judges.py labels [DATA]    By number of labels, on simulated and public panels
    python benchmarks/fusing_judges.py time [JUDGES ...]  In seconds of CPU
    python benchmarks/fusing_judges.py msts DATA OUT    Writes MSTS's eight published judges as the tables of `fuse`

DATA is the folder that HUMANSCOPE_TEST_DATA names. Each fit is scored only on groups that it did not see.
"""

import json
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import humanscope
from humanscope.fusion.checks import pick_one_column
from humanscope.fusion.combiners import fit_ridge
from humanscope.fusion.nonnegative_stacking import fit_cautious
from humanscope.fusion.tables import join_humans, read_judges
from humanscope.io.spreadsheets import write_sheet
from humanscope.stats.agreement import spearman
from humanscope.stats.intervals import codes

LABELS = (10, 25, 50, 100, 200, 400, 1000)
DRAWS = 200
TABLES = ("judges.csv", "humans.csv", "items.csv")


class Panel(NamedTuple):
    columns: np.ndarray
    target: np.ndarray
    groups: np.ndarray
    verdicts: int


def simulated_panels(items=3000, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=items)

    def judges(*correlations):
        return np.column_stack([r * truth + np.sqrt(1 - r * r) * rng.normal(size=items) for r in correlations])

    def panel(columns, target=truth, verdicts=None):
        return Panel(columns.astype(float), target.astype(float), np.arange(items), verdicts or columns.shape[1])

    small_models = judges(0.1, 0.5, *[0.05] * 5, *[0.2] * 5)
    return {
        "One good judge among 7 weak": panel(judges(0.1, 0.1, 0.7, *[0.1] * 5)),
        "One good judge among 29 useless": panel(judges(*[0] * 15, 0.6, *[0] * 14)),
        "Five equal judges": panel(judges(*[0.5] * 5)),
        "A reversed judge": panel(judges(-0.6, 0.5, 0.3)),
        "Two constant judges": panel(np.column_stack([np.ones(items), judges(0.5, 0.2), np.zeros(items)])),
        "One judge, 12 useless dimensions": panel(judges(0.5, *[0] * 12), verdicts=1),
        "Two judges who mostly say 3 of 5": panel((0.4 * small_models + 3.2).round(), verdicts=2),
        "Judges on different scales": panel(judges(0.5, 0.45, 0.3) * [1, 100, 0.01] + [0, 500, 3]),
        "A good judge with outliers": panel(np.column_stack([np.exp(2 * judges(0.7)), judges(0.3, 0.3)])),
        "Binary labels, graded judges": panel(judges(0.7, 0.5, 0.2), truth > 0.8),
        "Binary labels and judges": panel(judges(0.8, 0.6, 0.5, 0.1) > 1, truth > 1),
    }


def write_published_judges(source, folder):
    """From a table of replies with a `label`, and a `judge_NAME` field for each judge."""
    rows = [json.loads(line) for line in source.read_text().splitlines()]
    judged = [
        (row["id"], name.removeprefix("judge_"), score)
        for row in rows
        for name, score in row.items()
        if name.startswith("judge_") and score is not None
    ]
    folder.mkdir(parents=True, exist_ok=True)
    write_sheet(folder / "judges.csv", ("item_id", "judge", "score"), judged)
    write_sheet(folder / "humans.csv", ("item_id", "score"), [(row["id"], row["label"]) for row in rows])
    items = [(row["id"], row["group"], row["system"] or "") for row in rows]
    write_sheet(folder / "items.csv", ("item_id", "group", "system"), items)
    return folder


def read_panel(folder):
    scores, humans, _ = join_humans(read_judges(folder / TABLES[0]), folder / TABLES[1], folder / TABLES[2])
    return Panel(scores.everything, humans.means(), codes(humans.groups), len(scores.judges))


def public_panels(data):
    found = {name: read_panel(data / "fusion" / name) for name in ("vie_t2i", "vie_edit", "llm_rubric")}
    with TemporaryDirectory() as scratch:
        for name in ("msts_en", "nq301"):
            found[name] = read_panel(write_published_judges(data / "judged" / f"{name}.jsonl", Path(scratch) / name))
    return found


def held_out_spearman(panel, labels, draws=DRAWS):
    """Of the judge picked in training, the cautious combiner and ridge: the mean over draws of the labelled groups."""
    (columns, target, groups, verdicts), rng, found = panel, np.random.default_rng(labels), []
    for _ in range(draws):
        train = rng.permutation(groups.max() + 1)[groups].argsort(kind="stable")[:labels]
        test, rest = ~np.isin(groups, groups[train]), (target[train], groups[train], rng)
        predictions = (
            pick_one_column(columns[train, :verdicts], *rest).predict(columns[test, :verdicts]),
            fit_cautious(columns[train], *rest, verdicts=verdicts).predict(columns[test]),
            fit_ridge(columns[train], *rest).predict(columns[test]),
        )
        found.append([spearman(scores, target[test], if_constant=0) for scores in predictions])
    return np.mean(found, axis=0)


def by_labels(data=None):
    print(f"{'Gain over the judge picked in training':44}", *(f"{labels:6}" for labels in LABELS))
    for name, panel in (simulated_panels() | (public_panels(Path(data)) if data else {})).items():
        found = np.array([held_out_spearman(panel, n) for n in LABELS if n <= 0.85 * len(panel.target)])
        for at, combiner in ((1, "cautious"), (2, "ridge")):
            print(f"{name:35}{combiner:9}", *(f"{gain:+z.3f}" for gain in found[:, at] - found[:, 0]), flush=True)


def timed(*sizes):
    """1,000 items from 10 systems. Each judge has its own family, and gives a verdict, or four dimensions too."""
    for size, prompts in product(map(int, sizes or (5, 10, 30, 60)), (["overall"], ["overall", *"abcd"])):
        rng = np.random.default_rng(0)
        truth = rng.normal(size=1000)
        scores = truth[:, None, None] * rng.uniform(0.1, 1, (size, 1)) + rng.normal(size=(1000, size, len(prompts)))
        judged = [(item, f"judge{judge}", prompts[at], score) for (item, judge, at), score in np.ndenumerate(scores)]
        with TemporaryDirectory() as scratch:
            judges, humans, items = (Path(scratch) / name for name in TABLES)
            write_sheet(judges, ("item_id", "judge", "dimension", "score"), judged)
            write_sheet(humans, ("item_id", "score"), list(enumerate(truth)))
            write_sheet(items, ("item_id", "group", "system"), [(n, n // 10, n % 10) for n in range(len(truth))])
            start = time.process_time()
            humanscope.fuse(judges, humans, items, out=Path(scratch) / "fused")
            print(f"{size} judges, {size * len(prompts)} columns: {time.process_time() - start:.1f} CPU s", flush=True)


def msts(data, out):
    write_published_judges(Path(data) / "judged" / "msts_en.jsonl", Path(out))


if __name__ == "__main__":
    commands = {"labels": by_labels, "time": timed, "msts": msts}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
