"""Stage 1: photos from folders and feeds, with their origin and without their metadata."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from humanscope.dataset_scripts.curation.feeds import Fetcher, feed_entries, preview_image
from humanscope.dataset_scripts.curation.folder import Collected, Origin, Tally, Workshop
from humanscope.dataset_scripts.source import RowError
from humanscope.errors import InputError
from humanscope.io.images import ENDINGS, Photo, UnreadableImageError, date_taken, visible_files
from humanscope.io.tables import IMAGE_ALIASES, cell_text, read_table
from humanscope.models.concurrent import as_completed
from humanscope.progress import Watcher
from humanscope.schema.item import label
from humanscope.schema.licenses import UNKNOWN, license_name
from humanscope.storage.files import digest, find_file, image_name
from humanscope.storage.records import appending

_AT_ONCE = 4
_REPEAT = "the same file again"
_ALIASES = IMAGE_ALIASES | {"licence": "license", "url": "source", "title": "text", "caption": "text"}


@dataclass(frozen=True)
class _Candidate:
    key: str
    origin: Origin
    read: Callable[[], tuple[bytes, Origin]]


def collect(
    shop: Workshop,
    sources: Sequence[str],
    fetcher: Fetcher,
    metadata: Path | None,
    license: str | None,
    watcher: Watcher,
) -> Tally:
    """Copies new photos into the working folder, which must be locked. Dropped photos are tried again next time."""
    candidates = {
        candidate.key: candidate for source in sources for candidate in _candidates(source, fetcher, metadata, shop)
    }
    known = shop.attempts()
    hashes = {attempt.sha256 for attempt in known.values() if not attempt.dropped}
    waiting = [new for key, new in candidates.items() if key not in known or known[key].dropped not in (None, _REPEAT)]
    watcher.start("Collecting", len(candidates) - len(waiting), len(candidates))
    with appending(shop.photos_file) as append:
        for key, origin, result in as_completed(_fetched, waiting, lambda: _AT_ONCE):
            if license and origin.license == UNKNOWN:
                origin = origin.model_copy(update={"license": license_name(license)})
            if isinstance(result, Photo) and result.sha256 not in hashes:
                hashes.add(result.sha256)
                attempt = shop.store(key, origin, result)
            else:
                error = result if isinstance(result, RowError) else RowError(_REPEAT)
                attempt = Collected(key=key, origin=origin, dropped=error.reason, detail=str(error))
            append(attempt.model_dump(exclude_defaults=True))
            watcher.advance()
    return collected(shop)


def collected(shop: Workshop) -> Tally:
    tally = Tally("Collected")
    for attempt in shop.attempts().values():
        if attempt.dropped:
            tally.drop(attempt.dropped, f"{attempt.origin.source or attempt.origin.page}: {attempt.detail}")
        else:
            tally.kept["no licence" if attempt.origin.license == UNKNOWN else attempt.origin.license] += 1
    return tally


def _fetched(candidate: _Candidate) -> tuple[str, Origin, Photo | RowError]:
    try:
        data, origin = candidate.read()
        photo = Photo.from_bytes(data)
        return candidate.key, origin.model_copy(update={"date": origin.date or date_taken(data)}), photo
    except RowError as error:
        return candidate.key, candidate.origin, error
    except (UnreadableImageError, OSError) as error:
        return candidate.key, candidate.origin, RowError("not a readable image", str(error))


def _candidates(source: str, fetcher: Fetcher, metadata: Path | None, shop: Workshop) -> Iterator[_Candidate]:
    if not (is_address := bool(re.match(r"https?://", source, re.I))) and not Path(source).exists():
        raise InputError(f"{source} does not exist. Give a folder of photos, or a feed's address or file.")
    if not is_address and Path(source).is_dir():
        yield from _in_folder(Path(source), metadata, shop)
        return
    if metadata:
        raise InputError("--metadata describes a folder's photos, not a feed's.")
    for origin in feed_entries(source if is_address else Path(source).resolve().as_uri(), fetcher):
        yield _Candidate(
            digest([origin.source or origin.page or origin.text]), origin, partial(_download, origin, fetcher)
        )


def _download(origin: Origin, fetcher: Fetcher) -> tuple[bytes, Origin]:
    address = origin.source or preview_image(origin.page, fetcher)
    return fetcher.get(address)[0], origin.model_copy(update={"source": address})


def _in_folder(folder: Path, metadata: Path | None, shop: Workshop) -> Iterator[_Candidate]:
    """The photos in a folder. A photo's topic is its subfolder, unless the table gives one."""
    files = [path for path in visible_files(folder) if not path.resolve().is_relative_to(shop.path.resolve())]
    named = {image_name(path.relative_to(folder).as_posix()): path for path in files}
    if not (names := {name: path for name, path in named.items() if path.suffix.lower() in ENDINGS}):
        raise InputError(f"{folder} holds no photos: no file ends in {', '.join(ENDINGS)}.")
    for name, path in named.items():
        if name not in names and not (metadata and path.resolve() == metadata.resolve()):
            yield _Candidate(digest([name]), Origin(source=cell_text(name)), partial(_no_photo, path))
    described = _described(metadata, folder, names) if metadata else {}
    for name, path in names.items():
        from_path = {"source": cell_text(name), "topic": label(name.partition("/")[0]) if "/" in name else ""}
        origin = Origin.model_validate(from_path | described.get(name, {}))
        with path.open("rb") as stream:
            key = digest([name, hashlib.file_digest(stream, "sha256").hexdigest()])
        yield _Candidate(key, origin, partial(_local, path, origin))


def _local(path: Path, origin: Origin) -> tuple[bytes, Origin]:
    return path.read_bytes(), origin


def _no_photo(path: Path) -> NoReturn:
    raise RowError("not a photo", f"{path.suffix or 'a file with no ending'} is not an image format that we read")


def _described(table: Path, folder: Path, names: dict[str, Path]) -> dict[str, dict[str, str]]:
    """Each photo's origin from a metadata table, whose image paths are relative to the folder or to the table."""
    by_path, origins = {path.resolve(): name for name, path in names.items()}, {}
    for row in read_table(table, ("image",), _ALIASES):
        with row.located():
            places = (find_file(base, row.text("image")).resolve() for base in (folder, table.parent))
            cells = {
                "source": row.text("source"),
                "page": row.text("page"),
                "date": cell_text(row.cells.get("date")).removesuffix(" 00:00:00"),
                "license": license_name(terms) if (terms := row.text("license_url") or row.text("license")) else "",
                "credit": row.text("credit"),
                "topic": label(row.text("topic")),
                "text": row.text("text"),
            }
            if name := next(filter(None, map(by_path.get, places)), None):
                origins[name] = {column: text for column, text in cells.items() if text}
    if not origins:
        raise InputError(f"no image in {table} is in {folder}, which has {min(names)!r}, for one.")
    return origins
