"""How long work reports to whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field

Notify = Callable[[str], None]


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
