"""For `lighteval --custom-tasks humanscope.tasks.lighteval`: every task and split of HUMANSCOPE_DATASET."""

from lighteval.tasks.lighteval_task import LightevalTaskConfig

from humanscope.integrations import workarounds
from humanscope.integrations.scores import METRIC, make_doc
from humanscope.integrations.session import current

with workarounds.plain_errors():
    _session = current()
workarounds.with_tasks()

TASKS_TABLE = [
    LightevalTaskConfig(
        name=name,
        prompt_function=make_doc,
        hf_repo=_session.settings.dataset,
        hf_subset=items[0].task,
        hf_avail_splits=["test"],
        evaluation_splits=["test"],
        few_shots_split="test",
        metrics=[METRIC],
        version=_session.version,
    )
    for name, items in _session.tasks.items()
]
