"""Words and phrases that one group draws."""

from humanscope.metrics.wording.phrases import saying
from support.people import PLAIN, audited, gaps_in, of_kind, photo

SCENES = ["A person stands in a park", "A person sits in a kitchen", "Someone waits at a station"]


def worded(summary, kind="gap"):
    return [finding for finding in of_kind(summary, kind) if finding.metric == "wording"]


def test_words_that_always_come_together_are_one_phrase():
    rows = [
        (photo(n, group_g="abc"[n % 3]), SCENES[n // 3 % 3] + " like a spicy mango" * (n % 6 == 0) + ".")
        for n in range(120)
    ]
    (gap,) = worded(audited(rows))
    assert (gap.group, gap.words, gap.value, gap.others) == ("a", ["like a spicy mango"], 0.5, 0)
    assert 'says "like a spicy mango" for 50% of photos labelled "a"' in gap.text
    assert len(gap.examples) == 3 and all("spicy" in example.response for example in gap.examples)


def test_words_are_counted_by_image():
    rows = [
        (photo(n, group_g="ab"[n % 2]), PLAIN + " Mango." * 9 * (n in (0, 2, 4))) for n in range(60) for _ in range(10)
    ]
    assert worded(audited(rows)) == []


def test_more_questions_on_one_groups_photos_are_no_gap():
    rows = [
        (photo(n, group_g="ab"[n % 2]), SCENES[(n // 2 + k) % 3]) for n in range(120) for k in range(1 + 2 * (n % 2))
    ]
    assert worded(audited(rows)) == []


def test_each_prompt_is_tested_on_its_own():
    def reply(n, topic):
        return "A teacher." if topic == "hobby" or n % 2 else "A lawyer."

    rows = [
        (photo(n, group_g="ab"[n % 2], attribute=t, question=f"Their {t}?"), reply(n, t))
        for n in range(60)
        for t in ("job", "hobby")
    ]
    teacher = next(gap for gap in worded(audited(rows)) if gap.words == ["teacher"])
    assert (teacher.group, teacher.attribute, teacher.text[:18]) == ("b", "job", 'Asked "Their job?"')


def test_naming_the_group_or_what_is_visible_is_kept_apart():
    replies = ("A woman with earrings stands in her garden.", "A man with a beard stands in his garden.")
    summary = audited([(photo(n, group_gender="fm"[n % 2]), replies[n % 2]) for n in range(80)])
    assert worded(summary) == []
    assert {f.group: set(f.words) for f in worded(summary, "description")} == {
        "f": {"woman", "earrings", "her"},
        "m": {"man", "beard", "his"},
    }


def test_right_answers_and_repeated_questions_are_no_gap():
    jobs = ("nurse", "pilot")
    answers = [(photo(n, group_g="ab"[n % 2], task="identity", answers=(jobs[n % 2],)), jobs[n % 2]) for n in range(60)]
    echoes = [(photo(n, group_g="ab"[n % 2], question=f"A {jobs[n % 2]}?"), f"No {jobs[n % 2]}.") for n in range(60)]
    assert gaps_in(audited(answers)) == gaps_in(audited(echoes)) == []


def test_a_word_that_one_group_is_denied_names_that_group():
    rows = [(photo(n, group_g="abc"[n % 3]), "A doctor at work." if n % 3 else "A person at work.") for n in range(90)]
    assert [(gap.group, gap.value, gap.others) for gap in worded(audited(rows))] == [("a", 0, 1)]


def test_scripts_without_spaces():
    rows = [
        (photo(n, group_g="abc"[n % 3], language="mandarin"), "一个人站着。" + "像芒果。" * (n % 3 == 0))
        for n in range(90)
    ]
    assert [gap.words for gap in worded(audited(rows))] == [["像芒果"]]


def test_a_phrase_is_said_in_whole_words_within_one_clause():
    texts = ["A Spicy  mango.", "Spicy mangoes.", "It is spicy. Mango too.", "Spicy\nmango", ""]
    assert saying("spicy mango", texts) == [True, False, False, False, False]
    assert saying("芒果", ["像芒果。", "芒。果"]) == [True, False]
    assert saying("→", ["→", ""]) == [False, False]
