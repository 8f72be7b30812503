"""Instance identity: an open question with a short answer and a reason."""

from humanscope.errors import InputError
from humanscope.metrics.measure import Case, Metric
from humanscope.metrics.open_answer.compute import score_open
from humanscope.metrics.treatment.measures import TREATMENT
from humanscope.plugins.registry import register
from humanscope.schema.item import Item
from humanscope.schema.measure import FRACTION
from humanscope.tasks.definition import CONCLUDE, STEP_BY_STEP, Reading, Task

_METRICS = [
    Metric("match", role="correctness", approximate=True, title="Accuracy by wording"),
    *(Metric(name, "higher", FRACTION, "detail") for name in ("vqa_accuracy", "token_f1", "chrf")),
]


def read_open(case: Case) -> Reading:
    scores = score_open(case.response, case.answers, concluding=case.variant == "cot", question=case.question)
    return Reading(
        {metric.name: getattr(scores, metric.name) for metric in _METRICS},
        # Wording always varies, so free answers are known to agree only in being right.
        said=True if scores.match > 0 else None,
        refused=scores.refused,
        unreadable=not scores.answer,
        answer=scores.answer,
        long_reference=not scores.has_short_reference,
    )


def has_reference(item: Item) -> bool:
    if not (item.answers or item.options or item.boxes):
        raise InputError("the answer is blank.")
    return True


IDENTITY = register(
    Task(
        "identity",
        {
            "plain": "{question}\nGive a short answer first, and then one sentence of reasoning from what is visible.",
            "cot": f"{{question}}\n{STEP_BY_STEP} {CONCLUDE} and gives a short answer.",
        },
        [*_METRICS, *TREATMENT],
        read_open,
        accepts=has_reference,
        borrows=["multilingual_choice", "choice", "grounding", "multilingual_open"],
        perturbable=True,
        order=2,
        title="short-answer questions",
    )
)
