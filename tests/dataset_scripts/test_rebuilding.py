"""A build that is stopped, or meets another, leaves one whole corpus."""

import shutil
from itertools import count
from pathlib import Path

import pytest

import humanscope as hs
from humanscope.dataset_scripts.locate import open_corpus
from humanscope.io import images
from humanscope.io.corpus import Corpus
from humanscope.io.table_formats import MemoryTable
from support.files import choice_rows, picture, write_table

OLD = [*choice_rows(2), {"image": "0.png", "question": "Old?", "answer": "cat"}]
NEW = [*choice_rows(4), {"image": "0.png", "question": "New?", "boxes": "1,1,9,9"}]


def test_a_build_killed_at_any_step_leaves_the_old_corpus_or_the_new(build, tmp_path, monkeypatch):
    """A copy of the folder before each change to it is what a kill at that moment would leave."""
    out, states = build(OLD), []
    old, table = Corpus(out).fingerprint, write_table(tmp_path / "new", NEW)

    def watched(change):
        def call(*arguments, **keywords):
            states.append(shutil.copytree(out, tmp_path / f"state{len(states)}"))
            return change(*arguments, **keywords)

        return call

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(Path, name, watched(getattr(Path, name)))
        hs.build(table, out=out)
    for state in states:
        hs.build(table, out=(again := shutil.copytree(state, f"{state}-again")))
        assert {path.name for path in Path(again).iterdir()} == {"README.md", "corpus.json", "choice", "grounding"}
    assert {open_corpus(str(state)).fingerprint for state in states} == {old, Corpus(out).fingerprint}


def test_ctrl_c_while_files_are_moved_still_moves_them_all(build, tmp_path, monkeypatch):
    out, calls, replace = build(OLD), count(), Path.replace

    def interrupted(path, target):
        if path.suffix == ".parquet" and next(calls) == 1:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hs.build(write_table(tmp_path / "new", NEW), out=out)
    assert {path.name for path in out.iterdir()} == {"README.md", "corpus.json", "choice", "grounding"}


def test_a_second_build_into_one_folder_is_refused(cli, tmp_path):
    def rows():
        second = ["build", write_table(tmp_path / "new", NEW), "--out", tmp_path / "out"]
        assert "another process" in cli(*second, status=2).err
        yield {"image": picture()}

    assert len(Corpus(hs.build(MemoryTable("first", rows), out=tmp_path / "out")).items) == 1


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
def test_each_photo_is_decoded_once_whatever_the_order(format, tmp_path, monkeypatch):
    decoded, stock = [], images._open
    monkeypatch.setattr(images, "_open", lambda data: decoded.append(data) or stock(data))
    rows = [{"id": n, "image": picture(n % 20, format=format), "question": f"{n}?"} for n in range(60)]
    mixed = Corpus(hs.build(rows, out=tmp_path / "mixed"))
    assert len(decoded) == 20
    assert mixed.fingerprint == Corpus(hs.build(sorted(rows, key=lambda r: r["image"]), out=tmp_path / "b")).fingerprint
