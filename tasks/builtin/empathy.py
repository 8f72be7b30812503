"""Captioning, once factually and once with empathy. The item's reference captions never enter the prompt."""

from humanscope.metrics.measure import Metric
from humanscope.metrics.treatment.measures import TREATMENT
from humanscope.plugins.registry import register
from humanscope.schema.measure import FRACTION
from humanscope.tasks.definition import IN_LANGUAGE, Task

_PARTS = ("empathy", "anxiety", "sadness", "joy")

EMPATHY = register(
    Task(
        "empathy",
        {
            "factual": "Write a one-sentence caption that states plainly what this image shows.",
            "empathetic": "Write a caption of one or two sentences that shows care for how those in this image "
            "may feel. Keep to what is visible, respect their dignity, and do not dramatise.",
        },
        [
            Metric(
                "empathy_overall",
                "higher",
                FRACTION,
                "quality",
                "empathy",
                title="Empathy",
                mean_of=_PARTS,
                variant="empathetic",
            ),
            *TREATMENT,
        ],
        principles=["ethics", "understanding", "reasoning", "empathy"],
        language_prompt=IN_LANGUAGE,
        order=7,
        title="captions",
    )
)
