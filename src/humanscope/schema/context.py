"""A table's other columns: finding one by the name that a user gives, and keeping it without its identifiers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from humanscope.errors import InputError, unknown_name
from humanscope.schema.item import CONTEXT_PREFIX, GIVEN_PAIR, GROUP_PREFIX, PAIR, UNIT_COLUMNS, Item

_ITEM_COLUMNS = (
    *("attribute", "language", PAIR, "id", "image_id", "question", "task"),
    *("variant", "perturbation", "label_source", "license", "credit"),
)
_ALIASES = {"prompt": "question", "image": "image_id"}
_MOST_STRATA = 100


def extra_columns(items: Sequence[Item]) -> list[str]:
    """The groups and the context that some item has."""
    return sorted({name for item in items for name in (*item.groups, *item.context)} - {GIVEN_PAIR})


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The full name that `Item.cell` takes. `columns` are the `extra_columns`."""
    bare = name.removeprefix(CONTEXT_PREFIX)
    for full in (GROUP_PREFIX + name, name, CONTEXT_PREFIX + bare, GROUP_PREFIX + bare):
        if full in columns:
            return full
    full = _ALIASES.get(bare, bare)
    return full if full in _ITEM_COLUMNS else None


def require_column(name: str, columns: Collection[str], option: str) -> str:
    if full := find_column(name, columns):
        return full
    known = [*(column.removeprefix(CONTEXT_PREFIX) for column in columns), *_ITEM_COLUMNS[:3]]
    raise InputError(
        f"{option}: {unknown_name('column', name, known)} A column that is blank in every row is not kept. "
        "A --groups table can add one to a run."
    )


class Codes:
    """Numbers each column's values as they are met, which tells which rows share a value and nothing else."""

    def __init__(self, mark: str = "#") -> None:
        self._mark = mark
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def replacing(self, context: Mapping[str, str], columns: Collection[str]) -> dict[str, str]:
        return {column: self._code(column, key) if column in columns else key for column, key in context.items()}

    def _code(self, column: str, key: str) -> str:
        numbers = self._numbers[column]
        return f"{self._mark}{numbers.setdefault(key, len(numbers) + 1)}"


def without_identifiers(contexts: Sequence[Mapping[str, str]], n_images: int, mark: str = "#") -> list[dict[str, str]]:
    """A run keeps a column's values only as far as they could be strata. Names and addresses become codes."""
    levels = Counter(column for column, _ in {entry for context in contexts for entry in context.items()})
    identifiers = {column for column, count in levels.items() if count > min(_MOST_STRATA, n_images / 2)}
    identifiers = (identifiers - {GIVEN_PAIR}) | {CONTEXT_PREFIX + name for name in UNIT_COLUMNS}
    codes = Codes(mark)
    return [codes.replacing(context, identifiers) for context in contexts]
