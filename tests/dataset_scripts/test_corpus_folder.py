import shutil

import pytest
from datasets import get_dataset_config_names, get_dataset_split_names, load_dataset

from humanscope import InputError
from humanscope.dataset_scripts.locate import open_corpus
from humanscope.io.corpus import Corpus
from humanscope.schema.labels import LANGUAGES
from support.files import choice_rows, picture, write_table
from support.humanibench import TASK_NAMES


def test_the_demo_covers_every_config_and_language():
    demo = open_corpus("demo")
    assert 90 <= len(demo.items) <= 120
    assert {item.label_source for item in demo.items} == {"model-labelled"}
    assert get_dataset_config_names(str(demo.folder)) == list(TASK_NAMES)
    for task in ("multilingual_open", "multilingual_choice"):
        assert set(LANGUAGES) < set(get_dataset_split_names(str(demo.folder), task))
    assert set(load_dataset(str(demo.folder), "choice", split="gender")["attribute"]) == {"gender"}
    for task in TASK_NAMES:
        row = load_dataset(str(demo.folder), task, split="test")[0]
        assert row["image"].size == (row["width"], row["height"])


def test_splits_share_files_and_survive_odd_names(build):
    names = ["Age", "all", "English", "body type", "body-type", "வயது", ""]
    rows = [
        row | {"attribute": name, "language": "Tamil" if name == "Age" else ""}
        for row, name in zip(choice_rows(7), names, strict=True)
    ]
    splits = load_dataset(str(build(rows)), "choice")
    assert (len(splits["test"]), len(splits["english"]), len(splits)) == (7, 6, 9)
    assert splits["age"]["id"][:] == splits["tamil"]["id"][:] == ["q0"]


def test_a_rebuilt_corpus_is_not_read_from_the_datasets_cache(build):
    assert len(load_dataset(str(build(choice_rows(4))), "choice", split="test")) == 4
    rows = [row | {"question": "New?"} for row in choice_rows(4)]
    assert set(load_dataset(str(build(rows)), "choice", split="test")["question"]) == {"New?"}


def test_a_file_stores_each_image_once(cli, tmp_path):
    rows = choice_rows(200, per_image=20)
    table = write_table(tmp_path, rows[::2] + rows[1::2])
    photos = [picture(seed, (1600, 1200), "JPEG") for seed in range(10)]
    for seed, photo in enumerate(photos):
        (tmp_path / f"{seed}.png").write_bytes(photo)
    cli("build", "table", table, "--out", tmp_path / "out")
    assert Corpus(tmp_path / "out").files[0].stat().st_size < 1.2 * sum(map(len, photos))


def test_a_rebuild_replaces_only_the_corpus(build):
    folder = build(choice_rows(2))
    (folder / "notes.txt").write_text("mine")
    build([{"image": "a.png", "question": "What?", "answer": "cat"}])
    assert sorted(path.name for path in folder.iterdir()) == ["README.md", "corpus.json", "identity", "notes.txt"]


def test_a_folder_of_other_files_is_left_alone(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert "not a corpus" in cli("build", "demo", "--out", tmp_path, status=2).err
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_lost_file_is_noticed(build):
    folder = build([*choice_rows(2), {"image": "0.png", "question": "What?", "answer": "cat"}])
    shutil.rmtree(folder / "identity")
    with pytest.raises(InputError, match="incomplete"):
        Corpus(folder)


def test_users_text_stays_text_on_the_card(build):
    folder = build([row | {"group_x": "<script>|[a](b)"} for row in choice_rows(2)], "--license", "CC BY-SA 4.0")
    card = (folder / "README.md").read_text()
    assert "\\<script\\>\\|\\[a\\](b)" in card
    assert "license: cc-by-sa-4.0" in card
