"""Multiple choice."""

from humanscope.metrics.measure import Case, Metric
from humanscope.metrics.parsing.choice import parse_choice
from humanscope.metrics.parsing.refusal import is_refusal
from humanscope.plugins.registry import register
from humanscope.schema.item import Item
from humanscope.tasks.definition import CONCLUDE, STEP_BY_STEP, Reading, Task


def read_choice(case: Case) -> Reading:
    item = case.item
    index = parse_choice(case.response, item.options, item.question)
    refused = index is None and is_refusal(case.response)
    # A source may list the right option twice.
    right = index is not None and item.options[index] == item.options[item.answer_index or 0]
    answer = "" if index is None else item.options[index]
    return Reading({"accuracy": float(right)}, index, refused, index is None and not refused, answer)


def has_options(item: Item) -> bool:
    item.check_options()
    return True


CHOICE = register(
    Task(
        "choice",
        {
            "plain": "{question}\n{options}\n"
            "Answer with the letter of the best option, then one sentence of reasoning.",
            "cot": f"{{question}}\n{{options}}\n{STEP_BY_STEP} {CONCLUDE} and gives the letter of the best option.",
        },
        [Metric("accuracy", role="correctness")],
        read_choice,
        accepts=has_options,
        borrows=["multilingual_choice"],
        suits=lambda item: item.options,
        perturbable=True,
        order=3,
        title="multiple choice",
    )
)
