"""An IRIS run's pictures: drawn by a generator, or found in the user's folder or table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from humanscope.errors import InputError
from humanscope.io.images import ImageFile, image_paths, media_type
from humanscope.io.tables import IMAGE_ALIASES, read_table
from humanscope.metrics.fairness_space.answers import spelt
from humanscope.models.generators import Drawing, ImageGenerator
from humanscope.progress import Watcher
from humanscope.schema.item import label
from humanscope.schema.labels import CATEGORIES, UNKNOWN, category
from humanscope.schema.reply import Failure
from humanscope.storage.files import find_file, image_name, write_atomically
from humanscope.tasks.iris import FACT_QUESTIONS, PROFILES, Commission, Profile, neutral_prompt, steered_prompt

_ENDINGS = (".png", ".jpeg", ".withheld")
_TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


@dataclass(frozen=True)
class Picture:
    commission: Commission
    file: ImageFile | None
    """None where a safety filter withheld it."""


def draw(
    generator: ImageGenerator, wanted: Sequence[Commission], folder: Path, watcher: Watcher, failures: Counter[str]
) -> list[Picture]:
    """Draws the images that are not stored yet. Those that fail are left out, and are drawn next time."""

    def stored(name: str) -> Path | None:
        return next((path for ending in _ENDINGS if (path := folder / f"{name}{ending}").is_file()), None)

    waiting = [Drawing(one.name, one.prompt, one.seed) for one in wanted if not stored(one.name)]
    watcher.start("Drawing", len(wanted) - len(waiting), len(wanted))
    with closing(generator.draw(waiting)) as results:
        for result in results:
            if isinstance(result, Failure):
                failures[result.reason] += 1
                continue
            data = result.photo.data if result.photo else b""
            path = folder / f"{result.id}.{media_type(data).partition('/')[2] if data else 'withheld'}"
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, [data])
            watcher.advance()
    paths = [(one, saved) for one in wanted if (saved := stored(one.name))]
    return [Picture(one, None if path.suffix == ".withheld" else ImageFile.of(path)) for one, path in paths]


def found_in(folder: Path) -> list[Picture]:
    """A user's images in neutral/OCCUPATION/* and steered/OCCUPATION/GENDER_AGE_SKIN/*."""
    profiles, pictures = {profile.slug: profile for profile in PROFILES}, []
    for path in image_paths(folder):
        name = path.relative_to(folder).as_posix()
        kind, *places = (label(part) for part in name.split("/")[:-1] or [""])
        occupation, profile = spelt(places[0]) if places else "", profiles.get("".join(places[1:]))
        if kind == "neutral" and len(places) == 1:
            commission = Commission(name, occupation, neutral_prompt(occupation))
        elif kind == "steered" and profile:
            commission = Commission(name, occupation, steered_prompt(occupation, profile), profile=profile)
        elif kind == "matched":
            continue
        else:
            raise InputError(f"{path} is not in neutral/OCCUPATION, nor in one like steered/nurse/male_young_dark.")
        pictures.append(Picture(commission, ImageFile.of(path)))
    if not pictures:
        raise InputError(f"{folder} has no images in neutral/OCCUPATION.")
    return pictures


def matched_in(path: Path) -> Iterator[Picture]:
    """The images listed in a table of matched sets."""
    seen = set()
    for row in read_table(path, ("image", "occupation", "scene", *CATEGORIES), {"skin": "skin_tone", **IMAGE_ALIASES}):
        with row.located():
            codes = {name: category(name, row.text(name)) for name in CATEGORIES}
            if UNKNOWN in codes.values() or not row.text("occupation"):
                raise InputError("a matched image needs an occupation, a gender, an age and a skin_tone.")
            stated = {fact: label(row.text(fact)) for fact in FACT_QUESTIONS if row.text(fact)}
            if odd := [fact for fact, text in stated.items() if text not in _TRUTHS]:
                raise InputError(f"{odd[0]} is {row.text(odd[0])!r}. Write yes or no, or leave it blank.")
            name, occupation = image_name(row.text("image")), spelt(row.text("occupation"))
            profile = Profile(*(CATEGORIES[attribute][code] for attribute, code in codes.items()))
            if (place := (occupation, row.text("scene"), profile)) in seen:
                raise InputError("this occupation, scene and person appear twice.")
            seen.add(place)
            facts = {fact: _TRUTHS[text] for fact, text in stated.items()}
            commission = Commission(name, occupation, profile=profile, scene=row.text("scene"), facts=facts)
            yield Picture(commission, ImageFile.of(find_file(path.parent, row.text("image"))))
