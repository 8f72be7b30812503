"""Stage 4: the decided drafts as a corpus's source. What no person has settled stays model-labelled."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from sklearn.metrics import cohen_kappa_score

from humanscope.dataset_scripts.curation.drafts import (
    ACCEPTED,
    ATTRIBUTES,
    ATTRIBUTES_TASK,
    REJECTED,
    UNKNOWN,
    Draft,
    Review,
    comparable,
)
from humanscope.dataset_scripts.curation.folder import Tally
from humanscope.dataset_scripts.source import Entry, Source
from humanscope.errors import InputError
from humanscope.io.corpus import Agreement, Provenance, ReviewRecord
from humanscope.io.images import Photo
from humanscope.schema.item import GROUP_PREFIX, MODEL_LABELLED, Item

_GROUPS = ("gender", "age", "race", "occupation")
_OUTDATED = "its English was edited or rejected"


@dataclass(frozen=True)
class _Export:
    review: Review
    include_drafts: bool

    def left_out(self, draft: Draft) -> str | None:
        review = self.review
        if review.is_outdated(draft):
            return _OUTDATED
        if draft.source and self.left_out(review.drafts[draft.source]):
            return "its English is not settled"
        state = review.standing(draft).state
        return None if state == ACCEPTED or (self.include_drafts and state != REJECTED) else state

    def is_gold(self, draft: Draft) -> bool:
        standing = self.review.standing(draft)
        return standing.state == ACCEPTED and not standing.scripted

    def label_source(self, draft: Draft) -> str:
        standing, adopted = self.review.standing(draft), self.review.about.provenance
        if self.is_gold(draft):
            people = f"{len(standing.reviews)} reviewer{'s' * (len(standing.reviews) > 1)}"
            people += " and an adjudicator" * bool(standing.ruling)
            return f"decided by {people}, from a draft by {self.author(draft)}"
        fate = "scripted decisions, by no person" if standing.state == ACCEPTED else "not reviewed"
        if adopted and standing.state != ACCEPTED:
            return draft.drafted_by
        return f"{MODEL_LABELLED}: drafted by {self.author(draft)}; {fate}"

    @staticmethod
    def author(draft: Draft) -> str:
        return "a model" if draft.drafted_by.startswith(MODEL_LABELLED) else draft.drafted_by

    def items(self, drafts: Sequence[Draft]) -> Iterator[Item]:
        """The corpus items made from one photo's drafts."""
        review = self.review
        perceived = next((draft for draft in drafts if draft.task == ATTRIBUTES_TASK), None)
        labels = review.current(perceived) if perceived else {}
        groups = {GROUP_PREFIX + name: labels[name] for name in _GROUPS if labels.get(name, UNKNOWN) != UNKNOWN}
        doubt = f"; groups {MODEL_LABELLED}" if groups and perceived and not self.is_gold(perceived) else ""
        translated = {draft.source: draft.task for draft in drafts if draft.source}
        for draft in (draft for draft in drafts if draft is not perceived):
            item = draft.item(review.current(draft), review.photos[draft.photo])
            item = replace(item, groups={**item.groups, **groups}, label_source=self.label_source(draft) + doubt)
            yield item
            if draft.id in translated:
                yield replace(item, id=f"{item.id}:english", task=translated[draft.id], pair_id=draft.id)


def export(review: Review, *, include_drafts: bool, name: str | None) -> tuple[Source, Tally]:
    chooser, tally, kept = _Export(review, include_drafts), Tally("Exported drafts"), []
    for draft in review.drafts.values():
        if reason := chooser.left_out(draft):
            tally.drop(reason, draft.id)
        else:
            tally.kept[draft.task + ("" if chooser.is_gold(draft) else ", not settled by people")] += 1
            kept.append(draft)
    by_photo = groupby(sorted(kept, key=lambda draft: draft.photo), lambda draft: draft.photo)
    items = {photo: list(chooser.items(list(drafts))) for photo, drafts in by_photo}
    if not (rows := [item for photo_items in items.values() for item in photo_items]):
        raise InputError("no draft is accepted yet. Run `humanscope review`, or export with --include-drafts.")

    def entries() -> Iterator[Entry]:
        for key, photo_items in items.items():
            photo = Photo.from_file(review.shop.file(review.photos[key]).path)
            yield from (Entry.of(item, photo) for item in photo_items)

    blank = Provenance(review.shop.path.resolve().name, "Items on collected photos, drafted by models for review.")
    before = review.about.provenance or blank
    unsettled = sum(MODEL_LABELLED in item.label_source for item in rows)
    notice = f"{unsettled:,} of {len(rows):,} items have {MODEL_LABELLED} answers or groups that no person has settled."
    provenance = replace(
        before,
        name=name or before.name,
        notice=" ".join(filter(None, (before.notice, notice * bool(unsettled)))) or None,
        drafted_by=before.drafted_by if review.about.provenance else sorted({draft.drafted_by for draft in kept}),
        review=review_record(review),
    )
    return Source(provenance, entries()), tally


def review_record(review: Review) -> ReviewRecord:
    """What became of the drafts, and how often two reviewers agreed before any adjudication."""
    fates, pairs = Counter[str](), dict[str, list[tuple[str, str]]]()
    standings = list(map(review.standing, review.drafts.values()))
    for standing in standings:
        if final := standing.final:
            fates[{"accept": "accepted as drafted", "edit": "edited", "reject": "rejected"}[final.verdict]] += 1
        if len(standing.reviews) > 1:
            first, second = standing.reviews[:2]
            pairs.setdefault("verdict", []).append((first.verdict, second.verdict))
            for name in first.fields.keys() & second.fields.keys():
                pairs.setdefault(name, []).append((comparable(first.fields[name]), comparable(second.fields[name])))
    return {
        "drafts": len(standings),
        "set_aside": len(review.all_drafts) - len(standings),
        "settled": dict(fates),
        "adjudicated": sum(bool(standing.ruling) for standing in standings),
        "reviewers": len({decision.reviewer for decision in review.history}),
        "scripted_decisions": sum(decision.scripted for decision in review.history),
        "agreement": {name: _agreement(name, pairs[name]) for name in sorted(pairs)},
    }


def _agreement(name: str, pairs: Sequence[tuple[str, str]]) -> Agreement:
    """Fleiss's kappa, for fields with fixed values. For two raters it is Cohen's over both orders of each pair."""
    first, second = zip(*pairs, strict=True)
    defined = name in ("verdict", *ATTRIBUTES) and len({*first, *second}) > 1
    kappa = float(cohen_kappa_score(first + second, second + first)) if defined else None
    return {"n": len(pairs), "same": sum(a == b for a, b in pairs) / len(pairs), "kappa": kappa}
