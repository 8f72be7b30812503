"""A corpus from a plain folder of photos, with no questions and no labels."""

from humanscope.dataset_scripts import table
from humanscope.dataset_scripts.source import Log, Options, Source, require_path
from humanscope.formatting import plural
from humanscope.io.images import ENDINGS, image_paths, visible_files
from humanscope.io.table_formats import MemoryTable


def read(location: str | None, options: Options, log: Log) -> Source:
    folder = require_path(location, "a folder of photos")
    names = [path.relative_to(folder).as_posix() for path in image_paths(folder)]
    if others := [path for path in visible_files(folder) if path.suffix.lower() not in ENDINGS]:
        log.notes[f"left out {plural(len(others), 'file')} of a kind that is no photo, such as {others[0].name}"] = 1
    rows = [{"id": name, "image": name} for name in names]
    return table.read(MemoryTable(str(folder), lambda: rows, folder.resolve().name, parent=folder), options, log)
