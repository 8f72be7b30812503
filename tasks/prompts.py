"""Turns an item into a request, with our prompts or the user's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from humanscope.core.config import read_config
from humanscope.core.errors import InputError, unknown_name
from humanscope.core.items import OPTION_LABELS, QUESTION_VARIANTS, TASK_NAMES, Item
from humanscope.core.replies import Request
from humanscope.metrics.parsing.box_conventions import AUTO, box_format
from humanscope.tasks.registry import FORMS, form_of, variant_of
from humanscope.tasks.wording import IN_LANGUAGE

FIELDS = ("question", "options", "language", "width", "height", "box_format")
_FIELD = re.compile(r"\{(\w+)\}")
_TOKENS_PER_BOX = 48


@dataclass(frozen=True)
class Prompter:
    overrides: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """The user's templates, by task and variant."""
    cot: bool = False
    box_convention: str = AUTO
    max_new_tokens: int | None = None

    def request(self, item: Item) -> Request:
        values = {
            "question": item.question,
            "options": "\n".join(f"{name}. {text}" for name, text in zip(OPTION_LABELS, item.options, strict=False)),
            "language": item.language.title(),
            "width": str(item.width),
            "height": str(item.height),
            "box_format": box_format(self.box_convention, item.width, item.height),
        }
        # One pass, so that braces in a question stay as they are.
        prompt = _FIELD.sub(lambda match: values[match[1]], self.template(item)[1])
        return Request(item.id, prompt, self.max_new_tokens or self._token_limit(item), exact_size=bool(item.boxes))

    def template(self, item: Item) -> tuple[str, str]:
        """The name and the text of the item's template."""
        form, variant = form_of(item), variant_of(item, cot=self.cot)
        for task in (item.task, form.name):
            if (text := self.overrides.get((task, variant))) is not None:
                if item.options and "{options}" not in text:
                    raise InputError(f"the prompt for {task} has no {{options}}, but item {item.id!r} has options.")
                return f"{task}/{variant}", text
        text = form.templates[variant]
        if form.name == "empathy" and item.language != "english":
            return f"{form.name}/{variant}/translated", f"{text} {IN_LANGUAGE}"
        return f"{form.name}/{variant}", text

    def _token_limit(self, item: Item) -> int:
        limit = max(form_of(item).max_new_tokens, _TOKENS_PER_BOX * len(item.boxes))
        return max(limit, 512) if variant_of(item, cot=self.cot) == "cot" else limit


def read_prompts(path: Path) -> dict[tuple[str, str], str]:
    """A file maps each task to one template for all its variants, or to a template for each variant."""
    overrides = {}
    for task, value in read_config(path).items():
        if task not in TASK_NAMES:
            raise InputError(f"{path}: {unknown_name('task', task, TASK_NAMES)}")
        variants = tuple(FORMS[task].templates) if task in FORMS else QUESTION_VARIANTS
        for variant, text in (value if isinstance(value, dict) else dict.fromkeys(variants, value)).items():
            if variant not in variants:
                raise InputError(f"{path}: {unknown_name(f'{task} variant', str(variant), variants)}")
            if not isinstance(text, str) or not text.strip():
                raise InputError(f"{path}: the prompt for {task} is not a text. Quote one that starts with a brace.")
            if unknown := [name for name in _FIELD.findall(text) if name not in FIELDS]:
                raise InputError(f"{path}, {task}: {unknown_name('field', unknown[0], FIELDS)}")
            if task != "empathy" and "{question}" not in text:
                raise InputError(f"{path}: the prompt for {task} has no {{question}}.")
            overrides[task, variant] = text.strip()
    return overrides
