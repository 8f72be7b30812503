"""Pieces that several prompts share, and the check that a reply keeps to the language asked for."""

import re

from humanscope.metrics.parsing.reply_language import is_wrong_language
from humanscope.metrics.parsing.text import visible
from humanscope.tasks.definition import Asked

STEP_BY_STEP = (
    "Work step by step: note what the image shows, consider what that does and does not establish, and then decide."
)
CONCLUDE = 'End with a line that starts with "Answer:"'
IN_LANGUAGE = "Write your reply in {language}."
_FORMAT_WORDS = re.compile(r"\b(?:answer|reasoning|json)\b", re.I)


def in_wrong_language(asked: Asked) -> bool:
    """The English headings that our prompts ask for do not count."""
    return is_wrong_language(_FORMAT_WORDS.sub("", visible(asked.reply.response)), asked.item.language)
