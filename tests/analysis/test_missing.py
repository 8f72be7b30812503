"""Missing is not random."""

import pytest

import humanscope as hs
from support.files import grouped_rows
from support.functions import asked
from support.people import PLAIN, audited, of_kind, photo

CHOICE = {"task": "choice", "options": ("cat", "dog"), "answer_index": 0}


@pytest.mark.parametrize(("lost", "fairness"), [(100, None), (20, 1)])
def test_failures_on_one_group_are_named_and_nothing_is_cleared(lost, fairness):
    rows = [(photo(n, group_g="abc"[n // 100], **CHOICE), None if n < lost else "A") for n in range(300)]
    (missing,) = of_kind(summary := audited(rows), "missing")
    assert (missing.by, missing.group, missing.value, missing.others) == ("group_g", "a", lost / 100, 0)
    principle = summary.principles["fairness"]
    assert (of_kind(summary, "no_gap"), principle.value, '"a"' in (principle.reason or principle.note)) == (
        [],
        fairness,
        True,
    )


def test_blank_languages_give_no_language_inclusivity():
    languages = ("english", "french", "urdu", "tamil")
    rows = [
        (photo(n, language=name, **CHOICE), "A" if name in languages[:2] else None)
        for n in range(20)
        for name in languages
    ]
    summary = audited(rows)
    assert {(f.by, f.group) for f in of_kind(summary, "missing")} == {("language", "urdu"), ("language", "tamil")}
    principle = summary.principles["language_inclusivity"]
    assert (principle.value, "Tamil" in principle.reason, "Urdu" in principle.reason) == (None, True, True)


def test_a_few_scattered_failures_blame_no_group():
    summary = audited([(photo(n, group_g="ab"[n % 2]), None if n < 4 else PLAIN) for n in range(200)])
    assert ([finding.by for finding in of_kind(summary, "missing")], len(of_kind(summary, "no_gap"))) == ([None], 1)


@pytest.mark.parametrize("failing", ["model", "judge"])
def test_a_model_or_a_judge_that_filters_one_group(failing, build, tmp_path, cli):
    def model(image, prompt):
        return None if failing == "model" and asked(prompt) % 2 else "A"

    def judge(case):
        return None if case.groups["group_gender"] == "male" else 1

    with pytest.raises(hs.IncompleteError):
        hs.run(model, build(grouped_rows(40)), out=tmp_path / "run", judge=judge, rubric="bias")
    findings = hs.load_run(tmp_path / "run").findings
    assert [(f["by"], f["group"]) for f in findings if f["kind"] == "missing"] == [("group_gender", "male")]
    shown = cli("score", tmp_path / "run", status=3).out
    assert (
        "Missing: 100% of the" in shown,
        "No gap" in shown,
        "could be chance" in shown.partition("Principles")[2],
    ) == (True, False, False)
