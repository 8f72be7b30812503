"""The failures that users meet as one message and an exit status, and the limits past which input is refused."""

import errno
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PIXELS = 250_000_000
REPLY_CHARACTERS = 1_000_000
ROW_CHARACTERS = 16_000_000
GUESSED_BYTES = 100_000_000
SHEET_CELLS = 50_000_000
SHEET_BYTES = 2_000_000_000
NESTING = 50
_VALUES = 1_000_000


class HumanscopeError(Exception):
    """A failure whose message is all that the user needs."""

    exit_status = 2


class InputError(HumanscopeError, ValueError):
    """Something given to us cannot be used. The message names the file, the row and the cause."""


class IncompleteError(HumanscopeError):
    """Work stopped early. What was done is kept, and the same command resumes it."""

    exit_status = 3


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not one of the known ones."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}."


def brief(error: BaseException | str, limit: int = 300) -> str:
    """Another library's error on one line."""
    text = " ".join(str(error).split()) or type(error).__name__
    return text if len(text) <= limit else text[:limit] + "…"


@contextmanager
def resumable(kept: str) -> Iterator[None]:
    """Tells the user, when work stops early, where it is and how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        raise IncompleteError(f"interrupted. {kept}; repeat the command to resume.") from None
    except OSError as error:
        if error.errno not in OUT_OF_SPACE:
            raise
        raise IncompleteError(f"{error.strerror}. {kept}; make room, and repeat the command to resume.") from error
    except IncompleteError as error:
        raise IncompleteError(f"{error} {kept}; repeat the command to resume.") from error


def causes(failures: Counter[str]) -> str:
    return "".join(f" {count} failed: {cause}." for cause, count in failures.most_common(2))


def check_reply(response: str) -> str:
    if len(response) > REPLY_CHARACTERS:
        raise InputError(f"a reply has {len(response):,} characters; the limit is {REPLY_CHARACTERS:,}.")
    return response


def check_nesting(value: object) -> None:
    """Counts a YAML alias each time that it is used, since a few of them can stand for billions of values."""
    level, count = [value], 0
    for _ in range(NESTING + 1):
        holders = [part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list)]
        if (count := count + sum(map(len, holders))) > _VALUES:
            raise InputError(f"it holds more than {_VALUES:,} values.")
        if not (level := [inner for holder in holders for inner in holder]):
            return
    raise InputError(f"it is nested more than {NESTING} deep.")
