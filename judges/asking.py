"""Makes the calls that have no judgment yet, and stores each judgment as it arrives."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from humanscope.cards.output import progress_bar
from humanscope.core.errors import IncompleteError, InputError, brief
from humanscope.core.journal import appending, read_journal
from humanscope.core.replies import Batch, Failure, Reply, Request
from humanscope.judges.calls import Call
from humanscope.judges.prompt import CUE
from humanscope.judges.rubric import Rubric
from humanscope.metrics.parsing.score import parse_score
from humanscope.models.interface import Model

Images = Callable[[Collection[str]], Iterable[tuple[str, bytes]]]
"""Gives the bytes of images by their hashes, in any order."""
_HOPELESS = 25
_LEAST_MASS = 0.05


def read_judgments(path: Path) -> dict[str, float]:
    """Scores on their rubric's scale, by key."""
    scores = {}
    for number, record in read_journal(path):
        key, score = record.get("key"), record.get("score")
        if not isinstance(key, str) or not isinstance(score, int | float) or not 0 <= score <= 100:
            raise InputError(f"{path}, line {number} has no key and score. Delete that line to have it judged again.")
        scores[key] = float(score)
    return scores


def outstanding(calls: Iterable[Call], known: Collection[str]) -> list[Call]:
    return list({call.key: call for call in calls if call.key not in known}.values())


def ask_judges(
    calls: Sequence[Call],
    models: Mapping[str, Model],
    images: Images,
    path: Path,
    *,
    max_calls: int | None = None,
    give_up: bool = True,
) -> Counter[str]:
    """Gives the reasons why calls failed. Those are not stored, so the next attempt makes them again.

    With `give_up`, a judge that has never given a score stops the work early.
    """
    known = read_judgments(path)
    proven = {call.judge.name for call in calls if call.key in known}
    waiting = outstanding(calls, known)[:max_calls]
    failures: Counter[str] = Counter()
    with progress_bar("Judging") as bar, appending(path) as append:
        bar.start("Judging", 0, len(waiting))
        for name, model in models.items():
            own = {call.key: call for call in waiting if call.judge.name == name}
            if not own:
                continue
            with closing(model.answer(_batches(own.values(), images), bar.notify)) as results:
                for count, result in enumerate(results, 1):
                    call, found = own[result.id], _score(result, own[result.id].rubric)
                    bar.advance()
                    if isinstance(found, str):
                        failures[f"{name}: {found}"] += 1
                        if give_up and count == _HOPELESS and name not in proven and count < len(own):
                            raise IncompleteError(
                                f"none of the judge {name}'s first {count} calls gave a score: {found}."
                            )
                        continue
                    proven.add(name)
                    append(_record(call) | {"score": round(found[0], 6), "method": found[1]})
    return failures


def _batches(calls: Iterable[Call], images: Images) -> Iterator[Batch]:
    """Calls that begin alike go together: those on one image, or without one, those on one response."""
    shown: defaultdict[str, list[Request]] = defaultdict(list)
    unseen: defaultdict[str, list[Call]] = defaultdict(list)
    for call in calls:
        if call.image:
            shown[call.image].append(_request(call))
        else:
            unseen[call.subject.id].append(call)
    yield from (Batch(None, list(map(_request, together))) for together in unseen.values())
    yield from (Batch(data, shown[name]) for name, data in (images(shown) if shown else ()))


def _request(call: Call) -> Request:
    """The first repeat is greedy, and the others are sampled."""
    low, high = call.rubric.scale
    choices = tuple(map(str, range(low, high + 1))) if high < 10 else ()
    return Request(call.key, call.prompt, call.judge.max_new_tokens, choices, CUE, 1.0 if call.repeat else 0.0)


def _score(result: Reply | Failure, rubric: Rubric) -> tuple[float, str] | str:
    """The score and how it was read, or why there is none."""
    if isinstance(result, Failure):
        return result.reason
    low, high = rubric.scale
    # A number in reasoning that was cut off is not a verdict.
    text = result.response.strip().partition("\n")[0] if result.truncated else result.response
    stated = None if result.blocked or (result.truncated and not text.startswith(CUE)) else parse_score(text, low, high)
    if stated is None:
        return (
            "its reply was cut off; raise its max_new_tokens"
            if result.truncated
            else f"no score in {brief(repr(text), 60)}"
        )
    if result.probabilities is None:
        return stated, "parsed"
    if (mass := sum(result.probabilities)) < _LEAST_MASS:
        return "it gives the scale's numbers almost no probability"
    return sum(level * share for level, share in enumerate(result.probabilities, low)) / mass, "expected"


def _record(call: Call) -> dict[str, object]:
    return {
        "key": call.key,
        "id": call.subject.id,
        "judge": call.judge.name,
        "family": call.judge.family,
        "rubric": call.rubric.label,
        "dimension": call.dimension,
        "repeat": call.repeat,
    }
