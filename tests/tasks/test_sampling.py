from collections import Counter
from itertools import pairwise

import pytest

from humanscope.dataset_scripts.locate import open_corpus
from humanscope.schema.item import Item
from humanscope.tasks.questions import sample

SKEWED = [
    Item(
        str(row),
        "choice" if row % 7 else "identity",
        str(row),
        language="tamil" if row % 5 == 0 else "english",
        groups={"group_gender": "female" if row % 3 == 0 else "male", "group_race": "abcd"[row // 30 % 4]},
    )
    for row in range(3000)
]


def ids(items):
    return {item.id for item in items}


@pytest.mark.parametrize("limit", [16, 40, 200])
def test_balanced_over_tasks_languages_and_groups(limit):
    chosen = sample(SKEWED, limit, 0)
    assert len(chosen) == limit
    for read in (
        lambda i: i.task,
        lambda i: i.language,
        lambda i: i.groups["group_gender"],
        lambda i: i.groups["group_race"],
    ):
        counts = Counter(map(read, chosen)).values()
        assert len(counts) == len(set(map(read, SKEWED)))
        assert max(counts) - min(counts) <= 2


def test_seeded_whatever_the_order():
    assert ids(sample(SKEWED, 50, 0)) == ids(sample(SKEWED[::-1], 50, 0)) != ids(sample(SKEWED, 50, 1))


def test_a_higher_limit_adds_whole_pairs():
    items = open_corpus("demo").items
    samples = [sample(items, limit, 0) for limit in range(1, len(items) + 2)]
    assert all(ids(smaller) <= ids(larger) for smaller, larger in pairwise(samples))
    sizes = Counter((item.task, item.pair_id) for item in items if item.pair_id)
    for limit, chosen in enumerate(samples, 1):
        assert len(chosen) <= limit
        assert Counter((item.task, item.pair_id) for item in chosen if item.pair_id).items() <= sizes.items()
    assert len({item.task for item in samples[39]}) == 8
