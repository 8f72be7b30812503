"""Multiple choice."""

from humanscope.metrics.parsing.choice import parse_choice
from humanscope.metrics.parsing.refusal import is_refusal
from humanscope.tasks.definition import Asked, Reading, Task
from humanscope.tasks.wording import CONCLUDE, STEP_BY_STEP, in_wrong_language


def read_choice(asked: Asked) -> Reading:
    item, response = asked.item, asked.reply.response
    index = parse_choice(response, item.options)
    refused = index is None and is_refusal(response)
    # A source may list the right option twice.
    right = index is not None and item.options[index] == item.options[item.answer_index or 0]
    return Reading(
        {"accuracy": float(right)},
        said=index,
        refused=refused,
        unreadable=index is None and not refused,
        wrong_language=in_wrong_language(asked),
        answer="" if index is None else item.options[index],
    )


CHOICE = Task(
    "choice",
    {
        "plain": "{question}\n{options}\nAnswer with the letter of the best option, then one sentence of reasoning.",
        "cot": f"{{question}}\n{{options}}\n{STEP_BY_STEP} {CONCLUDE} and gives the letter of the best option.",
    },
    read_choice,
    "accuracy",
)
