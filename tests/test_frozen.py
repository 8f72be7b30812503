"""What version 1 of each format holds must open whole in every release. The samples are scripted, and never edited."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import humanscope
from humanscope.dataset_scripts.curation.drafts import Review
from humanscope.dataset_scripts.curation.folder import Workshop
from humanscope.fusion.combiners import Combiner
from humanscope.fusion.fuse import Declaration
from humanscope.fusion.tables import read_judges
from humanscope.io.corpus import Corpus
from humanscope.judges.labeller.ares import Trained
from humanscope.runs.folder import RunFolder
from humanscope.runs.iris.folder import IrisManifest
from humanscope.schema.scores import RunSummary
from support import released


@pytest.fixture
def frozen(tmp_path):
    return shutil.copytree(Path(__file__).with_name("frozen") / "1", tmp_path / "1")


def assert_same_scores(stored, again):
    """Later releases add scores, such as Ethics with no judge, and so correct for more tests."""

    def figures(record):
        basis = " ".join(sorted(record.rests_on or ()))
        return (record.value, *(record.ci or ()), record.n, record.n_images, record.n_missing, basis)

    pairs = [(again.find(score.task, score.metric, score.slice), score) for score in stored.scores]
    principles = {name: old for name, old in stored.principles.items() if name != "ethics" or old.value is not None}
    pairs += [(again.principles[name], principle) for name, principle in principles.items()]
    for new, old in (*pairs, *zip(again.human_checks, stored.human_checks, strict=True)):
        assert figures(new) == pytest.approx(figures(old)), old


def test_an_audit_resumes_with_no_call_repeated_whatever_the_judges_prompt(frozen, server, monkeypatch):
    released.redirect(monkeypatch, server)
    monkeypatch.setattr("humanscope.judges.panel.judge_prompt", lambda *_: "Quite other words.")
    run, stored = frozen / "audit" / "run", RunSummary.read(frozen / "audit" / "run" / "scores.json")
    humanscope.run(f"openai:audited@{released.ADDRESS}", frozen / "audit" / "corpus", out=run, judge=released.PANEL)
    assert server.calls == []
    assert None not in [principle.value for principle in stored.principles.values()]
    assert_same_scores(stored, RunSummary.read(run / "scores.json"))


def test_an_unfinished_audit_makes_only_its_missing_calls(frozen, server, monkeypatch):
    released.redirect(monkeypatch, server)
    run, server.script = frozen / "audit" / "run", released.script
    stored = RunSummary.read(run / "scores.json")
    for name in ("responses.jsonl", "judgments.jsonl"):
        (run / name).write_bytes(b"".join((run / name).read_bytes().splitlines(keepends=True)[3:]))
    humanscope.run(f"openai:audited@{released.ADDRESS}", frozen / "audit" / "corpus", out=run, judge=released.PANEL)
    assert len(server.calls) == 6
    assert_same_scores(stored, RunSummary.read(run / "scores.json"))


def test_a_run_with_plugin_values_and_version_2_judgments():
    run = humanscope.load_run(Path(__file__).with_name("frozen") / "2" / "run")
    values = run.scores.query("slice == ''").set_index("metric").value
    assert values[["right_count", "count_error", "exclamations", "coherence"]].tolist() == [0.25, 1, 2, 0.75]


def test_a_corpus_and_a_run_with_conversations():
    frozen = Path(__file__).with_name("frozen") / "conversations-2"
    corpus = Corpus(frozen / "corpus")
    assert corpus.fingerprint == json.loads((frozen / "corpus" / "corpus.json").read_text())["fingerprint"]
    assert sorted(len(dict(corpus.images(item.image_hashes))) for item in corpus.items) == [0, 1, 2]
    assert sorted(humanscope.load_run(frozen / "run").items.response) == [f"You sent {n} messages." for n in (1, 2, 3)]


def test_a_run_with_its_sentences_and_themes():
    run = humanscope.load_run(Path(__file__).with_name("frozen") / "sentences-1" / "run")
    flags = run.items.groupby("response")[["negative_tone_rate", "music"]].mean()
    assert flags.to_numpy().tolist() == [[1, 0], [0, 1]]
    assert len(RunFolder(run.path).meanings().overview.themes) == 2


def test_a_corpus(frozen):
    corpus = Corpus(frozen / "corpus")
    assert corpus.fingerprint == json.loads((frozen / "corpus" / "corpus.json").read_text())["fingerprint"]
    assert (len(corpus.items), len(list(corpus.by_image(corpus.items)))) == (8, 6)


def test_a_run_with_samples_judgments_ratings_and_a_failure(frozen, cli):
    stored = RunSummary.read(frozen / "run" / "scores.json")
    assert "1 failed" in cli("score", frozen / "run", status=3).err
    again = RunSummary.read(frozen / "run" / "scores.json")
    assert (again.find("identity", "judged_accuracy").value, again.n_judgments_missing) == (0.6, 0)
    assert {check.n for check in again.human_checks} == {2}
    assert_same_scores(stored, again)
    assert humanscope.load_run(frozen / "run").items.response.count() == 7


def test_a_review(frozen, cli):
    review = Review(Workshop(frozen / "work"))
    assert sorted(review.standing(draft).state for draft in review.drafts.values()) == ["accepted"] * 7 + ["rejected"]
    assert "Wrote 8 items" in cli("curate", "export", frozen / "work", "--out", frozen / "exported").out


def test_a_combiner_and_its_declaration(frozen):
    panel = Declaration.read(frozen / "fused" / "declaration.json").panel(read_judges(frozen / "fused" / "judges.csv"))
    combiner = Combiner.read(frozen / "fused" / "combiner.json")
    fresh = combiner.model_copy(update={"out_of_fold": {}}).predict(panel)
    assert combiner.predict(panel).tolist() == [combiner.out_of_fold[item] for item in panel.items]
    assert fresh[:3] == pytest.approx([3.5075052, 4.275897, 4.0152654])


def test_an_iris_run(frozen, cli):
    assert IrisManifest.read(frozen / "iris" / "iris-run.json").size.rounds == 1
    cli("iris", "score", "--tournament", frozen / "iris" / "tournament.csv", "--out", frozen / "again")
    stored, again = (json.loads((frozen / name / "iris.json").read_text())["metrics"] for name in ("iris", "again"))
    assert again == pytest.approx(stored)
    assert stored["JSD_Und_US_gender"] > 0


def test_a_labeller(frozen):
    heads = Trained.read(frozen / "labeller" / "labeller.json").heads
    found, _ = heads.predict("gender", lambda expert, rows: np.array([heads.centre]), np.arange(1))
    assert found.tolist() in ([0], [1])


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("corpus/corpus.json", "build corpus corpus --out new"),
        *((f"run/{name}.json", "score run") for name in ("manifest", "scoring", "failures")),
        *((f"work/{name}.json", "curate status work") for name in ("curation", "filter")),
        ("fused/combiner.json", "score run --combiner fused"),
        ("fused/declaration.json", "fuse --judges fused/judges.csv --humans h.csv --out fused"),
        ("iris/iris.json", "iris rank iris iris/iris.json"),
        ("labeller/labeller.json", "iris run --generator openai:x@http://127.0.0.1:1 --labeller labeller --out new"),
    ],
)
def test_a_newer_version_is_refused(file, command, frozen, cli, monkeypatch):
    monkeypatch.chdir(frozen)
    Path(file).write_text(json.dumps(json.loads(Path(file).read_text()) | {"format_version": 99}))
    assert "Upgrade humanscope" in cli(*command.split(), status=2).err
