"""The one loop behind all resumable work: ask for what a journal lacks, and append each result as it arrives."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from pydantic import ValidationError

from humanscope.errors import InputError, brief
from humanscope.progress import Watcher
from humanscope.schema.reply import Failure
from humanscope.storage.records import appending, first_problem, read_journal


class Keyed(Protocol):
    @property
    def id(self) -> str: ...


Result = TypeVar("Result", bound=Keyed)


class Journal(Generic[Result]):
    """Results by id, kept in a JSON Lines file. A failure is never stored, so the next attempt asks again."""

    def __init__(
        self,
        path: Path,
        from_line: Callable[[dict[str, Any]], Result],
        to_line: Callable[[Result], Mapping[str, Any]],
    ) -> None:
        self.path, self._to_line = path, to_line
        self.results: dict[str, Result] = {}
        self.failures: dict[str, str] = {}
        """Why each id that is still missing failed."""
        for number, line in read_journal(path):
            try:
                result = from_line(line)
            except (ValueError, KeyError, TypeError) as error:
                problem = first_problem(error) if isinstance(error, ValidationError) else brief(error)
                problem = f"it has no {problem}" if isinstance(error, KeyError) else problem.rstrip(".")
                raise InputError(
                    f"{path}, line {number}: {problem}. Delete that line to have it done again."
                ) from error
            self.results[result.id] = result

    @property
    def failure_counts(self) -> Counter[str]:
        return Counter(self.failures.values())

    def outstanding(self, ids: Iterable[str]) -> list[str]:
        return [id for id in dict.fromkeys(ids) if id not in self.results]

    def ask(
        self,
        ids: Iterable[str],
        work: Callable[[list[str]], Generator[Result | Failure, None, None]],
        watcher: Watcher | None = None,
        title: str = "",
    ) -> Generator[Result | Failure, None, None]:
        """Has `work` do the ids that have no result, and passes on each outcome once it is stored."""
        wanted = list(dict.fromkeys(ids))
        if not (waiting := self.outstanding(wanted)):
            return
        watcher = watcher or Watcher()
        watcher.start(title, len(wanted) - len(waiting), len(wanted))
        with appending(self.path) as append, closing(work(waiting)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Failure):
                    self.failures[outcome.id] = outcome.reason
                else:
                    append(self._to_line(outcome))
                    self.results[outcome.id] = outcome
                    self.failures.pop(outcome.id, None)
                    watcher.advance()
                yield outcome

    def complete(
        self,
        ids: Iterable[str],
        work: Callable[[list[str]], Generator[Result | Failure, None, None]],
        watcher: Watcher | None = None,
        title: str = "",
    ) -> None:
        """As `ask`, for callers that read `results` and `failures` afterwards."""
        for _ in self.ask(ids, work, watcher, title):
            pass
