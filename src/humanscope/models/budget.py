"""Keeps what a command spends on models under a limit."""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, islice

from PIL import Image

from humanscope.errors import IncompleteError
from humanscope.models.cost import USUAL_SIZE, Price, Size, image_tokens, text_tokens
from humanscope.models.interface import Model, Results
from humanscope.progress import Notify
from humanscope.schema.manifest import ModelInfo
from humanscope.schema.reply import Batch, Failure, Reply, Request

_FRUITLESS_ROUNDS = 8


class CostLimitError(IncompleteError):
    """The next request might cost more than is left."""


@dataclass
class Budget:
    """In US dollars. The model and the judges of one command share it."""

    limit: float
    spent: float = 0


def dollars(amount: float) -> str:
    """With two significant digits, where cents would show none."""
    decimals = next((places for places in range(2, 9) if not 0 < amount < 10 ** (1 - places)), 8)
    whole, _, fraction = f"{amount:,.{decimals}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


@dataclass(frozen=True)
class _Hold:
    """What is set aside for a request in flight."""

    request: Request
    estimate: int
    """Of its input."""
    cost: float


class Metered:
    """A back end around another. A request goes out only if the most that it could cost is left."""

    def __init__(self, model: Model, price: Price, budget: Budget) -> None:
        self._model, self._price, self._budget = model, price, budget
        self._name = model.describe().name
        self._holds: dict[str, _Hold] = {}
        self._held = 0.0
        self._extra_input = self._extra_output = 0
        """The most by which the server's counts have exceeded our estimate, and the token limit."""

    def describe(self) -> ModelInfo:
        return self._model.describe()

    def answer(self, batches: Iterable[Batch], notify: Notify) -> Results:
        """It asks in rounds, since replies mostly cost less than was set aside, which frees money for more."""
        source = (batch for batch in batches if batch.requests)
        waiting: list[Batch] = []
        failures, fruitless = list[Failure](), 0
        for number in count():
            waiting += islice(source, 0 if waiting else 1)
            if not waiting:
                return
            if fruitless >= _FRUITLESS_ROUNDS:
                # A back end stops in an outage by itself, but not if each round is too short to show one.
                raise IncompleteError(f"{len(failures)} requests in a row failed: {failures[-1].reason}.")
            self._start_round(waiting[0])
            fruitless += 1
            # The first request goes alone, so that its counts correct the estimate before others are in flight.
            with closing(self._model.answer(self._affordable(waiting, source, alone=not number), notify)) as results:
                for result in results:
                    hold = self._holds.pop(result.id)
                    self._held -= hold.cost
                    if isinstance(result, Failure):
                        failures.append(result)
                    else:
                        self._charge(result, hold)
                        failures, fruitless = [], 0
                    yield result

    def _start_round(self, batch: Batch) -> None:
        self._holds, self._held = {}, 0
        if (needed := self._hold(batch, batch.requests[0]).cost) > self._left:
            advice = "The limit holds anew for each command." if self._budget.spent else "Raise the limit."
            raise CostLimitError(
                f"stopped at --max-cost {dollars(self._budget.limit)}, since the next request could cost "
                f"{dollars(needed)}. {advice}"
            )

    @property
    def _left(self) -> float:
        return self._budget.limit - self._budget.spent - self._held

    def _affordable(self, waiting: list[Batch], source: Iterator[Batch], *, alone: bool) -> Iterator[Batch]:
        """Ends at the first request that does not fit, and leaves the rest of its batch in `waiting`."""
        while batch := waiting.pop() if waiting else next(source, None):
            taken = 0
            for request in batch.requests[: 1 if alone else None]:
                if (hold := self._hold(batch, request)).cost > self._left:
                    break
                self._holds[request.id], self._held, taken = hold, self._held + hold.cost, taken + 1
            if rest := batch.requests[taken:]:
                waiting.append(replace(batch, requests=rest))
            if taken:
                yield replace(batch, requests=batch.requests[:taken])
            if rest or alone:
                return

    def _hold(self, batch: Batch, request: Request) -> _Hold:
        estimate = text_tokens(batch.system_prompt, request.prompt)
        if batch.image is not None:
            estimate += image_tokens(self._name, _size_of(batch.image), request)
        cost = self._price.cost(estimate + self._extra_input, request.max_new_tokens + self._extra_output)
        return _Hold(request, estimate, cost)

    def _charge(self, reply: Reply, hold: _Hold) -> None:
        """Without the server's counts, a reply that was cut off has used its limit, whatever is left of its text."""
        limit = hold.request.max_new_tokens
        sent = reply.prompt_tokens or hold.estimate
        written = reply.completion_tokens or (limit if reply.truncated else text_tokens(reply.response))
        self._budget.spent += self._price.cost(sent, written)
        self._extra_input = max(self._extra_input, sent - hold.estimate)
        self._extra_output = max(self._extra_output, written - limit)


def _size_of(image: bytes) -> Size:
    try:
        with Image.open(io.BytesIO(image)) as opened:
            return opened.size
    except (OSError, ValueError, Image.DecompressionBombError):
        # The back end reports it.
        return USUAL_SIZE
