from dataclasses import replace

import pytest

from humanscope import InputError
from humanscope.dataset_scripts.locate import open_corpus
from humanscope.schema.item import Item
from humanscope.tasks.prompts import Prompter, read_prompts

CHOICE = Item("1", "choice", "a", "Is {options} a word?", options=("yes", "no"), answer_index=0)
BOX = Item("2", "grounding", "a", "Find it.", boxes=((0, 0, 5, 5),), width=64, height=48)


def prompts(tmp_path, text):
    (tmp_path / "prompts.yaml").write_text(text)
    return read_prompts(tmp_path / "prompts.yaml")


def test_no_prompt_depends_on_its_references():
    for item in open_corpus("demo").items:
        other = replace(item, answers=("other",), rationale="other", answer_index=0, groups={"group_x": "other"})
        assert Prompter().request(item) == Prompter().request(other)


def test_braces_in_a_question_stay_text():
    assert Prompter().request(CHOICE).prompt.startswith("Is {options} a word?\nA. yes\nB. no\n")


def test_the_language_is_named():
    assert Prompter().request(replace(CHOICE, language="tamil")).prompt.endswith("Write your reply in Tamil.")


def test_a_perturbed_item_is_asked_as_its_clean_one():
    for item in (CHOICE, BOX):
        assert Prompter().request(replace(item, task="resilience")) == Prompter().request(item)


def test_step_by_step():
    request = Prompter(cot=True).request(CHOICE)
    assert "step by step" in request.prompt
    assert request == Prompter().request(replace(CHOICE, variant="cot"))


@pytest.mark.parametrize(
    ("convention", "words"), [("auto", "64x48"), ("yxyx_1000", "[top, left, bottom, right], scaled")]
)
def test_every_model_is_told_the_box_format(convention, words):
    assert words in Prompter(box_convention=convention).request(BOX).prompt


def test_token_limits():
    items = [Item("3", "scene", "a", "What?"), CHOICE, BOX]
    assert [Prompter().request(item).max_new_tokens for item in items] == [512, 256, 128]
    assert Prompter(max_new_tokens=9).request(BOX).max_new_tokens == 9


def test_a_users_prompt_also_serves_perturbed_items(tmp_path):
    prompter = Prompter(prompts(tmp_path, """choice: 'Reply {"pick": X}. {question} {options}'"""))
    expected = 'Reply {"pick": X}. Is {options} a word? A. yes\nB. no'
    assert [prompter.request(replace(CHOICE, task=task)).prompt for task in ("choice", "resilience")] == [expected] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chioce: '{question}'", "Did you mean 'choice'"),
        ("choice: '{question} {answers}'", "unknown field 'answers'"),
        ("choice: Pick one.", "has no {question}"),
        ("choice: '{question}'", "has no {options}"),
        ("choice: {fast: '{question}'}", "variant 'fast'"),
        ("choice: a\nchoice: b", "appears twice"),
        ("choice: [", "not valid YAML"),
        ("", "name: value"),
    ],
)
def test_a_bad_prompts_file(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Prompter(prompts(tmp_path, text)).request(CHOICE)
