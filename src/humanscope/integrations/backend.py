"""The FILE for `lighteval custom MODEL FILE TASKS`: any humanscope model string as a lighteval model."""

from types import SimpleNamespace
from typing import Any, NoReturn

from lighteval.models.abstract_model import LightevalModel
from lighteval.models.model_output import ModelResponse
from lighteval.tasks.requests import Doc

from humanscope.errors import InputError
from humanscope.integrations.answering import answer_items
from humanscope.integrations.scores import is_ours, item_of, respond
from humanscope.integrations.session import current
from humanscope.models.registry import open_model


class HumanscopeModel(LightevalModel):  # type: ignore[misc]
    tokenizer = None
    add_special_tokens = False
    max_length = 0

    def __init__(self, config: Any) -> None:
        self.config = config
        # lighteval's cache knows rows by their position, and would store a failed call. We keep our own.
        self._cache = SimpleNamespace(_init_registry=lambda registry: None)
        self.humanscope_model = open_model(config.model_name, current().settings.model_options)

    def greedy_until(self, docs: list[Doc]) -> list[ModelResponse]:
        if not all(map(is_ours, docs)):
            self._refuse()
        items = list({item.id: item for item in map(item_of, docs)}.values())
        replies = answer_items(self.humanscope_model, current().plan, items)
        return [respond(doc, replies.get(item_of(doc).id)) for doc in docs]

    def _refuse(self, docs: object = None) -> NoReturn:
        raise InputError("this back end runs humanscope's tasks only. Run other tasks in a job of their own.")

    loglikelihood = loglikelihood_rolling = _refuse
