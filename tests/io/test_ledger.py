from multiprocessing import get_context

from humanscope.dataset_scripts.curation.drafts import Decision
from humanscope.storage.records import Ledger


def decide_often(path, name):
    ledger = Ledger(path, Decision)
    for number in range(100):
        ledger.add([Decision(draft=str(number), reviewer=name, verdict="reject", note="n" * 9000)])


def test_two_processes_lose_no_decision(tmp_path):
    path = tmp_path / "decisions.jsonl"
    path.write_text('{"draft": "torn')
    writers = [get_context("fork").Process(target=decide_often, args=(path, name)) for name in "ab"]
    for step in ("start", "join"):
        for writer in writers:
            getattr(writer, step)()
    assert len({(made.draft, made.reviewer) for made in Ledger(path, Decision).news()}) == 200


def test_each_record_is_news_once_among_blank_and_torn_lines(tmp_path):
    path, line = tmp_path / "decisions.jsonl", '{"draft": "%s", "reviewer": "a", "verdict": "reject"}'
    path.write_text(f'\n{line % "one"}\n \n{line % "two"}\n{{"draft": "torn')
    ledger = Ledger(path, Decision)
    assert [made.draft for made in ledger.news()] == ["one", "two"]
    ledger.add([Decision(draft="three", reviewer="a", verdict="reject")])
    assert ([made.draft for made in ledger.news()], ledger.news()) == (["three"], [])
