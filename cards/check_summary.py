"""What `humanscope check` found, as a table."""

from collections.abc import Mapping
from typing import Any

from humanscope.cards.table import Table
from humanscope.errors import brief

_SIGHT = {True: "seen", False: "not seen", None: "not known"}
_WITHOUT = {
    "max_tokens": "max_completion_tokens is sent instead",
    "temperature": "replies will vary between runs",
    "seed": "--samples will vary between runs",
    "logprobs": "as a judge, its score is read from its reply",
}


def check_table(check: Mapping[str, Any]) -> Table:
    rows = []
    if check["server"]:
        variable = check["key_variable"]
        rows.append(["Server", "answers", check["server"]])
        rows.append(["Key", "works", f"from {variable}"] if variable else ["Key", "none sent", ""])
    rows.append(["Image", _SIGHT[check["sees_image"]], f"it replied {brief(repr(check['reply']), 100)}"])
    for name, support in check["settings"].items():
        rows.append([name, support, "" if support == "accepted" else _WITHOUT.get(name, "")])
    notes = [f"The reply took {check['seconds']:.1f} seconds."]
    return Table(check["model"], ["Check", "Result", "Detail"], rows, numeric=slice(0), notes=notes)
