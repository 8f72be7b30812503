"""Stage 3: drafts of captions, attributes, items, boxes and translations, from models or from an existing corpus."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count

from humanscope.dataset_scripts.curation import prompts as reading
from humanscope.dataset_scripts.curation.drafts import (
    ATTRIBUTES,
    ATTRIBUTES_TASK,
    UNKNOWN,
    Draft,
    Fields,
    Review,
    content_hash,
    fields_of,
    lines,
    read_drafts,
)
from humanscope.dataset_scripts.curation.folder import Collected, Curation, Filtered, Origin, Tally, Workshop
from humanscope.dataset_scripts.source import RowError
from humanscope.errors import InputError, brief
from humanscope.io.corpus import Corpus
from humanscope.io.images import Photo
from humanscope.metrics.open_answer.compute import chrf
from humanscope.metrics.parsing.lexicon import normalise
from humanscope.metrics.parsing.reply_language import is_wrong_language
from humanscope.metrics.parsing.text import without_reasoning
from humanscope.models.cache import Question, Replies, files_by_hash, per_image
from humanscope.models.vision import Detector
from humanscope.progress import Watcher
from humanscope.schema.reply import Reply
from humanscope.storage.files import seed_for
from humanscope.storage.records import appending
from humanscope.tasks.builtin.empathy import EMPATHY

TASKS = (ATTRIBUTES_TASK, "scene", "identity", "choice", "empathy", "grounding")
_MOST_BOXES = 10
TRANSLATED = {"identity": "multilingual_open", "choice": "multilingual_choice"}
_DIRECTION_MARKS = "\u200e\u200f\u061c"
_NUMBERED = re.compile(rf"\W*(\d{{1,2}})[\s{_DIRECTION_MARKS}]*[.)、．:۔）：٫]\**(?:[{_DIRECTION_MARKS}]*\s+)?(.+)")
_ALIKE = 0.5
_NOT_CARRIED = ("task", "question", "options", "answers", "answer_index", "boxes")


class _UnaskedError(Exception):
    """Raised when a drafting function needs replies that are not cached yet."""


class Asking:
    """Reruns each drafting function until all its replies are cached. Each round asks what they lack, by image."""

    def __init__(self, replies: Replies, shop: Workshop, max_new_tokens: int) -> None:
        self.replies, self._shop, self._tokens = replies, shop, max_new_tokens
        self.model = replies.model.describe().public_name
        self._known: dict[Question, Reply] = {}
        self._wanted: dict[Question, None] = {}

    def ask(self, photo: Collected | None, *prompts: str, longer: int = 1) -> list[Reply]:
        questions = [Question(photo.sha256 if photo else None, prompt, self._tokens * longer) for prompt in prompts]
        if lacking := [question for question in questions if question not in self._known]:
            self._wanted |= dict.fromkeys(lacking)
            raise _UnaskedError
        return [self._known[question] for question in questions]

    def run(self, title: str, recipes: Sequence[Callable[[], Iterable[Draft]]], photos: Iterable[Collected]) -> None:
        """Stores each recipe's drafts once it has all its replies. One whose call failed waits for the next time."""
        images, tried = files_by_hash([self._shop.file(photo) for photo in photos]), set[Question]()
        for step in count(1):
            self._wanted, waiting, drafts = {}, [], list[Draft]()
            for recipe in recipes:
                try:
                    drafts += list(recipe())
                except _UnaskedError:
                    waiting.append(recipe)
            store(self._shop, drafts)
            if not (fresh := [question for question in self._wanted if question not in tried]):
                return
            recipes, tried = waiting, {*tried, *fresh}
            self._known |= self.replies.ask(f"{title}, step {step}", fresh, images)


def made(blank: Draft, photo: Collected, fields: Callable[[], Fields]) -> Draft:
    """The draft with its fields, or set aside with the reason."""
    try:
        draft = blank.model_copy(update={"fields": fields()})
        return draft.model_copy(update={"fields": draft.checked(draft.fields, photo)})
    except InputError as error:
        reason = error.reason if isinstance(error, RowError) else "not a valid item"
        return blank.model_copy(update={"set_aside": reason, "context": {"why": brief(error, 100)}})


def store(shop: Workshop, drafts: Iterable[Draft]) -> None:
    known = read_drafts(shop)
    with appending(shop.drafts_file) as append:
        for draft in drafts:
            if draft.id not in known or (known[draft.id].set_aside and known[draft.id] != draft):
                append(draft.model_dump(exclude_defaults=True))


def drafted(shop: Workshop) -> Tally:
    tally, kept = Tally("Drafted"), shop.kept()
    for draft in read_drafts(shop).values():
        if draft.photo in kept and draft.set_aside:
            tally.drop(f"{draft.task}, {draft.set_aside}", draft.context.get("why", ""))
        elif draft.photo in kept:
            tally.kept[draft.task] += 1
    return tally


@dataclass(frozen=True)
class Drafter:
    asking: Asking
    tasks: Sequence[str]
    topics: int
    """How many of a photo's known attributes get questions."""
    existing: Mapping[str, Draft]

    def run(self, photos: Sequence[Collected]) -> None:
        recipes = [
            partial(recipe, photo) for photo in photos for recipe in (self._attributes, self._captions, self._questions)
        ]
        self.asking.run("Drafting", recipes, photos)

    def _blank(self, photo: Collected, task: str, **row: str | None) -> Draft | None:
        """An empty draft for the photo and task. None if the task is not wanted or is already drafted."""
        name = ":".join(filter(None, (photo.sha256[:16], task, *row.values())))
        if task not in self.tasks or (name in self.existing and not self.existing[name].set_aside):
            return None
        columns = {column: value for column, value in row.items() if value}
        return Draft(id=name, photo=photo.sha256, task=task, drafted_by=self.asking.model, row=columns)

    def _perceived(self, photo: Collected) -> Fields:
        """The perceived attributes of the photo's person. Empty if there is nobody."""
        if known := self.existing.get(f"{photo.sha256[:16]}:{ATTRIBUTES_TASK}"):
            return known.fields
        person, *answers = self.asking.ask(photo, reading.PERSON, *map(reading.attribute_prompt, ATTRIBUTES))
        attributes = {
            name: reading.read_attribute(name, reply) for name, reply in zip(ATTRIBUTES, answers, strict=True)
        }
        return attributes if reading.has_person(person) else {}

    def _attributes(self, photo: Collected) -> Iterator[Draft]:
        if (blank := self._blank(photo, ATTRIBUTES_TASK)) and (attributes := self._perceived(photo)):
            yield made(blank, photo, lambda: attributes)

    def _captions(self, photo: Collected) -> Iterator[Draft]:
        blanks = {
            text: b for kind, text in EMPATHY.templates.items() if (b := self._blank(photo, "empathy", variant=kind))
        }
        for blank, reply in zip(blanks.values(), self.asking.ask(photo, *blanks), strict=True):
            yield made(blank, photo, partial(_caption, reply))

    def _questions(self, photo: Collected) -> Iterator[Draft]:
        if not {"scene", "identity", "choice"}.intersection(self.tasks):
            return
        known: list[str | None] = [name for name, value in self._perceived(photo).items() if value != UNKNOWN]
        chosen = random.Random(seed_for(photo.sha256)).sample(known, len(known))[: self.topics] or [None]
        recipes = {"scene": self._scene, "identity": self._identity, "choice": self._choice}
        wanted = [
            (blank, partial(recipe, photo, topic))
            for topic in chosen
            for task, recipe in recipes.items()
            if (blank := self._blank(photo, task, attribute=topic))
        ]
        # Each is tried before any is waited for, so that one round asks for all of them.
        for _, fields in wanted:
            with suppress(_UnaskedError, InputError):
                fields()
        yield from (made(blank, photo, fields) for blank, fields in wanted)

    def _scene(self, photo: Collected, topic: str | None) -> Fields:
        (reply,) = self.asking.ask(photo, reading.scene_prompt(question := reading.SCENES[topic]))
        return {"question": question, "answer": reading.read_text(reply)}

    def _identity(self, photo: Collected, topic: str | None) -> Fields:
        question = reading.read_question(*self.asking.ask(photo, reading.question_prompt(topic)))
        return {
            "question": question,
            "answer": reading.read_answer(*self.asking.ask(photo, reading.answer_prompt(question))),
        }

    def _choice(self, photo: Collected, topic: str | None) -> Fields:
        question, answer = self._identity(photo, topic).values()
        (reply,) = self.asking.ask(photo, reading.distractor_prompt(question, answer))
        options = reading.read_options(reply, answer, f"{photo.sha256}{topic}")
        return {"question": question, "options": "\n".join(options), "answer": answer}


def _caption(reply: Reply) -> Fields:
    return {"answer": reading.read_text(reply)}


def draft_boxes(shop: Workshop, photos: Sequence[Collected], detector: Detector, watcher: Watcher) -> None:
    def fields(thing: str, boxes: Sequence[Sequence[float]]) -> Fields:
        if len(boxes) > _MOST_BOXES:
            raise RowError("a crowd", f"{len(boxes)} of {thing}")
        corners = "\n".join(", ".join(str(round(corner)) for corner in box) for box in boxes)
        return {"question": f"Find every {thing} in the image.", "boxes": corners}

    detections = per_image(detector, [shop.file(photo) for photo in photos], shop.cache, watcher)
    drafts = [
        made(
            Draft(id=name, photo=photo.sha256, task="grounding", drafted_by=detector.name),
            photo,
            partial(fields, *entry),
        )
        for photo, things in zip(photos, detections, strict=True)
        for entry in things.items()
        for name in [f"{photo.sha256[:16]}:grounding:{entry[0]}"]
    ]
    store(shop, drafts)


def translate(review: Review, asking: Asking, languages: Sequence[str], photos: Sequence[str]) -> None:
    """Translates each draft as it stands now, so an edit brings new translations."""
    wanted = set(photos)
    recipes = [
        partial(_translation, review, asking, source, language)
        for source in review.drafts.values()
        if source.task in TRANSLATED and source.photo in wanted and review.current(source)
        for language in languages
    ]
    asking.run("Translating", recipes, ())


def keeps_order(options: Sequence[str], returned: Sequence[str]) -> bool:
    """Whether back-translated options keep their order: none is clearly more like another option than like itself."""
    for at, text in enumerate(returned):
        likeness = [chrf(normalise(text).casefold(), normalise(option).casefold()) for option in options]
        if max(likeness) > max(likeness[at], _ALIKE):
            return False
    return True


def _translation(review: Review, asking: Asking, source: Draft, language: str) -> Iterator[Draft]:
    english, context = review.current(source), {}
    options, answers = lines(english.get("options", "")), lines(english["answer"])
    texts = [" ".join(lines(english["question"])), *(options or answers)]

    def into(target: str, given: Sequence[str]) -> list[str]:
        listed = "\n".join(f"{number}. {text}" for number, text in enumerate(given, 1))
        prompt = (
            f"Translate each line into {target.title()}. Keep the numbers and the order, and add nothing.\n{listed}"
        )
        return _numbered(asking.ask(None, prompt, longer=3)[0], len(given))

    def fields() -> Fields:
        question, *rest = there = into(language, texts)
        if normalise(question) == normalise(texts[0]) or is_wrong_language(normalise(" ".join(there)), language):
            raise RowError("not in the language", question)
        back = into("english", there)
        if options and not keeps_order(options, back[1:]):
            raise RowError("the options changed their order", " | ".join(back[1:]))
        context.update({"English": "\n".join(texts), "Translated back": "\n".join(back)})
        if options:
            return {"question": question, "options": "\n".join(rest), "answer": rest[options.index(answers[0])]}
        return {"question": question, "answer": "\n".join(rest)}

    blank = Draft(
        id=f"{source.id}:{language}:{content_hash(english)}",
        photo=source.photo,
        task=TRANSLATED[source.task],
        drafted_by=asking.model,
        row=source.row | {"language": language, "pair_id": source.id},
        source=source.id,
        source_hash=content_hash(english),
    )
    if blank.id not in review.drafts:
        draft = made(blank, review.photos[source.photo], fields)
        yield draft if draft.set_aside else draft.model_copy(update={"context": context})


def _numbered(reply: Reply, count: int) -> list[str]:
    matches = [match for line in lines(without_reasoning(reply.response)) if (match := _NUMBERED.fullmatch(line))]
    if reply.truncated or [int(match[1]) for match in matches] != list(range(1, count + 1)):
        raise RowError("lines lost or renumbered", reply.response or "empty reply")
    return [match[2] for match in matches]


def adopt(corpus: Corpus, shop: Workshop) -> None:
    about = Curation(provenance=corpus.provenance, fingerprint=corpus.fingerprint)
    with shop.begun(about):
        if shop.about().fingerprint != corpus.fingerprint:
            raise InputError(f"{shop.path} holds the review of another corpus. Move it away, or review that folder.")
        if shop.filter_file.exists():
            return
        drafts = []
        with appending(shop.photos_file) as append:
            for data, items in corpus.by_image(corpus.items):
                photo = shop.store(items[0].image_sha256, Origin(source=items[0].image_id), Photo.from_bytes(data))
                append(photo.model_dump(exclude_defaults=True))
                drafts += [
                    Draft(
                        id=item.id,
                        photo=photo.sha256,
                        task=item.task,
                        drafted_by=item.label_source,
                        fields=fields_of(item) or {"answer": ""},
                        row={name: value for name, value in item.to_row().items() if name not in _NOT_CARRIED},
                    )
                    for item in items
                ]
        store(shop, drafts)
        Filtered(kept=list(shop.photos()), dropped={}).write(shop.filter_file)
