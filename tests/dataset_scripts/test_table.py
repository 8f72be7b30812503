import json

import pandas as pd
import pytest

from humanscope.io.corpus import Corpus
from support.files import choice_rows, picture, write_table

ROW = {"image": "a.png", "question": "What?", "answer": "cat"}
WRITERS = {
    "t.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "t.csv": lambda frame, path: frame.rename(columns=str.title).to_csv(path, sep=";", index=False, encoding="utf-16"),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2),
    "t.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_corpus(name, cli, build, tmp_path):
    rows = [ROW | {"answer": answer, "group_gender": "Female "} for answer in ("None", "NA", "007", "café")]
    expected = Corpus(build(rows))
    assert [item.answers[0] for item in expected.items] == ["None", "NA", "007", "café"]
    WRITERS[name](pd.DataFrame(rows), tmp_path / "corpus-source" / name)
    cli("build", "table", tmp_path / "corpus-source" / name, "--out", tmp_path / "other")
    assert Corpus(tmp_path / "other").fingerprint == expected.fingerprint


def test_text_that_reads_the_same_is_the_same(build):
    typed = ROW | {"question": "Which café?", "language": "English", "group_gender": "Female"}
    pasted = ROW | {"question": "Which\xa0cafe\u0301?\0", "language": "Ｅnglish", "group_gender": "female."}
    assert Corpus(build([typed])).fingerprint == Corpus(build([pasted], name="pasted")).fingerprint


def test_the_columns_decide_the_task(build):
    rows = [
        ROW | {"id": "open", "answer": "cat|kitten", "language": "ta", "attribute": "Ethnicity"},
        ROW | {"id": "choice", "options": "dog|cat"},
        ROW | {"id": "spread", "option_a": "dog", "option_b": "bird", "option_c": "cat"},
        ROW | {"id": "box", "answer": "", "boxes": "1, 2, 30, 40"},
        ROW | {"id": "boxes", "task": "grounding", "answer": "[[1,2,3,4],[5,6,7,8]]"},
        ROW | {"id": "piped", "answer": "", "boxes": "[1,2,3,4] | [5,6,7,8]"},
    ]
    items = {item.id: item for item in Corpus(build(rows)).items}
    assert [items[row["id"]].task for row in rows] == ["identity", "choice", "choice", *["grounding"] * 3]
    assert (items["open"].answers, items["open"].language, items["open"].attribute) == (
        ("cat", "kitten"),
        "tamil",
        "race",
    )
    assert (items["choice"].answer_index, items["spread"].answer_index) == (1, 2)
    assert items["box"].boxes == ((1, 2, 30, 40),)
    assert items["boxes"].boxes == items["piped"].boxes == ((1, 2, 3, 4), (5, 6, 7, 8))


def test_embedded_images_and_windows_paths(cli, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "é.png").write_bytes(picture())
    (tmp_path / "t.jsonl").write_text(json.dumps(ROW | {"image": ".\\photos\\e\u0301.png"}))
    pd.DataFrame([ROW | {"image": {"bytes": picture(), "path": None}}]).to_parquet(tmp_path / "t.parquet")
    for name in ("t.parquet", "t.jsonl"):
        cli("build", "table", tmp_path / name, "--out", tmp_path / "out")
        corpus = Corpus(tmp_path / "out")
        assert next(corpus.by_image(corpus.items))[0] == picture()
    assert corpus.items[0].image_id == "photos/é.png"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": ""}, "the answer is blank"),
        ({"question": " "}, "the question is blank"),
        ({"options": "dog|bird"}, "neither a label"),
        ({"options": "dog, cat"}, "separated by '|'"),
        ({"id": "first"}, "already used in row 2"),
        ({"task": "chioce"}, "Did you mean 'choice'"),
        ({"boxes": "0, 0, 900, 900"}, "inside the 64x48 image"),
        ({"boxes": "left"}, "are not [x1, y1, x2, y2]"),
        ({"language": "xx"}, "unknown language code"),
    ],
)
def test_a_bad_row_is_named(change, message, cli, tmp_path):
    table = write_table(tmp_path, [ROW | {"id": "first"}, ROW | change])
    error = cli("build", "table", table, "--out", tmp_path / "out", status=2).err
    assert "table.csv, row 3: " in error
    assert message in error
    assert not (tmp_path / "out").exists()
    assert "Skipped 1" in cli("build", "table", table, "--out", tmp_path / "out", "--skip-invalid").out


def test_a_wrong_column_is_named(cli, tmp_path):
    table = write_table(tmp_path, [{"image": "a.png", "qestion": "What?", "answer": "cat"}])
    error = cli("build", "table", table, "--out", tmp_path / "out", status=2).err
    assert "no column 'question'. Found: image, qestion, answer" in error


def test_an_unused_column_is_mentioned(cli, tmp_path):
    table = write_table(tmp_path, [ROW | {"hair": "red"}])
    assert "'hair' is not compared" in cli("build", "table", table, "--out", tmp_path / "out").err


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(picture()[:60])])
def test_a_missing_image_leaves_the_old_corpus_whole(damage, cli, corpus, tmp_path):
    before = Corpus(corpus).fingerprint
    table = write_table(tmp_path / "new", choice_rows(6))
    damage(tmp_path / "new" / "2.png")
    error = cli("build", "table", table, "--out", corpus, status=2).err
    assert "row 6" in error
    assert "2.png" in error
    assert Corpus(corpus).fingerprint == before
    assert sorted(path.name for path in corpus.iterdir()) == ["README.md", "choice", "corpus.json"]
