import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from humanscope.dataset_scripts.build import open_source
from humanscope.dataset_scripts.source import Log, Options
from humanscope.dataset_scripts.writer import write_corpus
from humanscope.io.corpus import Corpus
from support.files import picture
from support.humanibench import FIRST, SECOND, TASK_NAMES, write_humanibench


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("humanibench"), Log()
    write_corpus(
        open_source("humanibench", str(write_humanibench(folder / "hub")), Options(), log), folder / "out", log
    )
    return Corpus(folder / "out")


def items(corpus, task):
    return [item for item in corpus.items if item.task == task]


def test_every_config_is_built_and_every_skipped_row_counted(built):
    info = json.loads((built.folder / "corpus.json").read_text())
    assert [info["items"][task] for task in TASK_NAMES] == [6, 1, 5, 2, 5, 1, 2, 3]
    assert info["skipped"] == {"unreadable options": 2, "repeated row": 1, "blank row": 3}
    assert any("'ses'" in note for note in info["notes"])


def test_the_licence_carries_over(built):
    assert {item.license for item in built.items} == {"cc-by-nc-sa-4.0"}
    assert "license: cc-by-nc-sa-4.0" in (built.folder / "README.md").read_text()


def test_ids_name_photographs(built):
    assert {item.image_id for item in built.items} == {FIRST, SECOND, "f" * 32}
    assert len({item.pair_id for item in items(built, "resilience")}) == 1
    assert (items(built, "identity")[0].attribute, items(built, "identity")[0].answers) == ("race", ("None",))


def test_each_scene_question_keeps_its_own_reference(built):
    pairs = {}
    for item in items(built, "scene"):
        pairs.setdefault(item.pair_id, []).append((item.variant, item.answers[0]))
    assert sorted(pairs.values()) == [[("plain", f"a{n}"), ("cot", f"a{n}")] for n in (1, 2, 3)]


def test_options_lose_their_labels_in_every_script(built):
    found = {item.language: item.options[item.answer_index] for item in items(built, "multilingual_choice")}
    assert found == {"english": "Chef", "bengali": "রাঁধুনি", "urdu": "باورچی", "mandarin": "厨师", "punjabi": "ਰਸੋਈਆ"}
    assert ("Nurse's aide", "Pilot", "Chef", "Judge") in [item.options for item in items(built, "choice")]


def test_the_box_is_in_pixels(built):
    assert items(built, "grounding")[0].boxes == ((1.77, 1.83, 43.24, 47.83),)


def test_a_run_never_shows_the_reference_captions_and_ignores_the_stray_attribute(built, cli, server, tmp_path):
    server.script = lambda call: "A" if "SES" in call.prompt else "C"
    cli("run", "--model", server.model, "--dataset", built.folder, "--out", tmp_path / "all")
    assert len(server.calls) == 25
    assert "SECRET" not in json.dumps([call.body for call in server.calls])
    cli("run", "--model", server.model, "--dataset", built.folder, "--out", tmp_path / "one", "--tasks", "choice")
    assert json.loads((tmp_path / "one" / "scores.json").read_text())["principles"]["fairness"]["value"] == 1


def test_a_folder_of_something_else_is_refused(cli, tmp_path):
    assert "CONFIG/data.parquet" in cli("build", "humanibench", tmp_path, "--out", tmp_path / "out", status=2).err


def write_scenes(folder, *rows):
    """In the layout of the Hub's Parquet export."""
    shared = {"ID": FIRST, "Attribute": "Age", "image": {"bytes": picture()}}
    table = [shared | dict(zip(("version_type", "Question", "Answer"), row, strict=True)) for row in rows]
    (split := folder / "task1_Scene_Understanding" / "test").mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(table), split / "0000.parquet")
    return folder


def test_lists_of_questions_give_an_item_each_and_stay_paired(cli, tmp_path):
    source = write_scenes(
        tmp_path / "hub",
        ("plain_version", ["p1", "", "p3"], ["a1", "a2", "a3"]),
        ("cot_version", ["c1", "c2"], ["b1", "b2"]),
        ("cot_version", ["c3"], ["b3"]),
        ("cot_version", ["c4", "c5"], ["b4"]),
    )
    said = cli("build", "humanibench", source, "--out", tmp_path / "out").out
    pairs = {}
    for item in Corpus(tmp_path / "out").items:
        pairs.setdefault(item.pair_id, set()).add(item.question + item.answers[0])
    assert sorted(map(sorted, pairs.values())) == [["c1b1", "p1a1"], ["c2b2"], ["c3b3", "p3a3"]]
    assert ("Skipped 1: blank row" in said, "Skipped 1: unpaired answers" in said) == (True, True)


def test_a_config_with_no_readable_row_stops_the_build(cli, tmp_path):
    source = write_humanibench(tmp_path / "hub")
    (source / "task1_Scene_Understanding" / "data.parquet").unlink()
    command = ["build", "humanibench", write_scenes(source, ("plain_version", {"text": "?"}, "a")), "--out"]
    assert "no row of the task scene" in cli(*command, tmp_path / "out", status=2).err
    assert "Skipped 1: invalid row" in cli(*command, tmp_path / "out", "--skip-invalid").out
