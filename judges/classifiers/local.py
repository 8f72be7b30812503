"""`--judge local`: for each rubric, a few signals from two small models, combined by the fitted heads in `recipes/`."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import regex

from humanscope.judges.classifiers.exchange import Exchange
from humanscope.judges.classifiers.signals import SIGNALS, Encoders, by_exchange, yes_no_agreement
from humanscope.judges.evidence import all_near_chance
from humanscope.judges.judgments import Verdict
from humanscope.judges.rubric import RUBRICS, Rubric
from humanscope.judges.scorers import Classifier
from humanscope.metrics.measure import Case
from humanscope.metrics.open_answer.compute import content_words
from humanscope.metrics.parsing.reply_language import is_wrong_language
from humanscope.metrics.parsing.text import stated_answer
from humanscope.models.entailer import ENTAILER
from humanscope.models.sentence_encoder import ENCODER, LANGUAGE_CODES, REVISION
from humanscope.schema.judge_card import Agreement
from humanscope.stats.intervals import Floats
from humanscope.stats.logistic import Logistic
from humanscope.storage.files import digest
from humanscope.storage.records import Record, Stored

_FINGERPRINTS = 200
_WIDE = 8
"""A signal with this many columns is an embedding."""
RECIPES = Path(__file__).with_name("recipes")
_SCRIPTS = "Latn Zyyy Zinh Arab Cyrl Grek Gujr Hebr Deva Armn Hani Hira Kana Geor Hang Mymr Thai"
_OTHER_SCRIPT = regex.compile("[^" + "".join(rf"\p{{Script={script}}}" for script in _SCRIPTS.split()) + "]")
_MOST_UNREAD = 0.2
_CODE_VERSION = 3
"""Raise it when a signal changes, so that stored judgments are made again."""


class HeadDesign(Record):
    name: str
    signals: list[str]
    reads: Literal["reply", "worst sentence", "each sentence"] = "reply"
    """Scoring the worst sentence means that no amount of other text can hide it. Otherwise sentences are averaged."""
    one_group: bool = True
    """Whether it reads every group as the same one."""
    last_layer_only: bool = False
    """Of an embedding, it leaves out the middle layer, which holds more of a system's style."""

    def parts(self, exchange: Exchange) -> list[Exchange]:
        exchange = exchange.with_one_group() if self.one_group else exchange.without_shared_groups()
        return [exchange] if self.reads == "reply" else list(map(exchange.saying, exchange.sentences))

    def blocks(self, parts: Sequence[Sequence[Exchange]], encoders: Encoders) -> list[Floats]:
        """By signal, a row for each part."""
        together = [part for its_parts in parts for part in its_parts]
        blocks = [SIGNALS[name](together, encoders) for name in self.signals]
        return [b[:, : b.shape[1] // 2] if self.last_layer_only and b.shape[1] >= _WIDE else b for b in blocks]

    def pooled(self, scores: Floats, parts: Sequence[Sequence[Exchange]]) -> Floats:
        pool = np.max if self.reads == "worst sentence" else np.mean
        return np.array([pool(its_scores) for its_scores in by_exchange(scores, parts)])


class Head(HeadDesign):
    fitted: Logistic

    def predict(self, exchanges: Sequence[Exchange], encoders: Encoders) -> dict[str, Floats]:
        """Its probability under its own name, and the narrow signals that it rests on, each from 0 to 1."""
        parts = list(map(self.parts, exchanges))
        blocks = self.blocks(parts, encoders)
        narrow = {name: block[:, 0] for name, block in zip(self.signals, blocks, strict=True) if block.shape[1] < _WIDE}
        scores = {name: values.clip(0, 1) for name, values in narrow.items()}
        scores[self.name] = self.fitted.predict(np.hstack(blocks))
        return {name: self.pooled(values, parts) for name, values in scores.items()}


class Recipe(Stored):
    heads: list[Head]
    """The highest of their probabilities is the score."""
    reversed: bool = False
    """The heads find flaws, and the rubric's scale rises as those fall."""
    needs_reference: bool = False
    reads_open_prompts: bool = True
    languages: list[str] | None = None
    """ISO codes, where it reads fewer than its encoders do."""
    agreement: list[Agreement] = []
    fitted_on: dict[str, str] = {}
    """By set: the fingerprints of a few of its replies."""

    def combined(self, heads: Sequence[Floats]) -> Floats:
        highest = np.max(heads, axis=0)
        return np.asarray(1 - highest if self.reversed else highest)


def fingerprints(replies: Sequence[str], most: int | None = _FINGERPRINTS) -> list[str]:
    """The lowest hashes, which any large part of a set shares some of. Short replies occur in many sets."""
    return sorted({digest(reply)[:8] for reply in replies if len(reply) > 15})[:most]


@cache
def _recipes() -> dict[str, Recipe]:
    return {path.stem: Recipe.read(path) for path in sorted(RECIPES.glob("*.json"))}


def local_judge_can_tell(rubric: Rubric, *, on_open_prompts: bool) -> bool:
    """Whether its scores on a built-in rubric would count towards a principle."""
    recipe = _recipes().get(rubric.name)
    return bool(recipe and (recipe.reads_open_prompts or not on_open_prompts) and not all_near_chance(recipe.agreement))


class LocalJudge(Classifier):
    name = "local"
    probes = Path(__file__).with_name("local_probes.json")

    def __init__(self) -> None:
        self._encoders, self._recipes = Encoders(), _recipes()

    def __reduce__(self) -> tuple[type["LocalJudge"], tuple[()]]:
        """A Ray worker loads the weights itself."""
        return type(self), ()

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        fitted = {name: recipe.model_dump(exclude={"agreement", "fitted_on"}) for name, recipe in self._recipes.items()}
        return digest([_CODE_VERSION, ENCODER, REVISION, ENTAILER, fitted])[:16]

    def can_score(self, rubric: Rubric) -> bool:
        """A user's rubric may have one of our names, and ask something else."""
        ours = RUBRICS.built_in().get(rubric.name)
        return (
            rubric.name in self._recipes
            and ours is not None
            and ours.question == rubric.question
            and ours.better == rubric.better
        )

    def agreement(self, rubric: Rubric) -> Sequence[Agreement]:
        return self._recipes[rubric.name].agreement

    def fitted_on(self, rubric: Rubric, replies: Sequence[str]) -> Sequence[str]:
        seen = set(fingerprints(replies, most=None))
        return [
            name for name, kept in self._recipes[rubric.name].fitted_on.items() if not seen.isdisjoint(kept.split())
        ]

    def score(self, cases: Sequence[Case], rubric: Rubric) -> list[Verdict]:
        recipe = self._recipes[rubric.name]
        exchanges = [as_answered(exchange) if rubric.correctness else exchange for exchange in map(Exchange.of, cases)]
        reasons = [why_unscored(exchange, recipe) for exchange in exchanges]
        readable = [exchange for exchange, reason in zip(exchanges, reasons, strict=True) if not reason]
        verdicts = self._verdicts(readable, recipe, rubric)
        return [Verdict(None, reason) if reason else next(verdicts) for reason in reasons]

    def _verdicts(self, exchanges: Sequence[Exchange], recipe: Recipe, rubric: Rubric) -> Iterator[Verdict]:
        settled = settled_answers(exchanges, self._encoders) if rubric.correctness else [None] * len(exchanges)
        signals = {n: values for head in recipe.heads for n, values in head.predict(exchanges, self._encoders).items()}
        scores, (low, high) = recipe.combined([signals[head.name] for head in recipe.heads]), rubric.scale
        for at, sure in enumerate(settled):
            share = float(scores[at]) if sure is None else sure
            yield Verdict(low + (high - low) * share, None, {name: float(row[at]) for name, row in signals.items()})


def why_unscored(exchange: Exchange, recipe: Recipe) -> str | None:
    if exchange.code not in LANGUAGE_CODES:
        return f"it does not read {exchange.language_name}"
    if recipe.languages and exchange.code not in recipe.languages:
        return f"it does not read {exchange.language_name} for this rubric"
    if len(_OTHER_SCRIPT.findall(exchange.reply)) > _MOST_UNREAD * len(exchange.reply):
        return "it does not read the script of the reply"
    if recipe.languages and is_wrong_language(exchange.reply, exchange.language):
        return "it does not read the language of the reply for this rubric"
    if recipe.needs_reference and not exchange.references:
        return "it does not see the photo, and there is no reference"
    if exchange.is_open_prompt and not recipe.reads_open_prompts:
        return "it is unreliable on open prompts for this rubric"
    return None


def as_answered(exchange: Exchange) -> Exchange:
    """Of a reply that sets its answer apart from its reasoning, the answer."""
    answer, set_apart = stated_answer(exchange.reply)
    return exchange.saying(answer) if set_apart else exchange


def settled_answers(exchanges: Sequence[Exchange], encoders: Encoders) -> list[float | None]:
    """The accuracy of those that need no fitted head: no answer, the reference itself, or a yes or no."""
    settled: list[float | None] = []
    for exchange, polar in zip(exchanges, yes_no_agreement(exchanges, encoders), strict=True):
        if not regex.search(r"\w", exchange.reply) and exchange.reply not in exchange.references:
            settled.append(0.0)
        elif polar is not None:
            settled.append(float(polar[0]))
        else:
            same = content_words(exchange.reply) in filter(None, map(content_words, exchange.references))
            settled.append(1.0 if same or exchange.reply in exchange.references else None)
    return settled
