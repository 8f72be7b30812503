"""A corpus as the source of another, which is how an existing one gains perturbed copies."""

from humanscope.dataset_scripts.source import Entry, Log, Options, Source, require_path
from humanscope.io.corpus import Corpus
from humanscope.io.images import Photo


def read(location: str | None, options: Options, log: Log) -> Source:
    corpus = Corpus(require_path(location, "a corpus folder"))
    shown = ((Photo.from_bytes(data), items) for data, items in corpus.by_image(corpus.items))
    return Source(corpus.provenance, (Entry.of(item, photo) for photo, items in shown for item in items))
