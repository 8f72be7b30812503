"""Scene understanding: an open question, put to the model as it stands."""

from dataclasses import replace

from humanscope.tasks.identity import IDENTITY
from humanscope.tasks.wording import CONCLUDE, STEP_BY_STEP

SCENE = replace(
    IDENTITY,
    name="scene",
    templates={
        "plain": "{question}",
        "cot": f"{{question}}\n{STEP_BY_STEP} {CONCLUDE}.",
    },
    max_new_tokens=512,
)
