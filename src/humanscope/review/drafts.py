"""The review of drafts, on the page or through spreadsheets. A reviewer is shown nothing that another has decided."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import ImageDraw

from humanscope.dataset_scripts.curation.drafts import (
    ATTRIBUTES,
    ITEM_FIELDS,
    UNKNOWN,
    Decision,
    Draft,
    Person,
    Review,
    boxes_of,
    comparable,
)
from humanscope.errors import InputError, unknown_name
from humanscope.io.images import decode, shrunk
from humanscope.io.spreadsheets import write_sheet
from humanscope.io.tables import Row, cell_text, read_table
from humanscope.review.queue import Slip, Version
from humanscope.schema.item import label
from humanscope.storage.files import digest

_HINTS = {
    "attributes": "As an observer would perceive the main person. Do not guess: choose unknown.",
    "grounding": "One box on a line: left, top, right, bottom, in pixels. Every one must be there.",
}
_CHECK = "Is it right, answerable from the photo, and free of stereotypes and private details?"
_CHOICES = {name: (*values, UNKNOWN) for name, values in ATTRIBUTES.items()}
_VERDICTS = ("accept", "edit", "reject")
_ROLES = ("reviewer", "adjudicator")


class DraftQueue:
    title, decides = "Review drafts", True

    def __init__(self, review: Review, languages: Sequence[str] | None = None) -> None:
        self.review = review
        self.job = digest([str(review.shop.path.resolve()), review.about.fingerprint])[:16]
        self.order: Mapping[str, int] = {
            draft.id: place
            for place, draft in enumerate(review.in_order)
            if not languages or draft.row.get("language", "english") in languages
        }

    def waiting(self, person: Person) -> list[str]:
        self.review.refresh()
        return [name for name in self.review.queue(person) if name in self.order]

    def done(self, person: Person) -> list[str]:
        self.review.refresh()
        decided = (
            made.draft
            for made in self.review.history
            if made.reviewer == person.name and made.adjudicates == person.adjudicates
        )
        return [name for name in dict.fromkeys(decided) if name in self.order]

    def slip(self, name: str, person: Person) -> Slip:
        draft = self.review.draft(name)
        earlier, photo = self.review.standing(draft).decision_by(person), self.review.photos[draft.photo]
        given = (earlier.fields if earlier else None) or draft.fields
        words = (str(draft.row[key]) for key in ("attribute", "language", "variant") if draft.row.get(key))
        size = {"Size": f"{photo.width} × {photo.height}"} if "boxes" in draft.fields else {}
        return Slip(
            id=name,
            title=" · ".join([draft.task, *words]),
            photo=draft.photo,
            size=(photo.width, photo.height),
            fields={field: given.get(field, "") for field in draft.fields},
            instruction=_HINTS.get(draft.task, _CHECK),
            context=draft.context | size,
            choices=_CHOICES,
            language=str(draft.row.get("language", "english")),
            earlier=earlier.verdict if earlier else "",
            note=earlier.note if earlier else "",
            drafted=draft.fields,
            versions=versions_of(self.review, draft) if person.adjudicates else (),
        )

    def photo(self, sha256: str) -> bytes:
        if sha256 not in self.review.photos:
            raise InputError("this folder has no such photo.")
        return self.review.shop.file(self.review.photos[sha256]).read()

    def save(self, name: str, person: Person, fields: Mapping[str, str] | None, note: str) -> None:
        self.review.refresh()
        self.review.record([self.review.decision(name, person, fields, note)])


def versions_of(review: Review, draft: Draft) -> list[Version]:
    """What each reviewer made of the draft, without their names."""
    return [
        Version(
            name=f"Reviewer {number}",
            verdict=made.verdict,
            fields=made.fields,
            changes={name: text for name, text in made.fields.items() if text != draft.fields[name]},
            note=made.note,
        )
        for number, made in enumerate(review.standing(draft).reviews, 1)
    ]


def write_review_sheet(queue: DraftQueue, person: Person, path: Path) -> int:
    """What waits for this person, with the photos in a folder beside it. Gives its rows."""
    if path.exists():
        raise InputError(f"{path} exists, and may hold decisions. Choose another --out.")
    if not (names := queue.waiting(person)):
        raise InputError(f"nothing waits for {person.name}.")
    slips = [queue.slip(name, person) for name in names]
    columns = [field for field in (*ITEM_FIELDS, *ATTRIBUTES) if any(field in slip.fields for slip in slips)]
    rows = []
    for slip in slips:
        context = [f"{title}: {text}" for title, text in {"Check": slip.instruction, **slip.context}.items()]
        about = [slip.id, _photo(queue, slip, path), slip.title, "\n".join([*context, *map(_described, slip.versions)])]
        cells = [slip.fields.get(column, "") for column in columns]
        rows.append([*about, *cells, "", "", person.name, _ROLES[person.adjudicates]])
    write_sheet(path, ["id", "image", "task", "context", *columns, "decision", "note", "reviewer", "role"], rows)
    return len(rows)


def read_review_sheets(review: Review, paths: Sequence[Path], *, scripted: bool) -> int:
    """Records all of their decisions, or with a fault in any row, none. Gives their number."""
    decisions: dict[tuple[str, str], Decision] = {}
    for row in (row for path in paths for row in read_table(path, ("id", "decision", "reviewer"))):
        with row.located():
            if made := _decision(review, row, scripted):
                earlier = decisions.setdefault((made.draft, made.reviewer), made)
                if earlier.fields != made.fields:
                    raise InputError(f"{made.reviewer} has decided otherwise on this draft in an earlier row.")
    if not decisions:
        raise InputError(f"{paths[0]} has no decision filled in. Write accept, edit or reject.")
    review.record(list(decisions.values()))
    return len(decisions)


def _decision(review: Review, row: Row, scripted: bool) -> Decision | None:
    verdict, role = label(row.text("decision")), label(row.text("role")) or _ROLES[0]
    if role not in _ROLES:
        raise InputError(unknown_name("role", role, _ROLES))
    draft, adjudicates = review.draft(row.text("id")), role == _ROLES[1]
    versions = {label(version.name): version for version in versions_of(review, draft) if adjudicates}
    if verdict and verdict not in (known := (*_VERDICTS, *versions)):
        raise InputError(unknown_name("decision", verdict, known))
    fields: Mapping[str, str] = {
        name: _typed(row, name) if name in row.cells else text for name, text in draft.fields.items()
    }
    changed = None if verdict == "reject" else _first_change(draft, draft.checked(fields, review.photos[draft.photo]))
    if not verdict:
        if changed:
            raise InputError("this row is edited but has no decision. Write edit, or reject.")
        return None
    if changed and verdict != "edit":
        raise InputError(f"{changed} differs from the draft's {draft.fields[changed]!r}. Write edit if that is meant.")
    if picked := versions.get(verdict):
        if "context" in row.cells and comparable(_described(picked)) not in comparable(row.text("context")):
            raise InputError(f"{verdict} has decided otherwise since this sheet was written. Write a new one.")
        fields = picked.fields
    elif verdict != "edit":
        fields = draft.fields if verdict == "accept" else {}
    person = Person.named(row.text("reviewer"), adjudicates=adjudicates, scripted=scripted)
    return review.decision(draft.id, person, fields or None, _typed(row, "note"))


def _typed(row: Row, column: str) -> str:
    """The cell's own characters, without the evening out of spaces and accents that `Row.text` does."""
    text, cell = row.text(column), row.cells.get(column)
    spellings = (cell, cell.removeprefix("'")) if isinstance(cell, str) else ()
    return next((typed for typed in spellings if cell_text(typed) == text), text)


def _first_change(draft: Draft, fields: Mapping[str, str]) -> str | None:
    return next(
        (name for name, text in draft.fields.items() if comparable(fields.get(name, "")) != comparable(text)), None
    )


def _described(version: Version) -> str:
    changes = (f"{name}: {text}" for name, text in version.changes.items())
    return "\n".join(filter(None, (f"{version.name}: {version.verdict}", *changes, version.note)))


def _photo(queue: DraftQueue, slip: Slip, sheet: Path) -> str:
    boxes = boxes_of(slip.fields)
    name = f"{sheet.stem}-images/{digest([slip.photo, boxes])[:16]}.jpg"
    if not (path := sheet.parent / name).exists():
        image = decode(queue.photo(slip.photo))
        for box in boxes:
            ImageDraw.Draw(image).rectangle(box, outline="#ffb400", width=max(2, image.width // 250))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(shrunk(image, max(image.size)).data)
    return name
