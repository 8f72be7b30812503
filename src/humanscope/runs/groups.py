"""A user's own group labels, joined to a run's items by image_id."""

from collections.abc import Collection
from pathlib import Path

from humanscope.core.errors import InputError
from humanscope.core.items import GROUP_PREFIX, label
from humanscope.core.paths import image_name
from humanscope.core.tables import read_table


def read_groups(path: Path, image_ids: Collection[str]) -> dict[str, dict[str, str]]:
    """The `group_*` columns; where there are none, every column beside image_id."""
    groups: dict[str, dict[str, str]] = {}
    for row in read_table(path, ("image_id",)):
        with row.located():
            if not (image_id := row.text("image_id")):
                raise InputError("image_id is blank.")
            labels = row.groups()
            if not any(name.startswith(GROUP_PREFIX) for name in row.cells):
                named = (name for name in row.cells if name not in ("", "image_id"))
                labels = {GROUP_PREFIX + name: value for name in named if (value := label(row.text(name)))}
            known = groups.setdefault(image_id if image_id in image_ids else image_name(image_id), {})
            for column, value in labels.items():
                if known.setdefault(column, value) != value:
                    raise InputError(
                        f"{column} of {image_id} is {value!r} here and {known[column]!r} in an earlier row."
                    )
    if not any(groups.values()):
        raise InputError(f"{path} has no group label: add a column such as group_gender.")
    if not any(labels and image_id in image_ids for image_id, labels in groups.items()):
        raise InputError(
            f"no image_id in {path} is in this run. The file has {next(iter(groups))!r}, the run {min(image_ids)!r}."
        )
    return groups
