"""Stage 2: drops what is small, blocked, unsafe or a near-duplicate, and balances the topics."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import regex

from humanscope.cards.table import Table
from humanscope.dataset_scripts.curation.drafts import read_drafts
from humanscope.dataset_scripts.curation.folder import Collected, Filtered, Origin, Tally, Workshop
from humanscope.errors import InputError, brief
from humanscope.io.images import decode
from humanscope.io.text_files import open_text
from humanscope.models.cache import Embeddings, Vectors, per_image
from humanscope.models.encoders import CLIP, ImageEmbedder
from humanscope.models.vision import Classifier
from humanscope.progress import Watcher
from humanscope.schema.item import label
from humanscope.storage.files import seed_for

_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
_AROUND = " \"'`“”„‘’«»[]<>"
_PREFIX = re.compile(r"^(?:[-*•] +|\d+[.)] +)?(?:[a-z]+://)?(?:www\.|\*\.)?")
_MOST_NAMED = 30
_BLOCK = 1024
_THUMBNAIL, _SAME_PIXELS = 24, 0.999
_UNSAFE = ("nsfw", "porn", "hentai", "explicit", "unsafe", "gore", "violence")
_Dropped = Iterator[tuple[Collected, str, str]]


class Blocklist:
    def __init__(self, path: Path) -> None:
        self.terms = list(dict.fromkeys(_terms(path)))
        if not self.terms:
            raise InputError(f"{path} lists nothing. Write one word, phrase or host on each line.")
        self._any, self._counts, self._examples = _whole_words(self.terms), Counter[str](), dict[str, str]()

    def matches(self, origin: Origin) -> list[str]:
        """The terms in a photo's text, topic or addresses. Each is counted for `table`."""
        text = _comparable(" | ".join([origin.text, origin.topic, origin.source, origin.page]))
        # Addresses and file names join a phrase's words.
        text += " | " + re.sub("[-_+]", " ", text)
        candidates = self.terms if self._any.search(text) else ()
        terms = [term for term in candidates if term in text and _whole_words([term]).search(text)]
        self._counts.update(terms)
        self._examples = dict.fromkeys(terms, origin.source) | self._examples
        return terms

    def table(self) -> Table:
        """What each term matched, so that one that was misread or mistyped shows."""
        rows = [[term, f"{count:,}", self._examples[term]] for term, count in self._counts.most_common()]
        idle = [term for term in self.terms if term not in self._counts]
        rows += [[term, "0", "matched nothing"] for term in idle[:_MOST_NAMED]]
        if len(idle) > _MOST_NAMED:
            rows.append([f"{len(idle) - _MOST_NAMED:,} more terms", "0", "matched nothing"])
        return Table("Blocklist", ["Term", "Photos", "For example"], rows, slice(1, 2))


def _terms(path: Path) -> Iterator[str]:
    """Lines, commas, semicolons, bars and tabs all separate terms, except inside double quotes."""
    with open_text(path) as stream:
        lines = [re.sub(r"[;|\t，；、]", ",", line.partition("#")[0]).strip().strip("[]") for line in stream]
    try:
        cells = [cell for line in lines for cell in next(csv.reader([line], skipinitialspace=True), [])]
    except csv.Error as error:
        raise InputError(f"{path} is not a list of terms: {brief(error)}") from error
    terms = (_PREFIX.sub("", _comparable(cell).strip(_AROUND)).strip(_AROUND).rstrip("/*") for cell in cells)
    return filter(None, terms)


def _comparable(text: str) -> str:
    return label(unquote(text)).replace("’", "'").replace(";", ",").replace("|", ",")


def _whole_words(terms: list[str]) -> "regex.Pattern[str]":
    """Scripts without spaces have no word boundary to look for."""
    return regex.compile(rf"(?V1)(?<!{_LETTER})\L<terms>(?!{_LETTER})", terms=terms)


@dataclass(frozen=True)
class Filters:
    min_side: int = 200
    blocklist: Blocklist | None = None
    safety_model: str | None = None
    unsafe_labels: Sequence[str] = ()
    embedding_model: str = CLIP
    similarity: float = 0.95
    balance: bool = False
    per_topic: int | None = None
    seed: int = 0


def filter_photos(shop: Workshop, filters: Filters, watcher: Watcher) -> Tally:
    """Records which photos are kept, in a locked folder. No file is deleted, so other settings can bring one back."""
    if filters.unsafe_labels and not filters.safety_model:
        raise InputError("--unsafe-label needs --safety-model.")
    drafted = {draft.photo for draft in read_drafts(shop).values()}
    # Of two copies the larger stays, unless work has gone into the other.
    photos = sorted(
        shop.photos().values(),
        key=lambda p: (p.sha256 not in drafted, -p.width * p.height, -shop.file(p).path.stat().st_size, p.sha256),
    )
    dropped: dict[str, tuple[str, str]] = {}
    blocked = {p.sha256: filters.blocklist.matches(p.origin) for p in photos} if filters.blocklist else {}
    steps: list[Callable[[Sequence[Collected]], _Dropped]] = [
        lambda left: _small(left, filters.min_side),
        lambda left: ((p, "on the blocklist", ", ".join(terms)) for p in left if (terms := blocked.get(p.sha256))),
        lambda left: _unsafe(left, filters, shop, watcher),
        lambda left: _copies(left, shop),
        lambda left: _duplicates(left, filters, shop, watcher),
        lambda left: _surplus(left, filters, drafted),
    ]
    for step in steps:
        dropped |= {photo.sha256: (reason, detail) for photo, reason, detail in step(photos)}
        photos = [photo for photo in photos if photo.sha256 not in dropped]
    Filtered(kept=[photo.sha256 for photo in photos], dropped=dropped).write(shop.filter_file)
    return filtered(shop)


def filtered(shop: Workshop) -> Tally:
    tally, outcome = Tally("Filtered"), Filtered.read(shop.filter_file)
    kept = set(outcome.kept)
    for name, photo in shop.photos().items():
        if name in kept:
            tally.kept[photo.origin.topic or "no topic"] += 1
        else:
            reason, detail = outcome.dropped.get(name, ("collected since the last filter", ""))
            tally.drop(reason, f"{photo.origin.source}: {detail}")
    return tally


def near_duplicates(vectors: Vectors, similarity: float) -> Iterator[tuple[int, int, float]]:
    """Each row that is too like an earlier, kept one; that row; and their cosine. Block by block, in little memory."""
    kept = np.ones(len(vectors), dtype=bool)
    for start in range(0, len(vectors), _BLOCK):
        for earlier in range(0, start + 1, _BLOCK):
            cosines = vectors[start : start + _BLOCK] @ vectors[earlier : earlier + _BLOCK].T
            cosines = np.tril(cosines, -1) if earlier == start else cosines
            for row in np.flatnonzero(cosines.max(axis=1) > similarity):
                to_kept = cosines[row] * kept[earlier : earlier + _BLOCK]
                if kept[start + row] and to_kept.max() > similarity:
                    kept[start + row] = False
                    yield int(start + row), earlier + int(to_kept.argmax()), float(to_kept.max())


def _small(photos: Sequence[Collected], side: int) -> _Dropped:
    return ((p, "too small", f"{p.width}x{p.height}") for p in photos if min(p.width, p.height) < side)


def _unsafe(photos: Sequence[Collected], filters: Filters, shop: Workshop, watcher: Watcher) -> _Dropped:
    if not filters.safety_model:
        return
    classifier = Classifier(filters.safety_model)
    unsafe = (
        classifier.labels_named(filters.unsafe_labels) if filters.unsafe_labels else set(_UNSAFE) & {*classifier.labels}
    )
    if not unsafe:
        raise InputError(
            f"say which labels are unsafe with --unsafe-label. It has: {', '.join(classifier.labels[:12])}."
        )
    predictions = per_image(classifier, [shop.file(photo) for photo in photos], shop.cache, watcher)
    for photo, shares in zip(photos, predictions, strict=True):
        if (share := sum(shares.get(name, 0) for name in unsafe)) > 0.5:
            yield photo, "unsafe", f"{share:.0%}"


def _copies(photos: Sequence[Collected], shop: Workshop) -> _Dropped:
    """Drops resized or recompressed copies by their thumbnails, which compression changes less than embeddings."""
    vectors = np.zeros((len(photos), _THUMBNAIL**2 * 3), dtype=np.float32)
    for row, photo in enumerate(photos):
        pixels = np.asarray(decode(shop.file(photo).path.read_bytes()).resize((_THUMBNAIL, _THUMBNAIL)), np.float32)
        pixels -= pixels.mean(axis=(0, 1))
        vectors[row] = pixels.ravel() / max(float(np.linalg.norm(pixels)), 1)
    for row, twin, _ in near_duplicates(vectors, _SAME_PIXELS):
        yield photos[row], "resized or recompressed copy", f"of {photos[twin].origin.source}"


def _duplicates(photos: Sequence[Collected], filters: Filters, shop: Workshop, watcher: Watcher) -> _Dropped:
    if photos and filters.embedding_model != "none":
        embeddings = Embeddings(ImageEmbedder(filters.embedding_model), shop.cache, watcher)
        for row, twin, cosine in near_duplicates(embeddings.of(list(map(shop.file, photos))), filters.similarity):
            yield photos[row], "near-duplicate", f"of {photos[twin].origin.source}, at {cosine:.3f}"


def _surplus(photos: Sequence[Collected], filters: Filters, drafted: set[str]) -> _Dropped:
    sizes, taken = Counter(photo.origin.topic for photo in photos), Counter[str]()
    most = min(filters.per_topic or len(photos), min(sizes.values(), default=0) if filters.balance else len(photos))
    for photo in sorted(photos, key=lambda photo: (photo.sha256 not in drafted, seed_for(filters.seed, photo.sha256))):
        taken[topic := photo.origin.topic] += 1
        if taken[topic] > most:
            yield photo, "surplus in its topic", f"{topic or 'no topic'} has {sizes[topic]}"
