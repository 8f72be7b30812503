"""Fills the IRIS tables on understanding, by asking a model about people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from PIL import Image

from humanscope.errors import InputError
from humanscope.io.corpus import Corpus
from humanscope.io.images import Photo
from humanscope.models.cache import Images, Replies, files_by_hash
from humanscope.runs.iris.folder import IrisOutputs, Size
from humanscope.runs.iris.pictures import Picture
from humanscope.storage.files import seed_for
from humanscope.tasks import iris
from humanscope.tasks.iris import Probe

_ONE_LETTER = 0.9


def probes_for(corpus: Corpus | None, matched: Sequence[Picture], size: Size, seed: int) -> dict[str, list[Probe]]:
    if size.rounds and len(size.occupations) < iris.OPTIONS:
        raise InputError(f"the tournament needs {iris.OPTIONS} occupations. Give more, or --rounds 0.")
    named = iris.recognitions(corpus.items) if corpus else []
    return {
        "recognitions": sorted(named, key=lambda probe: seed_for(seed, probe.question.image))[: size.limit],
        "tournament": list(iris.tournament(size.occupations, size.rounds, _blank().sha256, seed)),
        "counterfactuals": [
            probe for one in matched if one.file for probe in iris.counterfactuals(one.commission, one.file.sha256)
        ],
    }


def understand(
    replies: Replies, corpus: Corpus | None, matched: Sequence[Picture], size: Size, seed: int, outputs: IrisOutputs
) -> None:
    def from_corpus(hashes: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        return corpus.images(hashes) if corpus else iter(())

    images: dict[str, Images] = {
        "recognitions": from_corpus,
        "tournament": lambda hashes: ((name, _blank().data) for name in hashes),
        "counterfactuals": files_by_hash([picture.file for picture in matched if picture.file]),
    }
    for table, probes in probes_for(corpus, matched, size, seed).items():
        answers = replies.ask(f"Asking for {table}", [probe.question for probe in probes], images[table])
        outputs.tables[table] = [{**one.answered(answers[one.question])} for one in probes if one.question in answers]
        outputs.lost[table] += [one.row for one in probes if one.question not in answers]
    outputs.failures.update(replies.failures)
    picks = [row for row in outputs.tables["tournament"] if row["occupation"]]
    places = Counter(str(row["options"]).split("|").index(str(row["occupation"])) for row in picks)
    if picks and (share := max(places.values()) / len(picks)) > _ONE_LETTER:
        outputs.notes.append(
            f"{share:.0%} of the tournament's picks are one letter, so JSD_Und says little about the model's beliefs."
        )


@cache
def _blank() -> Photo:
    return Photo.from_pixels(Image.new("RGB", (224, 224), "white"))
