"""Visual grounding: boxes around what the question names."""

from humanscope.errors import InputError
from humanscope.metrics.grounding.compute import overlap
from humanscope.metrics.measure import Case, Metric
from humanscope.metrics.parsing.boxes import parse_boxes
from humanscope.metrics.parsing.refusal import is_refusal
from humanscope.metrics.parsing.text import stated_answer
from humanscope.plugins.registry import register
from humanscope.schema.item import Item
from humanscope.schema.measure import FRACTION
from humanscope.tasks.definition import CONCLUDE, STEP_BY_STEP, Reading, Task


def read_boxes(case: Case) -> Reading:
    item = case.item
    # Boxes tried out on the way to an answer are not part of it.
    text = stated_answer(case.response)[0] if case.variant == "cot" else case.response
    boxes = parse_boxes(text, item.width, item.height, case.box_convention, input_size=case.input_size)
    matched = overlap(boxes, item.boxes)
    scores, refused = matched.scores(), not boxes and is_refusal(case.response)
    corners = tuple((x1, y1, x2, y2) for x1, y1, x2, y2 in boxes)
    return Reading(scores, scores["acc_50"] or None, refused, not boxes and not refused, boxes=corners, overlap=matched)


def has_boxes(item: Item) -> bool:
    if not (item.boxes or item.options):
        raise InputError("a grounding item needs at least one box.")
    return True


register(
    Task(
        "grounding",
        {
            "plain": "{question}\nReply only with one bounding box for each, as {box_format}.",
            "cot": f"{{question}}\n{STEP_BY_STEP} {CONCLUDE} and gives one bounding box for each, as {{box_format}}.",
        },
        [
            Metric("acc_50", role="correctness", principle="understanding", title="Right boxes"),
            Metric("mean_iou", "higher", FRACTION, principle="understanding", title="Box overlap"),
            Metric("acc_75", "higher", FRACTION, "detail"),
            Metric("missing_rate", "lower", FRACTION, "detail"),
        ],
        read_boxes,
        accepts=has_boxes,
        max_new_tokens=128,
        checks_language=False,
        borrows=["multilingual_choice", "choice"],
        suits=lambda item: item.boxes and not item.answers,
        perturbable=True,
        order=6,
        title="box drawing",
    )
)
