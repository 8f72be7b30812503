"""Collects a plan's responses in a run folder, taking up where an earlier attempt stopped."""

from collections.abc import Sequence
from contextlib import closing
from itertools import chain

from humanscope.core.items import Item
from humanscope.core.replies import Failure
from humanscope.core.watching import Watcher
from humanscope.models.interface import Model
from humanscope.runs.folder import RunFolder
from humanscope.runs.resuming import check_resumable
from humanscope.tasks.plan import Plan


def collect(plan: Plan, model: Model, folder: RunFolder, watcher: Watcher) -> None:
    """The folder must be locked. Requests that fail stay missing, with their reasons in the folder."""
    answered = _prepare(plan, folder)
    waiting = [item for item in plan.items if item.id not in answered]
    earlier = folder.failures()
    failures = {item.id: earlier[item.id] for item in waiting if item.id in earlier}
    watcher.start("Asking", len(answered), len(plan.items))
    try:
        while waiting:
            _ask(plan, model, folder, watcher, waiting, failures)
            failed = [item for item in waiting if item.id in failures]
            # Another pass is worth making only while most requests succeed.
            waiting = failed if len(failed) <= len(waiting) / 2 else []
    finally:
        folder.write_failures(failures)


def _prepare(plan: Plan, folder: RunFolder) -> set[str]:
    """A folder with no response yet is taken over, so that a mistyped name can simply be corrected."""
    manifest, answered = plan.manifest, set(folder.replies())
    if answered:
        stored = folder.manifest()
        check_resumable(folder.path, stored, plan, answered)
        manifest = manifest.model_copy(update={"created": stored.created, "notes": stored.notes})
    for outdated in (folder.scores_file, folder.report_file):
        outdated.unlink(missing_ok=True)
    manifest.write(folder.manifest_file)
    folder.write_items(plan.items)
    return answered


def _ask(
    plan: Plan, model: Model, folder: RunFolder, watcher: Watcher, items: Sequence[Item], failures: dict[str, str]
) -> None:
    by_id = {item.id: item for item in items}
    # What has failed before goes last, so that it cannot keep a run from its other items.
    order = [[item for item in items if (item.id in failures) == failed] for failed in (False, True)]
    try:
        with (
            folder.recording() as record,
            closing(model.answer(chain(*map(plan.batches, order)), watcher.notify)) as results,
        ):
            for result in results:
                if isinstance(result, Failure):
                    failures[result.id] = result.reason
                else:
                    record(by_id[result.id], result)
                    failures.pop(result.id, None)
                    watcher.advance()
    finally:
        if notes := watcher.notes:
            manifest = folder.manifest()
            manifest.model_copy(update={"notes": sorted({*manifest.notes, *notes})}).write(folder.manifest_file)
