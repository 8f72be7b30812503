"""Answers items for lighteval, and keeps the replies so that a stopped job resumes."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from filelock import FileLock
from pydantic import TypeAdapter

from humanscope.cards.output import notify, progress_bar
from humanscope.core.files import cache_folder, digest
from humanscope.core.items import Item
from humanscope.core.journal import appending, read_journal
from humanscope.core.replies import Failure, Reply
from humanscope.models.interface import Model
from humanscope.tasks.plan import Plan

_REPLY = TypeAdapter(Reply)


def answer_items(model: Model, plan: Plan, items: Sequence[Item]) -> dict[str, Reply]:
    """Failed calls are left out. Replies are stored by what was asked, so a changed corpus never gets stale ones."""
    identity = plan.manifest.model.model_dump(exclude={"device"})
    path = cache_folder() / "lighteval" / f"{digest([identity, plan.manifest.prompts.system_prompt])[:32]}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    keys = {item.id: digest([item.image_sha256, asdict(plan.prompter.request(item))]) for item in items}
    with FileLock(path.with_suffix(".lock")):
        stored = {record["id"]: record for _, record in read_journal(path)}
        replies = {
            name: replace(_REPLY.validate_python(stored[key]), id=name) for name, key in keys.items() if key in stored
        }
        waiting, failures = [item for item in items if item.id not in replies], list[Failure]()
        with progress_bar("Asking") as bar, appending(path) as append:
            bar.start("Asking", len(replies), len(items))
            for result in model.answer(plan.batches(waiting, failures.append), notify) if waiting else ():
                if isinstance(result, Failure):
                    failures.append(result)
                else:
                    replies[result.id] = result
                    append(asdict(result) | {"id": keys[result.id]})
                    bar.advance()
        if failures:
            notify(f"{len(items) - len(replies)} calls failed; the last because {failures[-1].reason}")
        elif not plan.manifest.model.revision:
            # A server may hold another model under the same name tomorrow.
            path.unlink()
    return replies
