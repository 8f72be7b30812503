"""Keeps a model's results for recent texts, so that none is read twice."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")


def remembered(
    known: dict[Key, Result], keys: Sequence[Key], work: Callable[[list[Key]], Iterable[Result]], most: int
) -> list[Result]:
    """A result for each key. `work` gets those that `known` lacks, all at once. It keeps the newest `most`."""
    if new := [key for key in dict.fromkeys(keys) if key not in known]:
        known.update(zip(new, work(new), strict=True))
    results = [known[key] for key in keys]
    for oldest in list(islice(known, max(len(known) - most, 0))):
        del known[oldest]
    return results
