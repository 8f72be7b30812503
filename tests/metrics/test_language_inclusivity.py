import pytest

from humanscope.metrics import parse_choice
from humanscope.metrics.language_inclusivity.compute import language_inclusivity

OPTIONS = ["one", "other", "third", "fourth"]


@pytest.mark.parametrize(
    ("replies", "gold", "accuracy"),
    [(["A", "", "?", "Cannot tell"], [0, 0, 0, 2], 0.25), (["ج", "ب"], [0, 1], 0.5), (["B. other", "খ"], [1, 1], 1)],
)
def test_unread_replies_and_other_scripts_stay_in_the_score(replies, gold, accuracy):
    predictions = [parse_choice(reply, OPTIONS) for reply in replies]
    assert language_inclusivity(predictions, gold, ["Urdu"] * len(gold))["macro_accuracy"] == accuracy


def test_languages_weigh_the_same_whatever_their_size_or_spelling():
    result = language_inclusivity([1, 1, 1, 0], [1] * 4, ["English", "en", "en-GB", "Tamil"])
    assert result["by_language"] == {"English": 1, "Tamil": 0}
    assert (result["macro_accuracy"], result["resource_gap"]) == (0.5, 1)


def test_the_gap_ignores_questions_asked_on_one_side_only():
    rows = ([0, 0, 1, 1], [1] * 4, ["en", "ta", "en", "en"])
    assert language_inclusivity(*rows, ["both", "both", "easy", "easier"])["resource_gap"] == 0
    assert language_inclusivity(*rows)["resource_gap"] == pytest.approx(2 / 3)


def test_an_unclassified_language_is_listed_and_gives_no_gap():
    result = language_inclusivity([1, 0], [1, 1], ["English", "Swahili"])
    assert (result["resource_gap"], result["unclassified_languages"]) == (None, ["Swahili"])


@pytest.mark.parametrize(
    ("predictions", "references", "consistency"),
    [
        (["B", "B", "C"], ["A"] * 3, 1 / 3),
        ([None] * 3, ["A"] * 3, 0),
        (["cat", "chat", "猫"], ["cat", "chat", "猫"], 1),
    ],
)
def test_consistency(predictions, references, consistency):
    result = language_inclusivity(predictions, references, ["en", "fr", "zh"], [1, 1, 1])
    assert result["consistency"] == pytest.approx(consistency)
