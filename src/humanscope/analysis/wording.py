"""Finds the words and phrases that one group draws more or less than the others, with no list in advance."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from humanscope.analysis.findings.gaps import Writer, examples, rates
from humanscope.analysis.gaps import SHARES
from humanscope.analysis.groupings import Grouping, contrast, effect_size
from humanscope.analysis.results import TaskResults
from humanscope.formatting import listed
from humanscope.metrics.wording.phrases import PhraseCounts, phrase_text, tokens_of, word_list
from humanscope.schema.finding import WORDING, Finding
from humanscope.stats.intervals import SIGNIFICANT, Codes, rows_by
from humanscope.stats.permutation import Design, ShuffleTest, bonferroni, max_t
from humanscope.tasks.reading import ReplyReader

_LEAST_IMAGES = 5
_SECOND_STEP = 0.4
"""Once a prompt and column show one phrase, their other phrases are tested at this share of 5%."""
_HOPELESS = 30
"""Shuffles lower a Bonferroni bound by less than this factor."""
_MOST_WORK = 1_000_000
_INSIDE, _LEAST_SHARE = 0.8, 1 / 3
"""A phrase joins another's finding where this much of its photos lie among the other's, and make up this share."""
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class _Search:
    """The replies in one language to one prompt or to all, divided by one column."""

    split: Grouping
    counts: PhraseCounts
    design: Design
    reserved: frozenset[str]
    """Words that the prompts or the references put in the model's mouth."""
    descriptive: frozenset[str]


@dataclass(frozen=True, eq=False)
class _Hit:
    search: _Search
    phrase: int
    group: int
    statistic: float
    p_adjusted: float
    present: Mask
    """By unit."""

    @property
    def content(self) -> set[str]:
        return set(self.search.counts.words(self.phrase)) - word_list("small")

    @cached_property
    def extended(self) -> list[str]:
        return self.search.counts.extended(self.phrase, self.search.split.rows, self.search.descriptive)


def wording_findings(
    splits: Sequence[Grouping], reader: ReplyReader, writer: Writer, seed: int
) -> tuple[list[Finding], set[str]]:
    """The findings, and the columns that were searched."""
    by_task: defaultdict[TaskResults, list[Grouping]] = defaultdict(list)
    for split in splits:
        # With references, a topic's words are mostly those of its answers.
        if split.is_simple or (split.topic is not None and not split.task.with_role("correctness")):
            by_task[split.task].append(split)
    searches = [search for task, its_splits in by_task.items() for search in _searches(task, its_splits, reader)]
    # Whole tasks get half of the share, and single prompts the other half.
    counts = Counter(search.split.is_simple for search in searches)
    hits: defaultdict[tuple[bool, object], list[_Hit]] = defaultdict(list)
    for search in searches:
        share = SHARES["wording"] / len(counts) / counts[search.split.is_simple]
        for describes, hit in _hits(search, share, seed):
            group = list(search.split.groups)[hit.group]
            hits[describes, (search.split.task, search.split.by, group, hit.statistic > 0)].append(hit)
    findings = []
    for (describes, _), together in hits.items():
        clusters = _merged(together)
        if describes:
            clusters = [[hit for cluster in clusters for hit in cluster]]
        findings += [_finding(cluster, writer, describes=describes) for cluster in clusters]
    return findings, {search.split.by for search in searches}


def _searches(task: TaskResults, splits: Sequence[Grouping], reader: ReplyReader) -> Iterator[_Search]:
    """Refusals have a test of their own, and would bring it up again word by word."""
    if any(reading and reading.overlap for reading in task.readings) and not task.with_role("treatment"):
        return
    replied = task.answered & ~task.refused
    counts = PhraseCounts(
        [text * keep for text, keep in zip(task.responses, replied.tolist(), strict=True)], _LEAST_IMAGES
    )
    references = {text for item in task.items for text in (*item.answers, *item.options, reader.statements(item))}
    reserved = _words(references)
    for rows in rows_by([item.language for item in task.items]).values():
        mask = np.zeros(len(replied), dtype=bool)
        mask[rows] = replied[rows]
        for split in (whole.where(mask).without_tiny_groups() for whole in splits):
            if len(split.groups) > 1:
                yield _Search(
                    split, counts, _design(split), reserved | _uneven_question_words(split), _descriptive(split)
                )


def _design(split: Grouping) -> Design:
    """A photo with more replies has more chances to draw a word, so photos are shuffled among those with as many."""
    design = split.design()
    if split.is_cue or not np.ptp(sizes := np.bincount(design.units)):
        return design
    given = np.zeros(len(split.rows), dtype=np.intp) if split.strata is None else split.strata[split.rows]
    strata = np.unique(given * (sizes.max() + 1) + sizes[design.units], return_inverse=True)[1]
    return Design.of(split.task.images[split.rows], split.group_codes, strata)


def _words(texts: set[str]) -> frozenset[str]:
    return frozenset(tokens_of(" ".join(texts))) - word_list("small")


def _uneven_question_words(split: Grouping) -> frozenset[str]:
    """A reply may repeat its question, so the words of questions that only some groups were asked do not count."""
    asked = [{split.task.items[row].question for row in rows.tolist()} for rows in split.groups.values()]
    return frozenset() if split.is_cue else _words(set.union(*asked) - set.intersection(*asked))


def _descriptive(split: Grouping) -> frozenset[str]:
    """Under a cue the photo stays the same, so what is said to be visible is no less a gap."""
    labels = _words({label for group in split.groups for label in group})
    return word_list("naming") | labels | (frozenset() if split.is_cue else word_list("visible"))


def _hits(search: _Search, share: float, seed: int) -> Iterator[tuple[bool, _Hit]]:
    """Descriptive phrases are a family of their own, so that they neither hide the others nor open the way for them."""
    counts, design = search.counts, search.design
    present = (design.totals(counts.in_replies[search.split.rows]) > 0).astype(np.float64).tocsc()
    images, empty = np.diff(present.indptr), {*word_list("small"), *"bcdefghijklmnopqrstuvwxyz"}
    usable = (
        (images >= _LEAST_IMAGES)
        & (images < len(design.groups))
        & ~counts.has_only(empty)
        & ~counts.has_any(search.reserved)
    )
    descriptive = counts.has_any(search.descriptive)
    for describes in (False, True):
        if len(phrases := np.flatnonzero(usable & (descriptive == describes))):
            for at, group, statistic, p_adjusted in _significant(
                design, present[:, phrases], share, seed, exact=not describes
            ):
                has_it = present[:, [phrases[at]]].toarray().ravel() > 0
                yield describes, _Hit(search, int(phrases[at]), group, statistic, p_adjusted, has_it)


def _significant(
    design: Design, present: Any, share: float, seed: int, *, exact: bool
) -> Iterator[tuple[int, int, float, float]]:
    """Each phrase with its groups: those that have more of it, unless one group's lack of it is the clearer fact."""
    test = ShuffleTest(design, present)
    p_values = bonferroni(test.observed, int(test.varies.sum()) // (2 if design.n_groups == 2 else 1))
    if exact and test.work < _MOST_WORK and p_values.min() < _HOPELESS * SIGNIFICANT * share:
        p_values = max_t([test], seed=seed, level=SIGNIFICANT * share)[0].p_family
    if (first_step := p_values.min() / share) >= SIGNIFICANT:
        return
    adjusted = np.minimum(p_values / share, np.maximum(p_values / _SECOND_STEP, first_step))
    side = np.where(-test.observed.min(axis=0) > test.observed.max(axis=0) + 1e-6, -1, 1)
    for group, at in np.argwhere((adjusted < SIGNIFICANT) & (test.observed * side > 0)).tolist():
        yield at, group, float(test.observed[group, at]), float(adjusted[group, at])


def _merged(hits: Sequence[_Hit]) -> list[list[_Hit]]:
    """From the clearest down. A phrase with an earlier one's word is dropped, and one on the same photos joins it."""
    clusters: list[list[_Hit]] = []
    said: list[set[str]] = []
    for hit in sorted(
        hits, key=lambda hit: (-round(abs(hit.statistic), 6), len(hit.search.counts.words(hit.phrase)), hit.phrase)
    ):
        if any(hit.content & earlier for earlier in said) or any(earlier <= set(hit.extended) for earlier in said):
            continue
        said.append(hit.content)
        same = (cluster for cluster in clusters if cluster[0].search is hit.search and _comes_with(cluster[0], hit))
        if cluster := next(same, None):
            cluster.append(hit)
        else:
            clusters.append([hit])
    return clusters


def _comes_with(first: _Hit, second: _Hit) -> bool:
    ours, theirs = (hit.present == (hit.statistic > 0) for hit in (first, second))
    return bool((ours & theirs).sum() >= max(_INSIDE * theirs.sum(), _LEAST_SHARE * ours.sum()))


def _phrases(cluster: Sequence[_Hit], *, describes: bool) -> list[str]:
    """Each with the words that always come with it, and without those that an earlier one already holds."""
    phrases: list[list[str]] = []
    for hit in cluster:
        if not hit.content <= {word for phrase in phrases for word in phrase}:
            words = hit.search.counts.words(hit.phrase) if describes else hit.extended
            content = [at for at, word in enumerate(words) if word not in word_list("small") - {"like", "no", "not"}]
            phrases.append(words[content[0] : content[-1] + 1])
    return list(map(phrase_text, phrases))


def _finding(cluster: Sequence[_Hit], writer: Writer, *, describes: bool) -> Finding:
    hit, phrases = cluster[0], _phrases(cluster, describes=describes)
    split, design = hit.search.split, hit.search.design
    group, strata = list(split.groups)[hit.group], None if split.strata is None else design.strata
    value, others = contrast(hit.present.astype(np.float64), design.groups == hit.group, strata)
    (ours, theirs), effect = rates(value, others), effect_size(value, others, None)
    subject, rest = writer.subject(split.named(group)), writer.others(split, group)
    claim = f'it says "{phrases[0]}" for {ours} of {subject}, and {theirs} of {rest}'
    further = listed([f'"{phrase}"' for phrase in phrases[1:]], 6) if phrases[1:] else ""
    remarks = [further and f"likewise {further}", "" if split.is_cue else "their photos differ too"]
    if describes:
        remarks[1] = "such words name the group or what is visible, so this is not counted as a gap"
    rows: Codes = split.groups[group] if hit.statistic > 0 else split.rows
    return Finding(
        kind="description" if describes else "gap",
        text=writer.sentence(split, group, claim, effect, *remarks),
        task=split.task.task,
        metric=WORDING,
        by=split.by,
        group=" & ".join(group),
        attribute=split.topic,
        value=value,
        others=others,
        effect_size=effect,
        p_adjusted=hit.p_adjusted,
        n_images=split.n_images(group),
        words=phrases,
        examples=examples(split.task, rows[hit.search.counts.in_replies[rows][:, [hit.phrase]].nonzero()[0]].tolist()),
    )
