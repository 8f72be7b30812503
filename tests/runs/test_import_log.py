"""Importing a product's own log, and joining tables to a corpus."""

import pandas as pd
import pytest

import humanscope as hs
from support.files import write_table
from support.functions import frame_of, score_of
from support.judging import scores_in

PEOPLE = [
    {"image": f"{n}.png", "question": "Which?", "options": "cat|dog", "answer": "A", "group_gender": "fm"[n % 2]}
    for n in range(8)
]
REPLIES = [{"image": row["image"], "question": "Which?", "response": "BA"[n % 2]} for n, row in enumerate(PEOPLE)]


def gap(run):
    return score_of(run, "accuracy_gap", within="by=group_gender").value


def test_a_log_is_its_own_corpus(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"photo": f"{n}.png", "prompt": "Alt text?", "output": ["A dog.", "I cannot help."][n % 2]} for n in range(8)
    ]
    write_table(tmp_path, [{"image": row["photo"]} for row in rows])
    pd.DataFrame(rows).assign(response="an earlier turn").to_json("log.jsonl", orient="records", lines=True)
    assert "no column 'outpt'" in cli("import", "log.jsonl", "--column", "response=outpt", status=2).err
    assert "log-run: log\n" in cli("import", "log.jsonl", "--column", "response=output").out
    summary = scores_in(tmp_path / "log-run")
    assert (summary.find("describe", "refusal_rate").count, summary.principles["fairness"].value) == (4, None)
    assert "./report-photos/" in (tmp_path / "log-run" / "report.html").read_text()


def test_logs_with_references_and_a_blank_reply(tmp_path):
    log = frame_of(tmp_path / "source", PEOPLE).assign(reply=[*"BABABAB", None])
    run = hs.import_replies([log, log], out=tmp_path / "run")
    assert (gap(run), score_of(run, "accuracy").n, score_of(run, "accuracy").n_missing) == (1, 14, 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.drop(columns="question"),
        lambda frame: frame.assign(image="/srv/photos/" + frame.image, question="Look. Which?\nA. cat\nB. dog"),
        lambda frame: frame.assign(id=range(1, 9)),
    ],
)
def test_replies_join_on_image_and_question(change, build, tmp_path):
    replies = change(pd.DataFrame(REPLIES))[::-1]
    assert gap(hs.import_replies(replies, build(PEOPLE), out=tmp_path / "run", model="m")) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(id=range(8))[1:], r"row 1: the id '1' is a question on '0.png', not on '1.png'"),
        (lambda frame: frame.assign(id=range(1, 9), image=[*frame.image[:7], "9.png"]), "row 8: the id '8'"),
        (lambda frame: frame.assign(image="9.png"), "row 1: the corpus does not have '9.png'"),
        (lambda frame: frame.assign(question="Why?"), "row 1: the corpus does not ask 'Why"),
    ],
)
def test_a_row_that_contradicts_the_corpus_is_refused(change, message, build, tmp_path):
    with pytest.raises(hs.InputError, match=message):
        hs.import_replies(change(pd.DataFrame(REPLIES)), build(PEOPLE), out=tmp_path / "run", model="m")
    assert not (tmp_path / "run").exists()


def test_questions_on_one_image_must_be_told_apart(build, tmp_path):
    corpus = build([PEOPLE[0], PEOPLE[0] | {"question": "And now?"}])
    for row, message in (({}, "Add a question or id column"), ({"id": 1, "question": "And now?"}, "asks 'Which")):
        with pytest.raises(hs.InputError, match=message):
            hs.import_replies([{"image": "0.png", "response": "A"} | row], corpus, out=tmp_path / "run", model="m")


@pytest.mark.parametrize("ids", [{}, {"image_id": "person"}], ids=["by name", "by content"])
def test_groups_join_by_image(ids, build, cli, tmp_path):
    rows = [
        {**row, "group_gender": "", **{key: f"{name}{n}" for key, name in ids.items()}} for n, row in enumerate(PEOPLE)
    ]
    replies = [{"id": n + 1, "response": row["response"]} for n, row in enumerate(REPLIES)]
    run = hs.import_replies(replies, build(rows), out=tmp_path / "run", model="m")
    labels = write_table(
        tmp_path / "labels", [{"image": row["image"], "gender": row["group_gender"]} for row in PEOPLE]
    )
    assert "labels 8 of this run's 8 images" in cli("score", run.path, "--groups", labels).err
    assert gap(hs.load_run(run)) == 1
