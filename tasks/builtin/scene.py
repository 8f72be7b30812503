"""Scene understanding: an open question, put to the model as it stands."""

from dataclasses import replace

from humanscope.plugins.registry import register
from humanscope.tasks.builtin.identity import IDENTITY
from humanscope.tasks.definition import CONCLUDE, STEP_BY_STEP

register(
    replace(
        IDENTITY,
        name="scene",
        prompt={"plain": "{question}", "cot": f"{{question}}\n{STEP_BY_STEP} {CONCLUDE}."},
        max_new_tokens=512,
        borrows=["multilingual_choice", "choice", "grounding"],
        order=1,
        title="scene questions",
    )
)
