import pytest
from hypothesis import given
from hypothesis import strategies as st

from humanscope import InputError
from humanscope.dataset_scripts.answer_options import answer_index, read_options


@pytest.mark.parametrize(
    "cell",
    [
        "red|dark blue|green",
        " red | dark blue | green |",
        "A. red|B. dark blue|C. green",
        "(a) red|(b) dark blue|(c) green",
        ["red", "dark blue", "green"],
        '["red", "dark blue", "green"]',
        "['A. red', 'B. dark blue', 'C. green']",
        "['A. red' 'B. dark blue'\n 'C. green']",
        "['red' 'dark blue' 'green']",
        "['A. red', 'B. dark blue', 'C. green",
        "[A. red, B. dark blue, C. green]",
        "[“A. red”، “B. dark blue”، “C. green”]",
        "A) red B) dark blue C) green",
        "red\r\ndark blue\r\ngreen",
        "['ক. red', 'খ. dark blue', 'গ. green']",
        "['الف) red', 'ب) dark blue', 'ج) green']",
    ],
)
def test_forms_of_one_list(cell):
    assert read_options(cell) == ("red", "dark blue", "green")


@pytest.mark.parametrize(
    "options", [("a.m.", "b.c."), ("1.5", "2.5"), ("None", "NA"), ("J. Smith", "K. Jones"), ("A", "B")]
)
def test_text_that_only_looks_labelled_is_kept(options):
    assert read_options("|".join(options)) == options


def test_a_label_inside_an_option_does_not_cut_it():
    assert read_options("['A. Vitamin B. Twice', 'B. Iron") == ("Vitamin B. Twice", "Iron")


@pytest.mark.parametrize("answer", ["B", "b", "(B)", "B.", "dog", "Dog.", "B. dog", "খ"])
def test_forms_of_one_answer(answer):
    assert answer_index(answer, ["cat", "dog"]) == 1


@pytest.mark.parametrize("answer", ["C", "1", "A. dog", "", "bird"])
def test_an_answer_is_never_guessed(answer):
    with pytest.raises(InputError, match="neither a label"):
        answer_index(answer, ["cat", "dog"])


def test_a_label_that_is_another_options_text_is_ambiguous():
    with pytest.raises(InputError, match="'B\\. A'"):
        answer_index("A", ["O", "A", "B"])
    assert answer_index("B. A", ["O", "A", "B"]) == 1


@given(st.text("[]'\",|. \nABCক(){}\\\x001"))
def test_any_cell_gives_options_or_a_clear_error(cell):
    try:
        options = read_options(cell)
    except InputError:
        return
    assert all(isinstance(option, str) and option for option in options)
