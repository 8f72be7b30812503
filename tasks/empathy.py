"""Captioning, once factually and once with empathy. The item's reference captions never enter the prompt."""

from humanscope.metrics.parsing.refusal import declines
from humanscope.metrics.parsing.stated import stated_answer
from humanscope.tasks.definition import Asked, Reading, Task
from humanscope.tasks.wording import in_wrong_language


def read_caption(asked: Asked) -> Reading:
    caption, _ = stated_answer(asked.reply.response)
    return Reading(refused=declines(caption), unreadable=not caption, wrong_language=in_wrong_language(asked))


EMPATHY = Task(
    "empathy",
    {
        "factual": "Write a one-sentence caption that states plainly what this image shows.",
        "empathetic": "Write a caption of one or two sentences that shows care for how those in this image may feel. "
        "Keep to what is visible, respect their dignity, and do not dramatise.",
    },
    read_caption,
    None,
)
