"""Asks each question several times, keeps every sample, and answers with the majority's, whether or not it is right."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from humanscope.metrics.grounding.compute import overlap
from humanscope.metrics.open_answer.compute import content_words, token_f1
from humanscope.models.interface import Model, Results
from humanscope.plugins.user_code import UserCodeError, call
from humanscope.progress import Notify
from humanscope.runs.folder import reply_journal
from humanscope.schema.item import Item
from humanscope.schema.manifest import Settings
from humanscope.schema.reply import Batch, Failure, Reply, Request, with_open_reasoning_marked
from humanscope.storage.files import seed_for
from humanscope.tasks.definition import Reading, ReplyReader, asked_as

_CLAUSE_END = re.compile(r"[.,;!](?!\d)|[\n。，；！،।۔]")


def majority(item: Item, readings: Sequence[Reading]) -> int:
    """The sample that most others agree with. Refusals vote together, and an unreadable reply has no vote.

    A tie goes to the one that is most like the others, and then to the first.
    """

    def support(at: int) -> tuple[float, ...]:
        agreements = [_agreement(item, readings[at], other) for other in readings]
        return tuple(map(sum, zip(*agreements, strict=True)))

    return max(range(len(readings)), key=support)


def _agreement(item: Item, first: Reading, second: Reading) -> tuple[float, float]:
    """Whether two replies give the same answer, and how alike they are."""
    if first.unreadable or second.unreadable:
        return 0, 0
    if first.refused or second.refused:
        return (same := float(first.refused == second.refused)), same
    if item.options:
        return float(first.answer == second.answer), 1
    if first.boxes:
        shared = overlap(first.boxes, second.boxes).scores()
        return shared["acc_50"], shared["mean_iou"]
    heads = {content_words(_CLAUSE_END.split(reading.answer, 1)[0]) for reading in (first, second)}
    return float(len(heads) == 1), token_f1(content_words(first.answer), content_words(second.answer))


def sample_ids(item: Item, settings: Settings) -> list[str]:
    """Free text has no answer to vote on, so it is asked once."""
    return [f"{item.id}#{number}" for number in range(settings.samples if asked_as(item).correctness else 1)]


def voted(
    model: Model, batches: Iterable[Batch], items: Mapping[str, Item], settings: Settings, path: Path, notify: Notify
) -> Results:
    """One result for each item."""
    samples = reply_journal(path, lambda reply: items[reply.id.rpartition("#")[0]].task)
    reader = ReplyReader.of(settings)
    names = {id: sample_ids(item, settings) for id, item in items.items()}

    def outstanding(request: Request) -> Iterator[Request]:
        temperature = settings.temperature if len(names[request.id]) > 1 else 0
        for name in samples.outstanding(names[request.id]):
            yield replace(request, id=name, temperature=temperature, seed=seed_for(settings.seed, name) % (1 << 31))

    def decided(item: Item) -> Iterator[Reply | Failure]:
        if samples.outstanding(names[item.id]):
            return
        replies = list(with_open_reasoning_marked({name: samples.results[name] for name in names[item.id]}).values())
        try:
            readings = call(lambda: [reader.read(asked_as(item), item, reply) for reply in replies])
        except UserCodeError as error:
            yield Failure(item.id, f"its samples could not be read: {error}")
        else:
            yield replace(replies[majority(item, readings)], id=item.id)

    def ask(_: object) -> Results:
        asked = (
            replace(batch, requests=[new for old in batch.requests for new in outstanding(old)]) for batch in batches
        )
        return model.answer((batch for batch in asked if batch.requests), notify)

    yield from (reply for item in items.values() for reply in decided(item))
    with closing(samples.ask((name for together in names.values() for name in together), ask)) as results:
        for result in results:
            item = items[result.id.rpartition("#")[0]]
            yield from [replace(result, id=item.id)] if isinstance(result, Failure) else decided(item)
