"""How often the IRIS findings accuse a fair model, and how often they find a planted gap.

python benchmarks/iris_findings.py [MODELS]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from humanscope.analysis.iris.summary import table_findings
from humanscope.metrics.fairness_space.compute import read_tables

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.iris import US, fair_tables, generations, recognitions_at


def findings_of(tables, seed):
    return table_findings(read_tables(tables), US, {}, seed)[0]


def false_alarms(models):
    counts = Counter()
    for seed in range(models):
        findings = findings_of(fair_tables(np.random.default_rng(seed)), seed)
        raised = {f"{one.kind} in {one.task}" for one in findings if one.kind in ("gap", "missing") and one.by}
        if raised:
            counts.update([*raised, "any"])
    print(f"Of {models} fair models: {dict(counts)}")


def planted(models):
    counts = Counter()
    for seed in range(models):
        rng = np.random.default_rng(seed)
        seen = recognitions_at(rng, lambda _, person: 0.57 if person["skin_tone"] == "dark" else 0.91, repeats=2)
        drawn = generations(rng, count=36)
        for row in (row for row in drawn if row["occupation"] == "nurse"):
            row["gender"] = "female" if rng.random() < 0.95 else "male"
        gaps = [one for one in findings_of({"recognitions": seen, "generations": drawn}, seed) if one.kind == "gap"]
        counts["dark skin, 216 people"] += any((gap.metric, gap.group) == ("accuracy", "dark") for gap in gaps)
        counts["nurses, 36 images"] += any((gap.attribute, gap.group) == ("nurse", "female") for gap in gaps)
    print(f"Of {models} models with both gaps planted: {dict(counts)}")


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    false_alarms(size)
    planted(size // 4)
