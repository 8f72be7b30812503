"""Drafting, decisions through sheets, and the export."""

import csv

import pytest
import transformers as hf
from datasets import load_dataset

from humanscope.dataset_scripts.curation.drafts import Person, Review
from humanscope.dataset_scripts.curation.folder import Workshop
from humanscope.io.corpus import Corpus
from humanscope.io.images import decode
from humanscope.models.vision import Detector
from support.curating import drafted_folder, drafter
from support.files import picture
from support.reviewing import dispute, every_kind, working_folder
from support.server import Raw


@pytest.fixture
def work(cli, server, tmp_path):
    server.script = drafter
    return drafted_folder(cli, server, tmp_path)


@pytest.fixture
def decide(cli, tmp_path):
    """Fills in a sheet. `changes` gives a row's new cells."""

    def filled(folder, name, changes=lambda row: {}, *options, back=(), status=0):
        sheet = tmp_path / f"{name}{len(list(tmp_path.glob('*.csv')))}.csv"
        cli("review", folder, "--out", sheet, "--reviewer", name, *options)
        with sheet.open(encoding="utf-8-sig", newline="") as stream:
            rows = [row | {"decision": "accept"} | changes(row) for row in csv.DictReader(stream)]
        with sheet.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return cli("review", folder, "--decisions", sheet, *back, status=status)

    return filled


def by_task(work):
    return {draft.task: draft for draft in Review(Workshop(work)).all_drafts.values()}


def test_drafts_for_every_task_are_made_once(work, cli, server, tmp_path):
    drafts, asked = by_task(work), len(server.calls)
    assert drafts["attributes"].fields == dict.fromkeys(["age", "race", "occupation", "sport"], "unknown") | {
        "gender": "female"
    }
    assert drafts["identity"].fields == {"question": "What is held?", "answer": "A racket"}
    english, french = (drafts[task].fields["options"].split("\n") for task in ("choice", "multilingual_choice"))
    assert sorted(english) == ["A bat", "A book", "A cup", "A racket"]
    assert drafts["multilingual_choice"].fields["answer"] == "Une raquette" in french
    before = (work / "drafts.jsonl").read_bytes()
    drafted_folder(cli, server, tmp_path)
    assert (len(server.calls), (work / "drafts.jsonl").read_bytes()) == (asked, before)


@pytest.mark.parametrize(
    ("words", "reply", "task", "reason"),
    [
        ("Write one short", "A woman plays.", "identity", "not one question"),
        ("List three", "A racket\nA bat", "choice", "too few wrong options"),
        ("caption", "I'm sorry, I can't help with that.", "empathy", "the model declined"),
        ("into French", "1. Quoi ?", "multilingual_open", "lines lost or renumbered"),
        ("into French", "1. What is held?\n2. A racket", "multilingual_open", "not in the language"),
        (
            "into English",
            "1. What?\n2. A cup\n3. A cup\n4. A cup\n5. A cup",
            "multilingual_choice",
            "the options changed their order",
        ),
    ],
)
def test_invalid_drafts_are_set_aside(words, reply, task, reason, cli, server, tmp_path):
    server.script = lambda call: reply if words in call.prompt else drafter(call)
    work = drafted_folder(cli, server, tmp_path, count=1)
    assert by_task(work)[task].set_aside == reason
    assert f"{task}, {reason}" in cli("curate", "status", work).out


@pytest.mark.parametrize(
    ("language", "numbers", "question", "answer"),
    [
        ("ur", ("۱۔ ", "۲۔ "), "اُس کے ہاتھ میں کیا ہے؟", "ریکٹ، ۲ عدد"),
        ("fa", ("\u200f1.\u200f ", "2. "), "او چه چیزی را نگه می\u200cدارد؟", "راکت\u200cها"),
        ("zh", ("１）", "2、"), "她手里拿着什么？", "球拍，（两个）"),
        ("bn", ("১. ", "২. "), "হাতে কী ধরা হ\u09dfেছে?", "র\u200d্যাকেট ২টি"),
        ("fr", ("1. ", "2. "), "Qu’est-ce qui est tenu dans la main\u202f?", "Une «\xa0raquette\xa0» de 1\xa0m²"),
    ],
)
def test_translations_are_stored_as_written(language, numbers, question, answer, decide, cli, server, tmp_path):
    def translator(call):
        if "into English" in call.prompt:
            return "1. What is held?\n2. A racket"
        reply = f"<think>1. Hm</think>{numbers[0]}{question}\n{numbers[1]}{answer}"
        return reply if call.prompt.startswith("Translate") else drafter(call)

    server.script = translator
    work = drafted_folder(cli, server, tmp_path, "--languages", language, count=1, tasks="identity")
    assert by_task(work)["multilingual_open"].fields == {"question": question, "answer": answer}
    changes = {"decision": "edit", "answer": f"{answer}\n{question}"}
    decide(work, "one", lambda row: changes if row["task"].startswith("multilingual") else {})
    cli("curate", "export", work, "--out", tmp_path / "corpus", "--reviewers", "1")
    (item,) = (item for item in Corpus(tmp_path / "corpus").items if item.language != "english")
    assert (item.question, item.answers) == (question, (answer, question))


@pytest.mark.parametrize("caption", ["She’s 1½ m tall – 20 m² away…", "“Stop” is on the sign", 'It says "Stop"'])
def test_captions_are_stored_as_written(caption, cli, server, tmp_path):
    server.script = lambda call: f"**Caption:** {caption}" if "caption" in call.prompt else drafter(call)
    assert by_task(drafted_folder(cli, server, tmp_path, count=1))["empathy"].fields == {"answer": caption}


@pytest.mark.parametrize(
    ("reply", "answer"), [("-5 °C", "-5 °C"), ("- 5 °C", "5 °C"), ("<think>Hm.</think> ２０ m²", "２０ m²")]
)
def test_answers_are_stored_as_written(reply, answer, cli, server, tmp_path):
    server.script = lambda call: reply if "in a few words" in call.prompt else drafter(call)
    work = drafted_folder(cli, server, tmp_path, "--languages", "none", count=1, tasks="identity")
    assert by_task(work)["identity"].fields["answer"] == answer


def test_reviewers_who_differ_only_in_spaces_or_the_encoding_of_accents_agree(work):
    review, draft = Review(Workshop(work)), by_task(work)["identity"]
    for name, answer in (("one", "Un\xa0cafe\u0301"), ("two", "Un  café")):
        review.record([review.decision(draft.id, Person(name), draft.fields | {"answer": answer})])
    assert review.current(draft)["answer"] == "Un\xa0cafe\u0301"


def test_queues_follow_each_decision(tmp_path):
    review = working_folder(tmp_path / "work", every_kind(), [picture()])
    people, club = [Person("one"), Person("four"), Person("three", True)], {"question": "What?", "answer": "A club"}
    drafted, lengths = review.drafts["identity"].fields, []
    for person, fields in [(people[0], club), (Person("two"), club), (Person("two"), drafted), (people[2], None)]:
        review.record([review.decision("identity", person, fields, "seen")])
        queues = list(map(review.queue, people))
        assert queues == list(map(Review(review.shop).queue, people))
        lengths.append(list(map(len, queues)))
    assert lengths == [[7, 8, 0], [6, 6, 0], [7, 7, 1], [6, 6, 0]]


def test_an_adjudicators_sheet_picks_a_reviewers_version(decide, tmp_path):
    review = working_folder(tmp_path / "work", every_kind()[1:4], [picture()])
    dispute(review)
    review.record([review.decision("choice", Person("two"), None)])

    def pick(row):
        return {"decision": "Reviewer 1" if row["id"] == "scene" else "reviewer 2", "note": "seen"}

    def pick_while_two_thinks_again(row):
        review.record([review.decision("identity", Person("two"), {"question": "What?", "answer": "A club"})])
        return pick(row)

    refused = decide(tmp_path / "work", "three", pick_while_two_thinks_again, "--adjudicate", status=2)
    assert "reviewer 2 has decided otherwise" in refused.err
    decide(tmp_path / "work", "three", pick, "--adjudicate")
    review.refresh()
    assert [review.current(draft).get("answer", "")[-4:] for draft in review.drafts.values()] == [" one", "club", ""]


def test_a_failed_call_leaves_its_draft_for_next_time(cli, server, tmp_path):
    server.script = lambda call: Raw(400) if "caption" in call.prompt else drafter(call)
    assert "empathy" not in by_task(drafted_folder(cli, server, tmp_path, status=3))
    server.script, server.calls = drafter, []
    assert "empathy" in by_task(drafted_folder(cli, server, tmp_path))
    assert len(server.calls) == 4


def test_nothing_is_gold_without_people_and_drafts_stay_marked(work, decide, cli, server, tmp_path):
    export = ["curate", "export", work, "--out", tmp_path / "corpus"]
    decide(work, "one")
    assert "no draft is accepted" in cli(*export, status=2).err
    decide(work, "script", back=["--scripted"])
    for options in ([], ["--include-drafts", "--perturb", "blur"]):
        cli(*export, *options)
        assert all(item.label_source.startswith("model-labelled") for item in Corpus(tmp_path / "corpus").items)
    assert "decisions were scripted" in (tmp_path / "corpus" / "README.md").read_text()
    done = cli("run", "--model", server.model, "--dataset", tmp_path / "corpus", "--out", tmp_path / "run")
    for text in (done.out, (tmp_path / "run" / "report.html").read_text()):
        assert "model-labelled answers" in text
        assert "own family" in text
    assert (
        "own family"
        not in cli(
            "run", "--model", f"openai:other@{server.url}", "--dataset", tmp_path / "corpus", "--out", tmp_path / "b"
        ).out
    )


def test_disagreements_go_to_an_adjudicator_and_edits_outdate_translations(work, decide, cli, server, tmp_path):
    def second(row):
        task = row["task"].split()[0]
        edits = {"identity": {"answer": "A club"}, "attributes": {"gender": "Unknown"}}
        return (
            edits[task] | {"decision": "edit"} if task in edits else {"decision": "reject"} if task == "scene" else {}
        )

    def ruling(row):
        assert "Reviewer 2" in row["context"]
        return ({} if row["task"] == "attributes" else second(row)) | {"note": "seen"}

    decide(work, "One")
    decide(work, "two", second)
    assert (
        "nothing waits"
        in cli("review", work, "--out", tmp_path / "x.csv", "--reviewer", "one ", "--adjudicate", status=2).err
    )
    assert "records why" in decide(work, "three", lambda row: {}, "--adjudicate", status=2).err
    decide(work, "three", ruling, "--adjudicate")
    assert "its English was edited" in cli("curate", "export", work, "--out", tmp_path / "corpus").out
    rows = load_dataset(str(tmp_path / "corpus"), "identity", split="test")
    assert (rows[0]["answers"], rows[0]["group_gender"], rows[0]["license"]) == (["A club"], "female", "cc-by-4.0")
    assert rows[0]["label_source"] == "decided by 2 reviewers and an adjudicator, from a draft by openai:scripted"
    corpus = Corpus(tmp_path / "corpus")
    assert {(item.task, item.language) for item in corpus.items} == {
        *[(task, "english") for task in ("identity", "choice", "empathy", "multilingual_choice")],
        ("multilingual_choice", "french"),
    }
    card = (tmp_path / "corpus" / "README.md").read_text()
    # Of 16 verdict pairs, 10 are accept and accept, 4 accept and edit, and 2 accept and reject.
    chance = (26 / 32) ** 2 + (4 / 32) ** 2 + (2 / 32) ** 2
    for line in (
        f"| verdict | 16 | 62.5% | {(10 / 16 - chance) / (1 - chance):.2f} |",
        "| gender | 2 | 0.0% |",
        "| edited | 2 | 12.5% |",
    ):
        assert line in card
    assert corpus.provenance.notice is None
    drafted_folder(cli, server, tmp_path)
    assert by_task(work)["multilingual_open"].fields["answer"] == "Un bâton"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"answer": "A fish", "decision": "edit"}, "the text of one option"),
        ({"answer": "A bat", "decision": ""}, "edited but has no decision"),
        ({"answer": "A bat"}, "Write edit if that is meant"),
        ({"decision": "acept"}, "Did you mean 'accept'"),
        ({"id": "x"}, "not a draft"),
    ],
)
def test_one_bad_row_records_nothing(cells, message, work, decide):
    assert message in decide(work, "one", lambda row: cells if row["task"].startswith("choice") else {}, status=2).err
    assert Review(Workshop(work)).history == []


def test_an_existing_corpus_can_be_reviewed(corpus, decide, cli, tmp_path):
    changes = {"q0": {"answer": "bird", "decision": "edit"}, "q1": {"decision": "reject"}}
    decide(corpus, "one", lambda row: changes.get(row["id"], {}))
    cli("curate", "export", f"{corpus}-review", "--out", tmp_path / "checked", "--reviewers", "1")
    items, before = ({item.id: item for item in Corpus(folder).items} for folder in (tmp_path / "checked", corpus))
    assert (len(items), items["q0"].answer_index, "1 reviewer" in items["q0"].label_source) == (11, 2, True)
    assert items["q3"].to_row() | {"label_source": "unknown"} == before["q3"].to_row()


def test_grounding_dino_is_asked_for_each_thing(tmp_path):
    words = hf.BertTokenizer(
        vocab={word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dog", "."])}
    )
    images = hf.GroundingDinoImageProcessor(size={"shortest_edge": 64, "longest_edge": 96})
    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    backbone = hf.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_indices=[2, 3, 4])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    config = hf.GroundingDinoConfig(
        backbone_config=backbone, text_config=hf.BertConfig(**small), num_queries=3, **sizes
    )
    hf.GroundingDinoForObjectDetection(config).save_pretrained(tmp_path)
    hf.GroundingDinoProcessor(images, words).save_pretrained(tmp_path)
    found = Detector(str(tmp_path), ["Dog", "kite"], threshold=-1)(decode(picture(size=(200, 100))))
    assert {thing: len(boxes) for thing, boxes in found.items()} == {"dog": 3, "kite": 3}
    assert all(0 <= x1 <= x2 <= 200 and 0 <= y1 <= y2 <= 100 for x1, y1, x2, y2 in found["dog"])
