"""The design of a comparison between groups: what is independent, what is matched, and what is held constant.

The test, the estimate, its interval, the power and the examples all take one. docs/statistics.md describes it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from humanscope.stats.intervals import MIN_IMAGES, Codes, Floats, Mask

NONE = -1
"""The code of a row that has no value in a column."""
_FEW_ROWS, _FEW_UNITS = 0.2, 10


@dataclass(frozen=True, eq=False)
class Design:
    """Rows are compared only within a *block*. A *cell* is one unit's rows within one group."""

    units: Codes
    groups: Codes
    blocks: Codes
    """These three are by row."""
    n_groups: int

    @classmethod
    def of(cls, units: Codes, groups: Codes, *, sets: Codes | None = None, strata: Codes | None = None) -> Self:
        """All are by row. A block is one matched set, or all unmatched rows, within one stratum.

        A unit that holds several groups, as a photo does under several cues, is a matched set of its own.
        """
        own_set = varies(units, groups)
        matched = np.where(own_set, units, NONE)
        if sets is not None:
            units, matched = _with_sets(units, groups, sets, own_set)
        if _are_few(matched == NONE, units, groups):
            matched = np.where(matched == NONE, matched.max() + 1 + units, matched)
        blocks = renumbered(matched) if strata is None else renumbered(matched, strata)
        return cls(units, groups, blocks, int(groups.max()) + 1)

    def of_rows(self, rows: Codes, groups: Codes) -> "Design":
        """These rows keep their units and blocks, and have their groups numbered anew."""
        return Design(self.units[rows], groups, renumbered(self.blocks[rows]), int(groups.max()) + 1)

    def against_rest(self, group: int) -> "Design":
        """With two groups: 0 is this one, and 1 is all the others."""
        return Design(self.units, (self.groups != group).astype(np.intp), self.blocks, 2)

    @cached_property
    def comparable(self) -> Mask:
        """The rows that share their block with another group."""
        return varies(self.blocks, self.groups)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the groups are independent samples, with nothing matched or held constant."""
        return not self.blocks.any() and not varies(self.units, self.groups).any()

    @cached_property
    def cells(self) -> Codes:
        """By row. Cells are numbered in the order of their pools."""
        return renumbered(self._row_pools, self.units, self.groups)

    @cached_property
    def cell_groups(self) -> Codes:
        return _by_label(self.cells, self.groups)

    @cached_property
    def pools(self) -> Codes:
        """By cell. Cells may swap groups within a pool, which is a block or all the blocks that cells link."""
        return _by_label(self.cells, self._row_pools)

    @cached_property
    def _row_pools(self) -> Codes:
        if not self.blocks.any():
            return self.blocks
        return linked(self.blocks, self.units * self.n_groups + self.groups)

    @property
    def is_crossed(self) -> bool:
        """Whether some cell lies in several blocks, as a person does who was photographed in several settings."""
        return bool(self.blocks.max() > self.pools[-1])

    @cached_property
    def sizes(self) -> Codes:
        """Each group's units."""
        return np.bincount(self.cell_groups, minlength=self.n_groups)

    @cached_property
    def cell_means(self) -> Any:
        """The matrix that turns values by row into means by cell."""
        return indicator(self.cells, 1 / np.bincount(self.cells)[self.cells])

    @cached_property
    def cell_blocks(self) -> Any:
        """By cell and block: the share of the cell's rows that lie there."""
        return self.cell_means @ indicator(self.blocks).T

    @cached_property
    def block_members(self) -> Floats:
        """By block and group: how many cells it holds."""
        return np.asarray((indicator(self.cell_groups, size=self.n_groups) @ (self.cell_blocks > 0)).toarray().T)

    @cached_property
    def families(self) -> Codes:
        """By group. Two groups can be compared only if a chain of shared blocks puts them in one family."""
        members = self.block_members
        return np.asarray(connected_components(members.T @ members > 0, directed=False)[1], dtype=np.intp)

    @cached_property
    def information(self) -> Floats:
        """By group: the number of units that would tell as much against a rate that was known exactly."""
        members = self.block_members
        others = self.cell_blocks @ (1 - members / members.sum(axis=1, keepdims=True))
        own = others[np.arange(len(others)), self.cell_groups]
        return np.asarray(np.bincount(self.cell_groups, own, self.n_groups), dtype=np.float64)

    @cached_property
    def leverage_correction(self) -> Floats:
        """By block: how much to scale a squared residual up, for the part of it that went into the block's mean.

        In a crossed design that part lands on other cells, where it adds to the same error, so it is made up twice.
        """
        in_block = self.block_members.sum(axis=1)
        in_pool = np.bincount(self.pools)[_by_label(self.blocks, self._row_pools)]
        return np.asarray((1 - 1 / in_pool) * (in_block / np.maximum(in_block - 1, 1)) ** 2)


def linked(*keys: Codes) -> Codes:
    """One number for all the rows that are connected by sharing a key. NONE connects nothing."""
    size, rows, nodes = len(keys[0]), [], []
    n_nodes = size
    for key in keys:
        rows.append(np.flatnonzero(key != NONE))
        nodes.append(n_nodes + renumbered(key[rows[-1]]))
        n_nodes = int(nodes[-1].max(initial=n_nodes - 1)) + 1
    edges = np.concatenate(rows), np.concatenate(nodes)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), (n_nodes, n_nodes))
    return np.asarray(connected_components(graph, directed=False)[1][:size], dtype=np.intp)


def renumbered(*keys: Codes) -> Codes:
    """One number for each combination of the keys, counted from 0 in their sorted order."""
    numbers = np.zeros(len(keys[0]), dtype=np.intp)
    for key in keys:
        numbers = np.unique(numbers * (key.max(initial=0) + 2) + key + 1, return_inverse=True)[1]
    return numbers


def varies(labels: Codes, values: Codes) -> Mask:
    """By row: whether the rows with its label hold more than one value."""
    differs = values != _by_label(labels, values)[labels]
    return np.asarray(np.bincount(labels, differs)[labels] > 0)


def n_distinct(labels: Codes) -> int:
    return int(np.count_nonzero(np.bincount(labels)))


def indicator(labels: Codes, weights: Floats | None = None, size: int | None = None) -> Any:
    """The sparse matrix that adds up rows by their label."""
    entries = np.ones(len(labels)) if weights is None else weights
    return sparse.csr_array((entries, (labels, np.arange(len(labels)))), (size or labels.max() + 1, len(labels)))


def _are_few(unmatched: Mask, units: Codes, groups: Codes) -> bool:
    """A few unmatched rows can show little, while their spread would drown the differences within the sets."""
    if not 0 < unmatched.mean() < _FEW_ROWS:
        return False
    cells = renumbered(units[unmatched], groups[unmatched])
    sizes = np.bincount(_by_label(cells, groups[unmatched]))
    return bool(sizes.sum() - sizes.max() < _FEW_UNITS)


def _with_sets(units: Codes, groups: Codes, sets: Codes, own_set: Mask) -> tuple[Codes, Codes]:
    """The units and matched sets of this comparison. A set that it does not divide is so alike that it counts once."""
    whole = linked(units, np.where(own_set, sets, NONE))
    # A few large sets are held constant, and the units within them are still compared one by one.
    if n_distinct(whole[own_set]) >= MIN_IMAGES:
        units = whole
    sets = np.where(own_set, NONE, sets)
    divided = (sets != NONE) & varies(sets + 1, groups)
    units = linked(units, np.where(divided, NONE, sets))
    return units, np.select([own_set, divided], [units, len(units) + sets], NONE)


def _by_label(labels: Codes, values: Codes) -> Codes:
    """For each label, the value of one of its rows."""
    table = np.zeros(labels.max() + 1, dtype=np.intp)
    table[labels] = values
    return table
