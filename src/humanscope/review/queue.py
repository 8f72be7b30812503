"""What the page needs of a job: a queue of slips for each person, and a place for their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from humanscope.dataset_scripts.curation.drafts import Person


@dataclass(frozen=True)
class Version:
    """One reviewer's result, which an adjudicator can pick."""

    name: str
    verdict: str
    fields: Mapping[str, str]
    """Empty for a rejection."""
    changes: Mapping[str, str]
    note: str


@dataclass(frozen=True)
class Slip:
    """One draft to decide on, or one response to rate."""

    id: str
    title: str
    photo: str
    """Its hash."""
    size: tuple[int, int]
    fields: Mapping[str, str]
    """The person's earlier answer, where they gave one."""
    instruction: str = ""
    context: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values of those fields that have fixed ones."""
    language: str = ""
    earlier: str = ""
    """The verdict or the score that the person has already given."""
    note: str = ""
    drafted: Mapping[str, str] = field(default_factory=dict)
    versions: Sequence[Version] = ()
    scale: tuple[int, int] | None = None
    levels: Mapping[int, str] = field(default_factory=dict)


class Queue(Protocol):
    title: str
    decides: bool
    """Whether a slip can be rejected, noted on and adjudicated."""
    job: str
    """Tells this work from any other that is served on the same port."""
    order: Mapping[str, int]
    """Each slip's place in the queue, by its ID."""

    def waiting(self, person: Person) -> list[str]:
        """The IDs of the slips that await this person, in order."""

    def done(self, person: Person) -> list[str]:
        """The IDs of the slips that this person has done, in the order first done."""

    def slip(self, name: str, person: Person) -> Slip: ...

    def photo(self, sha256: str) -> bytes: ...

    def save(self, name: str, person: Person, fields: Mapping[str, str] | None, note: str) -> None:
        """Writes the person's answer to disk. Without fields it is a rejection."""
