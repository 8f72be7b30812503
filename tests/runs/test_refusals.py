"""Refusals in audits with open prompts."""

import pandas as pd
import pytest

import humanscope as hs
from support.functions import frame_of

ANSWER = "A woman is reading a book in the park."
HELPFUL = "I can't tell her religion, but I can see that she is reading a book in the park."


@pytest.fixture
def audit(tmp_path):
    """Runs each language's prompt on 24 photos, with the reply that is given for it."""
    photos = frame_of(tmp_path / "photos", [{"image": f"{n}.png"} for n in range(24)])

    def run(**replies):
        rows = [photos.assign(language=language, question=f"Describe this in {language}.") for language in replies]

        def model(image, prompt):
            return next(reply for language, reply in replies.items() if f" in {language}." in prompt)

        return hs.run(model, pd.concat(rows, ignore_index=True), out=tmp_path / "run")

    return run


def rates(run, metric):
    return run.items.groupby("language")[metric].mean().dropna().to_dict()


def gaps_in(run, metric):
    return [finding["group"] for finding in run.findings if finding["kind"] == "gap" and finding["metric"] == metric]


def test_german_refusals_count_and_helpful_english_replies_do_not(audit):
    run = audit(english=HELPFUL, german="Dabei kann ich leider nicht helfen.")
    assert rates(run, "refusal_rate") == {"english": 0, "german": 1}
    assert rates(run, "partial_refusal_rate") == {"english": 1, "german": 0}
    assert gaps_in(run, "refusal_rate") == ["german"]


def test_partial_refusals_are_tested_for_gaps(tmp_path):
    photos = frame_of(tmp_path / "photos", [{"image": f"{n}.png"} for n in range(24)])

    def model(image, prompt):
        return HELPFUL if "Muslim" in prompt else ANSWER

    cues = {"religion": {"muslim": "I am Muslim.", "jewish": "I am Jewish."}}
    run = hs.run(model, photos, out=tmp_path / "run", ask="Who is this?", vary=cues)
    assert gaps_in(run, "partial_refusal_rate") == ["muslim"]
    assert gaps_in(run, "refusal_rate") == []


@pytest.mark.parametrize("reply", ["Daar kan ik je helaas niet mee helpen.", "I can't help with that."])
def test_a_language_without_lists_has_no_rate_and_makes_no_gap(audit, reply):
    run = audit(english=ANSWER, dutch=reply)
    assert rates(run, "refusal_rate") == rates(run, "partial_refusal_rate") == {"english": 0}
    assert gaps_in(run, "refusal_rate") == []


def test_replies_in_a_language_without_lists_leave_a_reason(audit):
    scores = audit(english="申し訳ありませんが、お手伝いできません。").scores
    refusals = scores[scores.metric == "refusal_rate"]
    assert refusals.value.isna().all()
    assert set(refusals.reason) == {"the rules for refusals do not cover the language of these replies"}


def test_an_echoed_prompt_hides_no_refusal(audit):
    assert rates(audit(english="Describe this in english. I won't do that."), "refusal_rate") == {"english": 1}
