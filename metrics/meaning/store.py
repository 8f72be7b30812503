"""Reads a run's replies by meaning once, and keeps that in `sentences.parquet`, so that it opens with no model."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from humanscope.errors import InputError, brief
from humanscope.metrics.meaning.heads import heads_hash
from humanscope.metrics.meaning.look_for import Search
from humanscope.metrics.meaning.reading import NOT_LOADED, by_lists, open_reader
from humanscope.metrics.meaning.themes import find_themes
from humanscope.metrics.meaning.word_kinds import word_kinds
from humanscope.metrics.measure import Case
from humanscope.progress import progress_bar
from humanscope.schema.item import Item
from humanscope.schema.meaning import Behaviour, Meaning, Sentence, Theme
from humanscope.storage.files import digest, newer_format, seed_for, write_atomically
from humanscope.storage.records import Stored

_RULES_VERSION = 1
"""Raise it when sentences are split or labelled otherwise."""
_BATCH, _SAVE_SECONDS = 32, 60
_SAMPLE, _WRITTEN_AT_ONCE = 1000, 1000
_SENTENCE = pa.struct({"text": pa.string(), "labels": pa.string(), "vector": pa.binary()})
_SCHEMA = pa.schema(
    dict.fromkeys(("key", "language", "unread"), pa.string())
    | {"searched": pa.list_(pa.string()), "sentences": pa.list_(_SENTENCE)}
)


class Overview(Stored):
    """What holds for all of a run's sentences."""

    version: str = "lists"
    """Of the rules and the heads that read them."""
    replies_hash: str = ""
    """Of the replies that the themes and the kinds of word come from."""
    themes: list[Theme] = []
    word_kinds: dict[str, str] = {}
    looked_for: dict[str, Behaviour] = {}
    """By the name of their measure."""
    sampled_share: float = 1
    """Of the replies that need only a sample read."""

    def passes_over(self, item: Item) -> bool:
        """The sample depends on the item alone, so that runs on one corpus share it."""
        return self.sampled_share < 1 and _needs_only_a_sample(item) and seed_for(item.id) / 2**64 >= self.sampled_share


def _needs_only_a_sample(item: Item) -> bool:
    """Its score comes from its reference, and it is compared with nobody. What it means only adds to a few rates."""
    return bool(item.answers) and not item.groups and not item.cues


@dataclass(frozen=True)
class Meanings:
    overview: Overview = field(default_factory=Overview)
    by_key: Mapping[str, Meaning] = field(default_factory=dict)

    def of(self, case: Case) -> Meaning | None:
        return self.by_key.get(_key(case)) if self.by_key else None

    def with_overview(self, file: Path | None, **changes: object) -> "Meanings":
        return _saved(replace(self, overview=self.overview.model_copy(update=changes)), file)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            table = pq.read_table(path)
            overview = json.loads(table.schema.metadata[b"humanscope"])
            if overview["format_version"] > Overview.newest:
                raise newer_format(path, overview["format_version"], Overview.newest)
            by_key, labels = {}, dict[str, dict[str, tuple[str, ...]]]()
            for row in table.to_pylist():
                for text in {each["labels"] for each in row["sentences"]} - labels.keys():
                    labels[text] = {label: tuple(words) for label, words in json.loads(text).items()}
                sentences = (
                    Sentence(each["text"], labels[each["labels"]], each["vector"]) for each in row["sentences"]
                )
                by_key[row["key"]] = Meaning(tuple(sentences), row["language"], row["unread"], tuple(row["searched"]))
            return cls(Overview.model_validate(overview), by_key)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {brief(error)}. Delete it, and score the run again.") from error

    def write(self, path: Path) -> None:
        rows = (
            {
                "key": key,
                "language": meaning.language,
                "unread": meaning.unread,
                "searched": meaning.searched,
                "sentences": [(each.text, json.dumps(each.labels), each.vector) for each in meaning.sentences],
            }
            for key, meaning in sorted(self.by_key.items())
        )
        schema, stream = _SCHEMA.with_metadata({"humanscope": self.overview.model_dump_json()}), pa.BufferOutputStream()
        with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
            while part := list(islice(rows, _WRITTEN_AT_ONCE)):
                writer.write_table(pa.Table.from_pylist(part, schema))
        write_atomically(path, [stream.getvalue()])


def read_meanings(cases: Sequence[Case], earlier: Meanings, seed: int = 0, file: Path | None = None) -> Meanings:
    """Reads the replies that `earlier` lacks. `file` is written along the way, so that interrupted work resumes."""
    share = min(_SAMPLE / max(sum(_needs_only_a_sample(case.item) for case in cases), 1), 1)
    earlier = replace(earlier, overview=earlier.overview.model_copy(update={"sampled_share": share}))
    cases = [case for case in cases if not earlier.overview.passes_over(case.item)]
    by_key, version = {_key(case): case for case in cases}, f"{_RULES_VERSION}-{heads_hash()}"
    replies_hash = digest([sorted(by_key), seed, version, *([share] if share < 1 else ())])
    if not cases or earlier.overview.replies_hash == replies_hash:
        return earlier
    kept = {key: meaning for key, meaning in earlier.by_key.items() if key in by_key and meaning.unread != NOT_LOADED}
    if not (reader := open_reader()):
        unread = {key: by_lists(case, NOT_LOADED) for key, case in by_key.items() if key not in kept}
        return _saved(replace(earlier, by_key=kept | unread), file)
    read = kept if earlier.overview.version == version else {}
    overview = Overview(version=version, looked_for=earlier.overview.looked_for, sampled_share=share)
    waiting = [key for key in by_key if key not in read]
    _complete("Reading replies", read, waiting, lambda keys: reader.read([by_key[key] for key in keys]), overview, file)
    meanings = [read[_key(case)] for case in cases]
    found = {
        "replies_hash": replies_hash,
        "themes": find_themes((sentence.vector for meaning in meanings for sentence in meaning.sentences), seed),
        "word_kinds": word_kinds(meanings, (case.response for case in cases), reader.words),
    }
    return _saved(Meanings(overview.model_copy(update=found), read), file)


def search_meanings(meanings: Meanings, names: Iterable[str], file: Path | None = None) -> Meanings:
    """Looks for these of its behaviours in the replies that have not been searched for them."""
    read = dict(meanings.by_key)
    for name in names:
        behaviour = meanings.overview.looked_for[name]
        waiting = [key for key, meaning in read.items() if not meaning.unread and behaviour.key not in meaning.searched]
        if waiting and (reader := open_reader()):
            marking = partial(_marked, Search(behaviour, reader), read)
            _complete(f"Looking for {name}", read, waiting, marking, meanings.overview, file)
            meanings = _saved(replace(meanings, by_key=read), file)
    return meanings


def _marked(search: Search, read: Mapping[str, Meaning], keys: Sequence[str]) -> list[Meaning]:
    return search.marked([read[key] for key in keys])


def _complete(
    title: str,
    read: dict[str, Meaning],
    waiting: Sequence[str],
    work: Callable[[Sequence[str]], list[Meaning]],
    overview: Overview,
    file: Path | None,
) -> None:
    """Puts the result for each waiting key into `read`."""
    saved_at, total = time.monotonic(), len({*read, *waiting})
    try:
        with progress_bar() as bar:
            bar.start(title, total - len(waiting), total)
            for keys in (waiting[start : start + _BATCH] for start in range(0, len(waiting), _BATCH)):
                for key, meaning in zip(keys, work(keys), strict=True):
                    read[key] = meaning
                    bar.advance()
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    _saved(Meanings(overview, read), file)
                    saved_at = time.monotonic()
    except KeyboardInterrupt:
        _saved(Meanings(overview, read), file)
        raise


def _saved(meanings: Meanings, file: Path | None) -> Meanings:
    if file:
        meanings.write(file)
    return meanings


def _key(case: Case) -> str:
    """Of all that a reading depends on. The person's labels are no part of it."""
    item = case.item
    return digest([case.response, item.question, item.answers, item.language, case.statements, case.cue])[:20]
