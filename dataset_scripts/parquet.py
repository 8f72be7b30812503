"""Writes one Parquet file of a corpus."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from humanscope.core.images import Photo
from humanscope.core.items import COLUMNS, Item

_GROUP_BYTES = 48 << 20
"""A row group's size once each row holds its own copy of the image, as it does in memory."""
_GROUP_ROWS = 5_000
_TYPES = {
    "image": pa.struct([("bytes", pa.binary()), ("path", pa.string())]),
    **dict.fromkeys(("answers", "options"), pa.list_(pa.string())),
    **dict.fromkeys(("answer_index", "severity", "width", "height"), pa.int64()),
    "boxes": pa.list_(pa.list_(pa.float64())),
}


def corpus_schema(group_columns: Sequence[str]) -> pa.Schema:
    names = [*COLUMNS[:2], "image", *COLUMNS[2:], *group_columns]
    features = json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})
    return pa.schema([(name, _TYPES.get(name, pa.string())) for name in names], {"huggingface": features})


def write_file(path: Path, schema: pa.Schema, photos: Iterable[tuple[Photo, list[Item]]]) -> None:
    """Dictionary encoding stores an image once in a row group, however many rows show it."""
    path.parent.mkdir(exist_ok=True)
    with pq.ParquetWriter(path, schema, dictionary_pagesize_limit=1 << 30, write_statistics=False) as writer:
        for rows in _row_groups(photos):
            writer.write_table(pa.Table.from_pylist(rows, schema))


def _row_groups(photos: Iterable[tuple[Photo, list[Item]]]) -> Iterator[list[dict[str, Any]]]:
    rows: list[dict[str, Any]] = []
    size = 0
    for photo, items in photos:
        for position, item in enumerate(items):
            # A group ends between images, unless one image's rows alone would overflow it.
            if rows and (
                size > 2 * _GROUP_BYTES or (position == 0 and (size > _GROUP_BYTES or len(rows) > _GROUP_ROWS))
            ):
                yield rows
                rows, size = [], 0
            rows.append(item.to_row() | {"image": {"bytes": photo.data, "path": None}})
            size += len(photo.data)
    yield rows
