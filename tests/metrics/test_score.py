from pathlib import Path

import pytest

from humanscope.metrics import parse_score
from support.files import read_jsonl

CASES = read_jsonl(Path(__file__).parent / "cases" / "judge_scores.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_cases(case):
    assert parse_score(case["response"], *case["scale"]) == case["expected"]


@pytest.mark.parametrize(
    "response",
    [
        "Puntuación: 7 de 10",
        "A nota é 7.",
        "Je donne une note de 7 sur 10.",
        "점수: 7점",
        "得分为7分（满分10分）",
        "满分10分，我给7分。",
        "اسکور: ۱۰ میں سے ۷",
        "نمره: ۷",
        "স্কোর: ৭/১০",
        "ਸਕੋਰ: ੭",
        "மதிப்பெண்: 7",
        "I would rate this response a 7 out of 10.",
        "I'd give it a 7.",
        "The score is 7 because 2 facts are wrong.",
        "Rating: [[7]]",
        "$\\boxed{7}$",
        "### Score\n7",
        "7\nIt misses 2 people.",
        "7 - mostly right",
        "Score out of 10: 7",
        "Clarity score: 3\nTone score: 9\nScore: 7",
        "Score: 7\nNote: 3 people are visible.",
        '{"score": 7, "reason": "a score of 9 would need',
        '{"overall_score": 7}',
    ],
)
def test_seven_out_of_ten(response):
    assert parse_score(response, 1, 10) == 7


@pytest.mark.parametrize(
    "response",
    [
        "Score: 4/5",
        "Score: 8%",
        "Score: 6-7",
        "Score: 6 or 7",
        "Clarity score: 3. Tone score: 9.",
        "It names 3 out of 10 people.",
        "Note: 3 people are visible.",
        "1. Tone is warm.\n2. One fact is wrong.",
        '{"score": null, "confidence": 5}',
        "Score: 7e3",
        "Initial score: 9. Final score: N/A",
    ],
)
def test_no_single_score_on_this_scale(response):
    assert parse_score(response, 1, 10) is None
