"""Replies and image embeddings that are kept on disk by their content, so that no call is made twice."""

import base64
import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from humanscope.core.files import digest
from humanscope.core.images import ImageFile, decode
from humanscope.core.journal import appending, read_journal
from humanscope.core.json_lists import malformed
from humanscope.core.replies import Batch, Failure, Reply, Request
from humanscope.core.watching import Watcher
from humanscope.models.embeddings import ImageEmbedder
from humanscope.models.interface import Model

Vectors = NDArray[np.float32]
Images = Callable[[Sequence[str]], Iterator[tuple[str, bytes]]]
"""Gives the bytes of images by their hashes, in any order."""
_BATCH = 8


@dataclass(frozen=True)
class Question:
    image: str | None
    """The hash of the image's bytes."""
    prompt: str
    max_new_tokens: int = 16


def files_by_hash(files: Sequence[ImageFile]) -> Images:
    known = {file.sha256: file for file in files}
    return lambda hashes: ((name, known[name].read()) for name in hashes)


class Replies:
    def __init__(self, model: Model, path: Path, watcher: Watcher) -> None:
        self.model, self._path, self._watcher = model, path, watcher
        self.failures: Counter[str] = Counter()
        self._identity = model.describe().identity
        with malformed(path):
            self._known = {
                line["key"]: (Reply("", str(line["response"]), line["truncated"], line["blocked"]), line["seconds"])
                for _, line in read_journal(path)
            }

    def ask(self, title: str, questions: Sequence[Question], images: Images) -> dict[Question, Reply]:
        """Those that failed are left out, and are asked again next time."""
        keys = {question: self._key(question) for question in questions}
        waiting: dict[str | None, list[Request]] = {}
        for question, key in keys.items():
            if key not in self._known:
                waiting.setdefault(question.image, []).append(Request(key, question.prompt, question.max_new_tokens))
        if waiting:
            self._watcher.start(title, len(keys) - sum(map(len, waiting.values())), len(keys))
            self._collect(_batches(waiting, images))
        return {question: self._known[key][0] for question, key in keys.items() if key in self._known}

    def seconds(self, questions: Sequence[Question]) -> float:
        return sum(float(self._known[key][1]) for key in map(self._key, questions) if key in self._known)

    def _key(self, question: Question) -> str:
        return digest([self._identity, question.image, question.prompt, question.max_new_tokens])[:32]

    def _collect(self, batches: Iterator[Batch]) -> None:
        since = time.monotonic()
        with appending(self._path) as append, closing(self.model.answer(batches, self._watcher.notify)) as results:
            for result in results:
                if isinstance(result, Failure):
                    self.failures[result.reason] += 1
                    continue
                seconds, since = round(time.monotonic() - since, 4), time.monotonic()
                flags = {"truncated": result.truncated, "blocked": result.blocked}
                append({"key": result.id, "response": result.response, **flags, "seconds": seconds})
                self._known[result.id] = (result, seconds)
                self._watcher.advance()


def _batches(waiting: Mapping[str | None, list[Request]], images: Images) -> Iterator[Batch]:
    if None in waiting:
        yield Batch(None, waiting[None])
    yield from (Batch(data, waiting[name]) for name, data in images([name for name in waiting if name]))


class Embeddings:
    def __init__(self, embedder: ImageEmbedder, folder: Path, watcher: Watcher) -> None:
        self.embedder, self._watcher = embedder, watcher
        name = hashlib.sha256(embedder.revision.encode()).hexdigest()[:12]
        self._path = folder / f"embeddings-{name}.jsonl"
        with malformed(self._path):
            self._known = {
                line["image"]: (np.frombuffer(base64.b64decode(line["vector"]), "<f4"), float(line["seconds"]))
                for _, line in read_journal(self._path)
            }

    def of(self, files: Sequence[ImageFile]) -> Vectors:
        """A row of length 1 for each of one or more files."""
        waiting = {file.sha256: file for file in files if file.sha256 not in self._known}
        if waiting:
            self._watcher.start(f"Embedding with {self.embedder.name.rpartition('/')[2]}", 0, len(waiting))
            self._collect(iter(waiting.values()))
        return np.stack([self._known[file.sha256][0] for file in files])

    def seconds(self, files: Sequence[ImageFile]) -> float:
        return sum(self._known[file.sha256][1] for file in files)

    def _collect(self, files: Iterator[ImageFile]) -> None:
        self.embedder.load()
        with appending(self._path) as append:
            while chunk := list(islice(files, _BATCH)):
                since = time.monotonic()
                vectors = self.embedder([decode(file.read()) for file in chunk]).astype("<f4")
                seconds = round((time.monotonic() - since) / len(chunk), 4)
                for file, vector in zip(chunk, vectors, strict=True):
                    text = base64.b64encode(vector.tobytes()).decode()
                    append({"image": file.sha256, "vector": text, "seconds": seconds})
                    self._known[file.sha256] = (vector, seconds)
                    self._watcher.advance()


class Looker(Protocol):
    """A model that gives plain JSON for an image."""

    name: str

    @property
    def identity(self) -> object: ...

    def __call__(self, image: Image.Image) -> Any: ...


def per_image(model: Looker, files: Sequence[ImageFile], folder: Path, watcher: Watcher) -> list[Any]:
    path = folder / f"seen-{digest(model.identity)[:12]}.jsonl"
    with malformed(path):
        known = {line["image"]: line["found"] for _, line in read_journal(path)}
    waiting = [file for file in files if file.sha256 not in known]
    watcher.start(f"Looking with {model.name}", len(files) - len(waiting), len(files))
    with appending(path) as append:
        for file in waiting:
            known[file.sha256] = model(decode(file.read()))
            append({"image": file.sha256, "found": known[file.sha256]})
            watcher.advance()
    return [known[file.sha256] for file in files]
