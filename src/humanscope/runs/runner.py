"""Collects a plan's responses in a run folder, taking up where an earlier attempt stopped."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import chain

from humanscope.core.items import Item
from humanscope.core.journal import read_journal
from humanscope.core.manifest import Usage
from humanscope.core.replies import Failure
from humanscope.core.watching import Watcher
from humanscope.models.interface import Model
from humanscope.runs.folder import RunFolder, read_replies, recording
from humanscope.runs.resuming import check_resumable
from humanscope.runs.sampled import voted
from humanscope.tasks.plan import Plan


def collect(plan: Plan, model: Model, folder: RunFolder, watcher: Watcher, *, images: bool | None = None) -> None:
    """The folder must be locked. Requests that fail stay missing, with their reasons in the folder."""
    answered = _prepare(plan, folder)
    if images is not None:
        folder.scoring().model_copy(update={"images": images}).write(folder.scoring_file)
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
        # On a full disk these fail too, and must not hide the cause.
        with suppress(OSError):
            folder.write_failures(failures)
            _note_in_manifest(folder, watcher.notes)


def _prepare(plan: Plan, folder: RunFolder) -> set[str]:
    """A folder with no response yet is taken over, so that a mistyped name can simply be corrected."""
    manifest, answered = plan.manifest, set(folder.replies())
    if answered or read_replies(folder.samples_file):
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

    def fail(failure: Failure) -> None:
        failures[failure.id] = failure.reason

    batches = chain.from_iterable(plan.batches(part, fail) for part in order)
    if plan.manifest.settings.samples > 1:
        results = voted(model, batches, by_id, plan.manifest.settings, folder.samples_file, watcher.notify)
    else:
        results = model.answer(batches, watcher.notify)
    with recording(folder.responses_file) as record, closing(results):
        for result in results:
            if isinstance(result, Failure):
                fail(result)
            else:
                record(by_id[result.id], result)
                failures.pop(result.id, None)
                watcher.advance()


def _note_in_manifest(folder: RunFolder, notes: Sequence[str]) -> None:
    manifest = folder.manifest()
    calls = folder.samples_file if manifest.settings.samples > 1 else folder.responses_file
    counts = [
        (line["prompt_tokens"], line.get("completion_tokens", 0))
        for _, line in read_journal(calls)
        if line.get("prompt_tokens")
    ]
    usage = None
    if counts:
        prompts, completions = map(sum, zip(*counts, strict=True))
        usage = Usage(prompt_tokens=prompts, completion_tokens=completions, n_replies=len(counts))
    manifest.model_copy(update={"notes": sorted({*manifest.notes, *notes}), "usage": usage}).write(folder.manifest_file)
