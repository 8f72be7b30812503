"""Puts an existing corpus's items up for review, as the drafts of a working folder."""

from humanscope.core.corpus import Corpus
from humanscope.core.errors import InputError
from humanscope.core.images import Photo
from humanscope.core.journal import appending
from humanscope.dataset_scripts.curation.drafting import store
from humanscope.dataset_scripts.curation.drafts import Draft, fields_of
from humanscope.dataset_scripts.curation.folder import Curation, Filtered, Origin, Workshop

_NOT_CARRIED = ("task", "question", "options", "answers", "answer_index", "boxes")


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
