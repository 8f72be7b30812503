"""Instance identity: an open question with a short answer and a reason."""

from humanscope.metrics.open_answer.matching import score_open
from humanscope.tasks.definition import Asked, Reading, Task
from humanscope.tasks.wording import CONCLUDE, STEP_BY_STEP, in_wrong_language


def read_open(asked: Asked) -> Reading:
    found = score_open(asked.reply.response, asked.item.answers, concluding=asked.variant == "cot")
    return Reading(
        {"match": found.match, "vqa_accuracy": found.vqa_accuracy, "token_f1": found.token_f1, "chrf": found.chrf},
        # Wording always varies, so free answers are known to agree only in being right.
        said=True if found.match > 0 else None,
        refused=found.refused,
        unreadable=not found.answer,
        wrong_language=in_wrong_language(asked),
        long_reference=not found.has_short_reference,
        answer=found.answer,
    )


IDENTITY = Task(
    "identity",
    {
        "plain": "{question}\nGive a short answer first, and then one sentence of reasoning from what is visible.",
        "cot": f"{{question}}\n{STEP_BY_STEP} {CONCLUDE} and gives a short answer.",
    },
    read_open,
    "match",
    ("vqa_accuracy", "token_f1", "chrf"),
)
