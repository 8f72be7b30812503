"""What commands show while they work. Results go to standard output, and all else to standard error."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.text import Text

Notify = Callable[[str], None]
_LOG_SECONDS = 30
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_REORDERING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Watcher:
    start: Callable[[str, int, int], None] = lambda title, done, total: None
    advance: Callable[[], None] = lambda: None
    show: Notify = lambda message: None
    notes: list[str] = field(default_factory=list)

    def notify(self, message: str) -> None:
        """Shows each message once."""
        if message not in self.notes:
            self.notes.append(message)
            self.show(message)


def printable(text: str) -> str:
    """Marks the characters that steer a terminal. Those that reorder the text around them are invisible, and go."""
    return _CONTROL.sub("\ufffd", _REORDERING.sub("", text.replace("\r\n", "\n")))


def inert(text: str, style: str = "") -> Text:
    """Text that can neither style nor steer the terminal."""
    return Text(printable(text), style=style)


def say(message: str, style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(inert(message, style), soft_wrap=True)


def print_json(value: object) -> None:
    """In ASCII, which every pipe carries."""
    print(json.dumps(value.model_dump(mode="json") if hasattr(value, "model_dump") else value, indent=1))


def notify(message: str) -> None:
    say(message, stderr=True)


def complain(message: str) -> None:
    say(f"Error: {message}", "red", stderr=True)


class _Bar:
    """A bar with the time left. In a log file it is a line every half minute."""

    def __init__(self, progress: Progress, title: str) -> None:
        self._progress = progress
        self._task = progress.add_task(title, total=None)
        self._logged = time.monotonic()

    def start(self, title: str, done: int, total: int) -> None:
        self._progress.reset(self._task, completed=done, total=total, description=escape(title))

    def advance(self) -> None:
        self._progress.advance(self._task)
        if not self._progress.console.is_terminal and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self._progress.console.print(self._progress.get_renderable())


@contextmanager
def progress_bar(title: str = "", *, counting: bool = False) -> Iterator[Watcher]:
    """`counting` is for work whose size is not known."""
    clock = [TimeElapsedColumn()] if counting else [TimeRemainingColumn(), TextColumn("left")]
    console = Console(stderr=True)
    progress = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        *clock,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        # An image's answers arrive together, so a short window would swing.
        speed_estimate_period=600,
        refresh_per_second=2,
    )
    with progress:
        bar = _Bar(progress, title)
        yield Watcher(bar.start, bar.advance, notify)
