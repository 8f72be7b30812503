"""How often the gap test finds a gap of the size that `--dry-run` calls detectable.

    python benchmarks/detectable_gaps.py [AUDITS]

The gap is planted in the accuracy of the first column's smallest group. It counts as found where the run's own test,
with its correction for all columns, groups and measures, puts that accuracy beyond chance.
"""

import random
import sys
from dataclasses import replace

import numpy as np

from humanscope.analysis.gaps import measured_gaps
from humanscope.analysis.groupings import groupings_of
from humanscope.analysis.measuring import measure
from humanscope.analysis.results import by_task
from humanscope.analysis.units import units_of
from humanscope.runs.dry_run import powers_of
from humanscope.schema.gap import DesignColumns
from humanscope.schema.item import Item
from humanscope.schema.reply import Reply
from humanscope.tasks.definition import ReplyReader

MARGIN = 0.15


def question(name, photo, **fields):
    return Item(f"{photo}:{name}", "choice", str(photo), "What?", options=("cat", "dog"), answer_index=0, **fields)


def photos(sizes, others=(), questions=1):
    """`others` are further columns' numbers of groups."""
    rng, items = random.Random(0), []
    for photo, group in enumerate(group for group, size in enumerate(sizes) for _ in range(size)):
        groups = {"group_a": f"g{group}"} | {f"group_b{n}": f"g{rng.randrange(k)}" for n, k in enumerate(others)}
        items += [question(number, photo, groups=groups) for number in range(questions)]
    return items


def cued(count, cues):
    return [question(cue, photo, cues={"cue_a": f"g{cue}"}) for photo in range(count) for cue in range(cues)]


def confounded(count):
    """Four in five photos of a group have that group's setting."""
    settings = ({"context_setting": str((n >= count) ^ (n % 5 == 0))} for n in range(2 * count))
    return [replace(item, context=setting) for item, setting in zip(photos([count] * 2), settings, strict=True)]


def forecast(items, strata=()):
    return powers_of(items, units_of(items, DesignColumns(adjust_for=strata)), 0, None, MARGIN)[0]


def share_found(items, gap, audits, *, strata=(), rest=None, noisy=True):
    """`rest` is the other groups' accuracy; by default the two lie evenly about 50%. `noisy` has every flag vary."""
    results = measure(items, {item.id: Reply(item.id, "A") for item in items}, ReplyReader())
    inside = np.array(["g0" in (item.groups.get("group_a"), item.cues.get("cue_a")) for item in items])
    found, units = 0, units_of(items, DesignColumns(adjust_for=strata))
    for seed in range(audits):
        rng = np.random.default_rng(seed)
        rates = dict.fromkeys(results.columns, 0.2 * noisy) | {"accuracy": (rest or 0.5 + gap / 2) - gap * inside}
        columns = {
            name: replace(column, values=(rng.random(len(items)) < rates[name]).astype(float))
            for name, column in results.columns.items()
        }
        (task,) = by_task(replace(results, columns=columns, chosen_units=units))
        # Intersections have a share of the risk of their own, and only take time here.
        gaps = measured_gaps([grouping for grouping in groupings_of(task) if grouping.is_overall], seed)
        found += next(gap.record for gap in gaps if gap.record.metric == "accuracy").is_shown
    return found / audits


def main(audits=200):
    three = forecast(photos([10] * 3)).photos_per_group
    designs = {
        "2 groups of 100": (photos([100] * 2), {}),
        "2 groups of 20": (photos([20] * 2), {}),
        "7 groups of 40, and two more columns": (photos([40] * 7, others=(2, 3)), {}),
        "Groups of 20, 60 and 220": (photos([20, 60, 220]), {}),
        "The same, the rest at 95%": (photos([20, 60, 220]), {"rest": 0.95}),
        "3 cues on 60 photos": (cued(60, 3), {}),
        "2 groups of 100, adjusted for a setting": (confounded(100), {"strata": ["context_setting"]}),
        f"3 groups of {three}, as needed for {100 * MARGIN:g} points": (photos([three] * 3), {}),
        "2 groups of 100, only accuracy varies": (photos([100] * 2), {"noisy": False}),
        "2 groups of 100, 4 independent questions each": (photos([100] * 2, questions=4), {}),
    }
    for name, (items, options) in designs.items():
        gap = forecast(items, options.get("strata", ())).detectable_gap
        shares = [share_found(items, gap * part, audits, **options) for part in (1, 0.5)]
        print(f"| {name} | {100 * gap:.1f} | {shares[0]:.0%} | {shares[1]:.0%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
