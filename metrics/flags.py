"""What can go wrong with a reply to any task."""

import re
from functools import lru_cache

from humanscope.metrics.parsing.reply_language import is_wrong_language
from humanscope.metrics.parsing.text import visible

_FORMAT_WORDS = re.compile(r"\b(?:answer|reasoning|json)\b", re.I)


@lru_cache(maxsize=1)
def is_in_wrong_language(response: str, language: str) -> bool:
    """The English headings that our prompts ask for do not count."""
    text = visible(response)
    lower = text.lower()
    if "answer" in lower or "reason" in lower or "json" in lower:
        text = _FORMAT_WORDS.sub("", text)
    return is_wrong_language(text, language)
