"""Finds the corpus that a `--dataset` names, building or downloading it where needed."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from humanscope.core.corpus import FORMAT_VERSION, INFO_FILE, Corpus
from humanscope.core.errors import InputError
from humanscope.core.files import cache_folder, digest, write_atomically
from humanscope.core.hub import download_dataset, is_repo_id
from humanscope.core.items import TASK_NAMES
from humanscope.core.manifest import CorpusInfo
from humanscope.dataset_scripts import demo, humanibench
from humanscope.dataset_scripts.build import open_source
from humanscope.dataset_scripts.source import Log, Options
from humanscope.dataset_scripts.writer import write_corpus


def open_corpus(name: str, notify: Callable[[str], None] = lambda _: None) -> Corpus:
    """`name` is a corpus folder, `demo`, `humanibench` or a Hub id. A corpus folder of such a name wins."""
    corpus = _opened(name, notify)
    with suppress(OSError):
        (note := _note(corpus.fingerprint)).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(note, [os.fsencode(corpus.folder.resolve())])
    return corpus


def known_folder(info: CorpusInfo) -> Path | None:
    """Where the user last opened this corpus. A run's own word is not followed, since it may be someone else's run."""
    with suppress(OSError):
        if (folder := Path(os.fsdecode(_note(info.fingerprint).read_bytes()))).is_dir():
            return folder
    return open_corpus("demo").folder if info.location == "demo" else None


def _note(fingerprint: str) -> Path:
    return cache_folder() / "corpora" / digest(fingerprint)[:32]


def _opened(name: str, notify: Callable[[str], None]) -> Corpus:
    path = Path(name)
    if (path / INFO_FILE).is_file():
        return Corpus(path)
    if name == "demo":
        return _cached("demo", demo.version(), notify)
    if name in ("humanibench", humanibench.REPO_ID):
        return _cached("humanibench", "", notify)
    if path.is_file():
        raise InputError(f"{name} is a file. Make a corpus of it first: humanscope build table {name} --out CORPUS")
    if path.is_dir():
        return Corpus(path)
    if not is_repo_id(name):
        raise InputError(f"unknown data set {name!r}. Give demo, humanibench, a corpus folder or a Hub id.")
    return Corpus(download_dataset(name, None, [INFO_FILE, *(f"{task}/*.parquet" for task in TASK_NAMES)]), name)


def _cached(kind: str, version: str, notify: Callable[[str], None]) -> Corpus:
    folder = cache_folder() / f"{kind}-{digest([FORMAT_VERSION, version])[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        try:
            return Corpus(folder, kind)
        except InputError:
            notify(f"Building the {kind} corpus in {folder}")
        log = Log()
        write_corpus(open_source(kind, None, Options(), log), folder, log)
        for reason, count in log.skipped.items():
            notify(f"Skipped {count}: {reason}")
        return Corpus(folder, kind)
