"""What `humanscope run --dry-run` shows."""

from collections import Counter

from rich.console import Console

from humanscope.cards.numbers import plural
from humanscope.cards.output import notify, say
from humanscope.cards.scorecard import Table
from humanscope.cards.terminal import print_table
from humanscope.core.errors import HumanscopeError
from humanscope.core.items import Item
from humanscope.core.manifest import ModelInfo
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.tasks.plan import Plan


def describe_if_possible(name: str, options: ModelOptions) -> ModelInfo:
    """Prompts can be looked at without the model being at hand."""
    try:
        return open_model(name, options).describe()
    except HumanscopeError as error:
        notify(f"Warning: a real run would stop: {error}")
        return ModelInfo(name=name, backend="unknown")


def show_plan(plan: Plan) -> None:
    examples: dict[tuple[str, str], Item] = {}
    tokens: Counter[str] = Counter()
    for item in plan.items:
        examples.setdefault((item.task, plan.prompter.template(item)[0]), item)
        tokens[item.task] += plan.prompter.request(item).max_new_tokens
    if system_prompt := plan.manifest.prompts.system_prompt:
        say("System prompt", "bold")
        say(f"{system_prompt}\n")
    for (task, template), item in examples.items():
        say(f"{task}: item {item.id}, prompt {template}", "bold")
        say(f"{plan.prompter.request(item).prompt}\n")
    rows = []
    for task in tokens:
        items = [item for item in plan.items if item.task == task]
        counts = (len(items), len({i.image_sha256 for i in items}), len({i.language for i in items}), tokens[task])
        rows.append([task, *(f"{count:,}" for count in counts)])
    print_table(Table("Requests", ["Task", "Requests", "Images", "Languages", "Most new tokens"], rows), Console())
    images = len({item.image_sha256 for item in plan.items})
    say(f"\n{plural(len(plan.items), 'request')} on {plural(images, 'image')}. Nothing was asked or written.")
