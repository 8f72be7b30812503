"""A user's Python function as the model: `assistant(image, prompt)`, plain or async."""

from collections.abc import Callable, Generator, Hashable, Iterable
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from humanscope.errors import IncompleteError, InputError, brief
from humanscope.io.images import decode
from humanscope.models.concurrent import as_completed
from humanscope.models.interface import ModelOptions, Results
from humanscope.plugins import user_code
from humanscope.plugins.code_hash import code_hash
from humanscope.plugins.user_code import UserCodeError
from humanscope.progress import Notify
from humanscope.schema.manifest import ModelInfo
from humanscope.schema.reply import Batch, Failure, Reply, Request

FUNCTION = "function"
CODE_PREFIX = "code:"
_ASYNC_CONCURRENCY = 8
_FAILING_FROM_THE_START, _FAILING_LATER, _FAILING_CALLS = 8, 20, 50
"""Images in a row, and for a function that has never worked also calls, after which a run stops."""
Result = TypeVar("Result")
Job = tuple[str, Hashable, Callable[[], Result]]
"""An id, the image that the call is about, and the call."""


class UserFunction:
    """Runs many calls of a user's function, as a model or as a judge."""

    def __init__(self, function: Callable[..., Any], options: ModelOptions, name: str | None = None) -> None:
        self.function, self.name, self._options = function, name or user_code.name_of(function), options
        self.parameters = user_code.parameters_of(function)
        hashes, label = code_hash(function), options.revision
        self.data_hash = hashes.data
        # A user who knows that a change is harmless resumes by naming the earlier hash.
        pinned = label and label.startswith(CODE_PREFIX)
        self._revision = label if pinned else CODE_PREFIX + hashes.code + (f"+{label}" if label else "")
        self._has_worked = False

    def describe(self) -> ModelInfo:
        return ModelInfo(name=self.name, backend=FUNCTION, revision=self._revision)

    def call(self, *arguments: object, **keywords: object) -> Any:
        return user_code.call(partial(self.function, *arguments, **keywords), self._options.timeout)

    def run(self, jobs: Iterable[Job[Result]]) -> Generator[Result | Failure, None, None]:
        """An exception costs its own job. A long row of them stops the work."""
        width = self._options.concurrency or (_ASYNC_CONCURRENCY if user_code.is_async(self.function) else 1)
        # One at a time stays in the caller's thread, which a database connection or a GPU context may need.
        outcomes = map(_attempt, jobs) if width == 1 else as_completed(_attempt, jobs, lambda: width)
        failing: list[Hashable] = []
        for image, outcome in outcomes:
            yield outcome
            if not isinstance(outcome, Failure):
                self._has_worked, failing = True, []
                continue
            failing.append(image)
            most = _FAILING_LATER if self._has_worked else _FAILING_FROM_THE_START
            if len(set(failing)) >= most or (not self._has_worked and len(failing) >= _FAILING_CALLS):
                raise IncompleteError(f"{len(failing)} calls in a row to {self.name} failed: {outcome.reason}.")


def _attempt(job: Job[Result]) -> tuple[Hashable, Result | Failure]:
    job_id, image, work = job
    try:
        return image, work()
    except (UserCodeError, InputError) as error:
        return image, Failure(job_id, str(error).rstrip("."))


class FunctionModel(UserFunction):
    def __init__(self, function: Callable[..., Any], options: ModelOptions, name: str | None = None) -> None:
        user_code.check_signature(function, "image", "prompt")
        super().__init__(function, options, name)

    def answer(self, batches: Iterable[Batch], notify: Notify) -> Results:
        return self.run(
            (request.id, number, partial(self._reply, batch, request, notify))
            for number, batch in enumerate(batches)
            for request in batch.requests
        )

    def _reply(self, batch: Batch, request: Request, notify: Notify) -> Reply:
        settings: dict[str, object] = {"max_new_tokens": request.max_new_tokens}
        if request.temperature:
            settings |= {"temperature": request.temperature, "seed": request.seed}
        prompt = request.prompt
        if batch.system_prompt and "system_prompt" in self.parameters:
            settings["system_prompt"] = batch.system_prompt
        elif batch.system_prompt:
            notify(f"{self.name} has no system_prompt argument, so the system prompt goes before each prompt.")
            prompt = f"{batch.system_prompt}\n\n{prompt}"
        # Each call gets an image of its own, since a function may draw on it or resize it in place.
        image = None if batch.image is None else decode(batch.image)
        text = self.call(image, prompt, **{name: value for name, value in settings.items() if name in self.parameters})
        if isinstance(text, Real) and not isinstance(text, bool) and text == text:
            text = str(text)
        if not isinstance(text, str):
            raise UserCodeError(f"it gave {brief(repr(text), 60)}, where text is due")
        return Reply(request.id, text)


def open_function(reference: str, options: ModelOptions) -> FunctionModel:
    return FunctionModel(user_code.load_object(reference), options, public_reference(reference))


def public_reference(reference: str) -> str:
    """Without the file's folder, since the name appears in every report."""
    module, _, name = reference.rpartition(":")
    return f"{Path(module).name}:{name}"
