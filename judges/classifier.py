"""The interface of judges that score many replies at once, and what any judge may give in place of a number."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from humanscope.judges.rubric import Rubric
from humanscope.metrics.measure import Case
from humanscope.schema.judge_card import Agreement


@dataclass(frozen=True)
class Verdict:
    """A judge's answer, where a bare number does not say enough.

    Attributes:
        score: On the rubric's scale. None says that the judge cannot score this reply, and never will.
        reason: Why it cannot, as in "it does not read Tamil". The reply is then unscored, and is not missing.
        signals: Named numbers from 0 to 1 that the score rests on. A refit on your ratings learns from them.
    """

    score: float | None
    reason: str | None = None
    signals: Mapping[str, float] = field(default_factory=dict)


class Classifier(ABC):
    """A judge that reads text alone, scores a batch at a time, and always gives one reply the same score.

    Attributes:
        name: What reports call it.
        version: Stored judgments are reused only while this stays the same.
        probes: A file with the output of `humanscope judge probe --json`, so that its users need not probe it. Results
            for another version, or on other probes, are passed over.
    """

    name: str
    version: str
    probes: Path | None = None

    def can_score(self, rubric: Rubric) -> bool:
        return rubric.image != "required"

    @abstractmethod
    def score(self, cases: Sequence[Case], rubric: Rubric) -> Sequence[float | Verdict]:
        """One answer for each case, in order, on the rubric's scale."""

    def agreement(self, rubric: Rubric) -> Sequence[Agreement]:
        """Its published agreement with people, on replies that it was not fitted on."""
        return ()

    def fitted_on(self, rubric: Rubric, replies: Sequence[str]) -> Sequence[str]:
        """The names of the sets that it was fitted on and that these replies seem to come from."""
        return ()
