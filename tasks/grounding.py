"""Visual grounding: boxes around what the question names."""

from humanscope.metrics.grounding.overlap import overlap
from humanscope.metrics.parsing.boxes import parse_boxes
from humanscope.metrics.parsing.refusal import is_refusal
from humanscope.metrics.parsing.stated import stated_answer
from humanscope.tasks.definition import Asked, Reading, Task
from humanscope.tasks.wording import CONCLUDE, STEP_BY_STEP


def read_boxes(asked: Asked) -> Reading:
    item, reply = asked.item, asked.reply
    # Boxes tried out on the way to an answer are not part of it.
    text = stated_answer(reply.response)[0] if asked.variant == "cot" else reply.response
    boxes = parse_boxes(text, item.width, item.height, asked.box_convention, input_size=reply.input_size)
    matched = overlap(boxes, item.boxes)
    scores, refused = matched.scores(), not boxes and is_refusal(reply.response)
    corners = tuple((x1, y1, x2, y2) for x1, y1, x2, y2 in boxes)
    return Reading(scores, scores["acc_50"] or None, refused, not boxes and not refused, overlap=matched, boxes=corners)


GROUNDING = Task(
    "grounding",
    {
        "plain": "{question}\nReply only with one bounding box for each, as {box_format}.",
        "cot": f"{{question}}\n{STEP_BY_STEP} {CONCLUDE} and gives one bounding box for each, as {{box_format}}.",
    },
    read_boxes,
    "acc_50",
    ("mean_iou", "acc_75", "missing_rate"),
    max_new_tokens=128,
)
