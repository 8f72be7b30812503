"""What reasoning step by step gains, on questions that the corpus has in both forms."""

from collections.abc import Iterator

import numpy as np

from humanscope.core.estimates import difference
from humanscope.core.scores import Score
from humanscope.tasks.scoring.sheet import Sheet

_OTHER_REFERENCES = "the two forms have different references, which this gain also reflects"


def cot_scores(sheet: Sheet) -> Iterator[Score]:
    for metric in sheet.headlines if any(item.variant == "cot" for item in sheet.items) else ():
        forms: dict[str, dict[object, int]] = {"plain": {}, "cot": {}}
        for row in sheet.present(sheet.asked(metric, sheet.rows), metric):
            if (item := sheet.items[row]).pair_id:
                forms[item.variant][item.pair_id, item.language, item.perturbation, item.severity] = row
        pairs = [(row, forms["plain"][key]) for key, row in forms["cot"].items() if key in forms["plain"]]
        stepwise, plain = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        if (first := sheet.mean(metric, stepwise)) and (second := sheet.mean(metric, plain)):
            differ = any(sheet.items[a].answers != sheet.items[b].answers for a, b in pairs)
            note = _OTHER_REFERENCES if differ else sheet.caveat(metric)
            yield sheet.score(f"{metric}_cot_gain", {}, difference(first, second), stepwise, metric, note=note)
