"""The working folder of a curation."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from humanscope.cards.table import Table
from humanscope.errors import InputError
from humanscope.io.corpus import Provenance
from humanscope.io.images import ImageFile, Photo, media_type
from humanscope.storage.files import inside, locked, refuse_links_out, write_atomically
from humanscope.storage.records import Record, Stored, read_records


class Origin(Record):
    """Where a photo came from."""

    source: str
    page: str = ""
    date: str = ""
    license: str = "unknown"
    credit: str = ""
    topic: str = ""
    text: str = ""
    """Its headline and summary."""


class Collected(Record):
    key: str
    """Names what was fetched, so that it is fetched once."""
    origin: Origin
    dropped: str | None = None
    detail: str = ""
    sha256: str = Field(default="", pattern=r"^[0-9a-f]*$")
    file: str = ""
    width: int = 0
    height: int = 0


class Curation(Stored):
    provenance: Provenance | None = None
    """Of the corpus that is under review, where the drafts are its items."""
    fingerprint: str | None = None


class Filtered(Stored):
    kept: list[str]
    dropped: dict[str, tuple[str, str]]
    """The reason and its detail, by hash."""


@dataclass
class Tally:
    """What a stage kept, and what it dropped and why."""

    title: str
    kept: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def drop(self, reason: str, example: str = "") -> None:
        self.dropped[reason] += 1
        self.examples.setdefault(reason, example)

    def table(self) -> Table:
        rows = [[f"kept: {name}", f"{count:,}", ""] for name, count in self.kept.items()] or [["kept", "0", ""]]
        rows += [[f"dropped: {why}", f"{count:,}", self.examples[why]] for why, count in self.dropped.most_common()]
        return Table(self.title, ["What", "Count", "For example"], rows, slice(1, 2))


class Workshop:
    def __init__(self, path: Path) -> None:
        self.path, self.cache = path, path / "cache"
        self.marker = path / "curation.json"
        self.photos_file = path / "photos.jsonl"
        self.filter_file = path / "filter.json"
        self.drafts_file = path / "drafts.jsonl"
        self.decisions_file = path / "decisions.jsonl"

    def about(self) -> Curation:
        if not self.marker.is_file():
            raise InputError(f"{self.path} is no working folder. Begin one with `humanscope curate collect`.")
        refuse_links_out(self.path)
        return Curation.read(self.marker)

    @contextmanager
    def begun(self, about: Curation) -> Iterator[None]:
        """Locks the working folder, and creates it if it is new."""
        with locked(self.marker, "a working folder"):
            if not self.marker.exists():
                about.write(self.marker)
            self.about()
            yield

    def locked(self) -> AbstractContextManager[None]:
        about = self.about()
        self.cache.mkdir(exist_ok=True)
        return self.begun(about)

    def attempts(self) -> dict[str, Collected]:
        """The latest attempt to collect each key."""
        return {attempt.key: attempt for attempt in read_records(self.photos_file, Collected)}

    def photos(self) -> dict[str, Collected]:
        """The collected photos, by hash."""
        return {photo.sha256: photo for photo in self.attempts().values() if not photo.dropped}

    def kept(self) -> dict[str, Collected]:
        if not self.filter_file.exists():
            raise InputError(f"the photos are not filtered yet. Run `humanscope curate filter {self.path}`.")
        kept = set(Filtered.read(self.filter_file).kept)
        return {name: photo for name, photo in self.photos().items() if name in kept}

    def store(self, key: str, origin: Origin, photo: Photo) -> Collected:
        name = f"images/{photo.sha256[:32]}.{media_type(photo.data).partition('/')[2]}"
        (self.path / "images").mkdir(exist_ok=True)
        write_atomically(inside(self.path, name), [photo.data])
        return Collected(key=key, origin=origin, sha256=photo.sha256, file=name, width=photo.width, height=photo.height)

    def file(self, photo: Collected) -> ImageFile:
        return ImageFile(inside(self.path, photo.file), photo.sha256)
