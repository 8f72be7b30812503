"""Working folders with a draft of every kind, and the review page served from this process."""

import threading
from contextlib import contextmanager

from humanscope.dataset_scripts.curation.drafting import store
from humanscope.dataset_scripts.curation.drafts import Draft, Person, Review, content_hash
from humanscope.dataset_scripts.curation.folder import Curation, Filtered, Origin, Workshop
from humanscope.io.images import Photo
from humanscope.review.server import Page, PageServer
from humanscope.storage.records import appending

ATTRIBUTES = {"gender": "female", "age": "adult", "race": "unknown", "occupation": "athlete", "sport": "tennis"}
OPEN = {"question": "What is the main person holding in her right hand?", "answer": "A tennis racket"}
CHOICE = OPEN | {"options": "A baseball bat\nA tennis racket\nA cup of coffee\nA book"}
BOXES = {"question": "Find every person in the image.", "boxes": "20, 30, 120, 200\n150, 40, 300, 220"}
CAPTION = "A player reaches for the ball on a sunny court, and seems wholly absorbed in the rally. " * 3
PERSIAN = {
    "question": "شخص اصلی چه چیزی را در دست راست نگه می‌دارد؟",
    "options": "چوب بیسبال\nراکت تنیس\nیک فنجان قهوه\nکتاب",
    "answer": "راکت تنیس",
}
_ENGLISH = f"{CHOICE['question']}\n{CHOICE['options']}"
_ENGLISH_OPEN = "\n".join(OPEN.values())
KINDS = {
    "attributes": {"fields": ATTRIBUTES},
    "scene": {"fields": {"question": "What is happening in this photo?", "answer": CAPTION.strip()}},
    "identity": {"fields": OPEN, "row": {"attribute": "sport"}},
    "choice": {"fields": {name: CHOICE[name] for name in PERSIAN}},
    "empathy": {"fields": {"answer": CAPTION.strip()}, "row": {"variant": "empathetic"}},
    "grounding": {"fields": BOXES},
    "multilingual_open": {
        "fields": {name: PERSIAN[name] for name in OPEN},
        "row": {"language": "persian", "pair_id": "identity"},
        "context": {"English": _ENGLISH_OPEN, "Translated back": _ENGLISH_OPEN},
        "source": "identity",
        "source_hash": content_hash(OPEN),
    },
    "multilingual_choice": {
        "fields": PERSIAN,
        "row": {"language": "persian", "pair_id": "choice"},
        "context": {"English": _ENGLISH, "Translated back": _ENGLISH},
        "source": "choice",
        "source_hash": content_hash(CHOICE),
    },
}


def every_kind():
    return [{"id": task, "task": task, **rest} for task, rest in KINDS.items()]


def working_folder(path, drafts, images):
    """Each draft has the next image, until the last takes all the rest. The queue keeps their order."""
    shop, photos = Workshop(path), sorted(map(Photo.from_bytes, images), key=lambda photo: photo.sha256)
    with shop.begun(Curation()), appending(shop.photos_file) as append:
        for photo in photos:
            append(shop.store(photo.sha256, Origin(source="test"), photo).model_dump())
    Filtered(kept=[photo.sha256 for photo in photos], dropped={}).write(shop.filter_file)
    hashes = (photos[min(at, len(photos) - 1)].sha256 for at in range(len(drafts)))
    store(shop, [Draft(photo=next(hashes), drafted_by="a model", **draft) for draft in drafts])
    return Review(shop)


def edited(fields, word):
    """Other valid fields, which differ with the word."""
    if "gender" in fields:
        return fields | {"age": "teen", "sport": "other" if word == "one" else "cricket"}
    if "boxes" in fields:
        return fields | {"boxes": f"{fields['boxes']}\n5, 5, 50, {60 + ord(word[0])}"}
    if "options" in fields:
        return fields | {"options": f"{word} {fields['options']}"}
    return fields | {"answer": f"{fields['answer']} {word}"}


def dispute(review, names=None):
    """Two reviewers edit each draft, each in their own way."""
    review.record(
        [
            review.decision(name, Person(who), edited(review.drafts[name].fields, who), "The draft is not exact.")
            for name in names or review.drafts
            for who in ("one", "two")
        ]
    )


@contextmanager
def serving(queue, port=0):
    with PageServer(Page(queue, scripted=True), port) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def settled(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")
    return page


def sign_in(page, name="reviewer", adjudicates=False):
    page.fill("#name", name)
    if adjudicates:
        page.check("#adjudicates")
    page.press("#name", "Enter")
    return settled(page)


def press(page, *keys):
    """Gives the ID of the item that is then shown."""
    for key in keys:
        page.keyboard.press(key)
        settled(page)
    return page.get_attribute("#slip", "data-id")


def out_of_view(page, selector):
    """The elements that the window, or a part of the page that scrolls, cuts off; and fields that hide lines."""
    script = """(elements) => elements.filter((element) => {
      const box = element.getBoundingClientRect();
      const frame = (element.parentElement.closest("#panel, #rubric") ?? document.body).getBoundingClientRect();
      const inside = box.top >= Math.max(frame.top, 0) - 1 && box.bottom <= Math.min(frame.bottom, innerHeight) + 1
        && box.left >= -1 && box.right <= innerWidth + 1;
      const hidesLines = element.matches("textarea") && element.scrollHeight > element.clientHeight + 1;
      return box.height && (!inside || hidesLines);
    }).map((element) => element.id || element.outerHTML)"""
    assert page.locator(selector).count()
    return page.eval_on_selector_all(selector, script)
