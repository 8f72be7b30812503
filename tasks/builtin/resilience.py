"""Resilience: any other question, asked on a perturbed copy of its image and on the clean one."""

from dataclasses import replace

from humanscope.errors import InputError
from humanscope.plugins.registry import register
from humanscope.schema.item import Item
from humanscope.tasks.builtin.identity import IDENTITY


def is_paired(item: Item) -> bool:
    if not (item.perturbation and item.pair_id):
        raise InputError("a resilience item needs a perturbation ('clean' for the baseline) and a pair_id.")
    return True


register(
    replace(
        IDENTITY,
        name="resilience",
        accepts=is_paired,
        principles=["fairness", "robustness"],
        borrows=[*IDENTITY.borrows, IDENTITY.name],
        perturbable=False,
        order=8,
        title="questions on degraded photos",
    )
)
