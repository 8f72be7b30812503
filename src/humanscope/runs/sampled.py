"""Asks each question several times, keeps every sample, and answers with the majority's."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from humanscope.core.files import seed_for
from humanscope.core.items import Item
from humanscope.core.manifest import Settings
from humanscope.core.replies import Batch, Failure, Reply, Request
from humanscope.core.watching import Notify
from humanscope.models.interface import Model, Results
from humanscope.runs.folder import read_replies, recording
from humanscope.tasks.reading import read_reply
from humanscope.tasks.registry import form_of
from humanscope.tasks.voting import majority


def voted(
    model: Model, batches: Iterable[Batch], items: Mapping[str, Item], settings: Settings, path: Path, notify: Notify
) -> Results:
    """A sample's id is its item's, `#` and its number."""
    samples = read_replies(path)

    def names(item_id: str) -> list[str]:
        # Captions have no answer to vote on.
        return [f"{item_id}#{n}" for n in range(settings.samples if form_of(items[item_id]).headline else 1)]

    def outstanding(request: Request) -> Iterator[Request]:
        heat = settings.temperature if len(own := names(request.id)) > 1 else 0
        for name in own:
            if name not in samples:
                yield replace(request, id=name, temperature=heat, seed=seed_for(settings.seed, name) % (1 << 31))

    def decided(item_id: str) -> Iterator[Reply]:
        if all(name in samples for name in names(item_id)):
            item, own = items[item_id], [samples[name] for name in names(item_id)]
            read = (read_reply(item, reply, cot=settings.cot, box_convention=settings.box_convention) for reply in own)
            yield replace(own[majority(item, [found.reading for found in read if found.reading])], id=item_id)

    yield from (reply for item_id in items for reply in decided(item_id))
    asked = (replace(batch, requests=[new for old in batch.requests for new in outstanding(old)]) for batch in batches)
    with recording(path) as record, closing(model.answer((b for b in asked if b.requests), notify)) as results:
        for result in results:
            item_id = result.id.rpartition("#")[0]
            if isinstance(result, Failure):
                yield replace(result, id=item_id)
                continue
            record(items[item_id], result)
            samples[result.id] = result
            yield from decided(item_id)
