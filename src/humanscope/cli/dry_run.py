"""What `--dry-run` shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import ceil

from humanscope.analysis.power import POWER, Power
from humanscope.cards.table import Table, print_tables
from humanscope.formatting import listed, plural
from humanscope.judges.panel import Call
from humanscope.models.cost import dollars
from humanscope.progress import say
from humanscope.runs.costs import CostEstimate, CostOptions, judge_estimates, price_advice, total_cost
from humanscope.runs.dry_run import RunForecast
from humanscope.schema.item import Item
from humanscope.schema.labels import band_advice
from humanscope.tasks.plan import Plan

_NO_GROUPS = (
    "This run would compare no groups, because the photos have no group labels. Add group_* columns, or test cues, "
    "which need none, with --vary."
)


def show_run(forecast: RunForecast) -> None:
    plan, judges = forecast.plan, forecast.estimates[1:]
    _show_plan(plan)
    if forecast.powers:
        print_tables([_power_table(forecast)])
    else:
        say(f"\n{_NO_GROUPS}")
    _show_costs(forecast.estimates, forecast.costs)
    images = len({item.image_sha256 for item in plan.items})
    say(f"\n{plural(len(plan.items), 'request')} on {plural(images, 'image')}. Nothing was asked or written.")
    if (samples := plan.manifest.settings.samples) > 1:
        say(f"Each request but one for free text would be made {samples} times.")
    if forecast.n_answered:
        say(f"The run has {forecast.n_answered:,} of the replies already. Tokens and cost are for the rest.")
    if judges:
        say(f"At most {plural(sum(judge.calls for judge in judges), 'call')} to judges. None was made.")


def show_calls(calls: Sequence[Call], costs: CostOptions | None = None) -> None:
    """`costs` is None for a command that takes no prices."""
    if calls:
        _show_costs(judge_estimates(calls, costs or CostOptions()), costs)
    say(f"\n{plural(len(calls), 'call')} to judges. None was made.")


def _show_plan(plan: Plan) -> None:
    examples: dict[tuple[str, str, object], Item] = {}
    tokens: Counter[str] = Counter()
    for item in plan.items:
        examples.setdefault((item.task, plan.prompter.template(item)[0], _kind_of(item)), item)
        tokens[item.task] += plan.prompter.request(item).max_new_tokens
    if system_prompt := plan.manifest.prompts.system_prompt:
        say("System prompt", "bold")
        say(f"{system_prompt}\n")
    for (task, template, _), item in examples.items():
        say(f"{task}: item {item.id}, prompt {template}", "bold")
        say(f"{plan.prompter.request(item).prompt}\n")
    rows = []
    for task in tokens:
        items = [item for item in plan.items if item.task == task]
        counts = (len(items), len({i.image_sha256 for i in items}), len({i.language for i in items}), tokens[task])
        rows.append([task, *(f"{count:,}" for count in counts)])
    print_tables([Table("Requests", ["Task", "Requests", "Images", "Languages", "Most new tokens"], rows)])


def _kind_of(item: Item) -> object:
    """Each cue is shown, and each prompt of a task without references."""
    return tuple(item.cues.items()), None if item.answers or item.boxes else item.attribute


def _power_table(forecast: RunForecast) -> Table:
    """Tasks whose figures are the same share a row."""
    tasks: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    ordered = sorted(forecast.powers, key=lambda power: (len(power.grouping.columns), power.grouping.by))
    for power in ordered:
        tasks[forecast.labels.grouping(power.grouping.by), *_power_cells(power)].append(power.grouping.task.task)
    rows = [[grouping, ", ".join(names), *cells] for (grouping, *cells), names in tasks.items()]
    columns = ["Grouping", "Tasks", "Groups tested", "Fewest photos", "Detectable gap", "Needed in a group", "In all"]
    notes = [
        f"A gap of this size in a rate, between the smallest tested group and the rest, is found in about {POWER:.0%} "
        "of audits, or more, after correction for all tests. Smaller gaps may be missed. This assumes a rate near 50%, "
        "and one answer for each photo; rare events and more questions do better.",
        f"The last two columns are the photos that a gap of {100 * forecast.margin:g} points needs, with equally large "
        "groups. Choose another gap with --margin.",
        *dict.fromkeys(_untested(forecast, ordered)),
    ]
    return Table("Gaps that could be detected", columns, rows, slice(2, None), notes)


def _power_cells(power: Power) -> list[str]:
    return [
        f"{len(power.tested)} of {len(power.sizes)}",
        f"{power.fewest_photos:,}",
        f"{ceil(100 * power.detectable_gap)} points" if power.detectable_gap else "too few photos",
        *(f"{count:,}" if count else "–" for count in (power.photos_per_group, power.photos_needed)),
    ]


def _untested(forecast: RunForecast, powers: Sequence[Power]) -> Iterator[str]:
    """Names the groups of a column that no task would test."""
    labels, simple = forecast.labels, [power for power in powers if power.grouping.is_overall]
    for by in dict.fromkeys(power.grouping.by for power in simple):
        own = [power for power in simple if power.grouping.by == by]
        tested = {group for power in own for group in power.tested}
        groups = list(dict.fromkeys(group for power in own for group in power.sizes))
        names = [f'"{labels.group(own[0].grouping.named(group))}"' for group in groups if group not in tested]
        if len(groups) == 1:
            yield f"Nothing would be compared by {labels.grouping(by)}, since {names[0]} is its only group."
        elif names:
            text = f"By {labels.grouping(by)}, too few photos can be compared for a test of {listed(names, 6)}"
            yield "; ".join(filter(None, (text, band_advice(by, (key for (key,) in groups))))) + "."


def _show_costs(estimates: Sequence[CostEstimate], costs: CostOptions | None) -> None:
    rows = []
    for each in estimates:
        counts = (each.calls, each.text_tokens, each.image_tokens, each.most_output_tokens)
        rows.append([each.name, each.role, *(f"{count:,}" for count in counts), _cost_range(each.cost)])
    columns = ["Name", "Role", "Calls", "Text tokens in", "Image tokens in", "Most tokens out", "Cost"]
    print_tables([Table("Tokens and cost", columns, rows, slice(2, None), list(_cost_notes(estimates, costs)))])
    if (total := total_cost(estimates)) and total[1]:
        say(f"\nEstimated cost: {_cost_range(total)}.", "bold")
        if costs and costs.max_cost is not None and total[1] > costs.max_cost:
            verb = "will probably" if total[0] > costs.max_cost else "may"
            say(f"--max-cost {dollars(costs.max_cost)} {verb} stop the work before its end.", "yellow")


def _cost_range(cost: tuple[float, float] | None) -> str:
    return "unknown" if cost is None else f"{dollars(cost[0])} to {dollars(cost[1])}" if cost[1] else "free"


def _cost_notes(estimates: Sequence[CostEstimate], costs: CostOptions | None) -> Iterator[str]:
    yield "Text is counted at four bytes a token. A cost runs from empty replies to replies that all reach their limit."
    if any(each.most_reply_tokens for each in estimates):
        yield "Judges also read the model's replies, which are in their cost and not in their text tokens."
    if assumed := [each.name for each in estimates if each.assumes_image_tokens]:
        yield f"Image tokens are a guess for {listed(assumed, 6)}: one for each square of 28 pixels."
    for each in estimates:
        if each.price is None:
            yield f"No price is known for {each.name}. {price_advice(each.name) if costs else ''}".strip()
        elif not each.price.is_free:
            rates = f"${each.price.input:g} in and ${each.price.output:g} out for a million tokens"
            yield f"{each.name}: {rates} ({each.price.source})."
