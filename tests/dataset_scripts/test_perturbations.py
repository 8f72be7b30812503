import io

import numpy as np
import pytest
from PIL import Image
from skimage import data

from humanscope.dataset_scripts.perturbations import PERTURBATIONS, SEVERITIES, perturb
from humanscope.io.corpus import Corpus
from humanscope.io.images import Photo, decode
from support.files import choice_rows

PHOTO = Photo.from_pixels(Image.fromarray(data.chelsea()))
GREY = Photo.from_pixels(Image.new("RGB", (400, 300), (128, 128, 128)))


def change(photo, name, severity, seed=0):
    return np.asarray(decode(perturb(photo, name, severity, seed=seed).data), dtype=float) - np.asarray(
        decode(photo.data)
    )


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_each_severity_changes_more_than_the_last(name):
    errors = [np.square(change(PHOTO, name, severity)).mean() for severity in SEVERITIES]
    assert errors == sorted(set(errors))


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_seeded_and_of_any_size(name):
    assert perturb(PHOTO, name, 3) == perturb(PHOTO, name, 3)
    assert (perturb(PHOTO, name, 3, seed=1) == perturb(PHOTO, name, 3)) == (name == "compression")
    tiny = perturb(Photo.from_pixels(Image.new("L", (1, 2))), name, 5)
    assert (tiny.width, tiny.height) == (1, 2)


def test_severity_3_has_the_published_parameters():
    noise = change(GREY, "noise", 3)
    assert noise.std() == pytest.approx(25.5, abs=0.3)
    assert (noise[..., 0] == noise[..., 2]).all()
    assert (change(GREY, "blackout", 3) != 0).mean() == pytest.approx(0.2, abs=0.04)
    assert not change(GREY, "motion_blur", 3).any()
    tables = [
        Image.open(io.BytesIO(photo.data)).quantization
        for photo in (perturb(PHOTO, "compression", 3), Photo.from_pixels(decode(PHOTO.data), jpeg_quality=12))
    ]
    assert tables[0] == tables[1]


def test_copies_are_paired_with_a_clean_item(build):
    corpus = Corpus(build(choice_rows(2), "--perturb", "blur,noise", "--severity", "1,5"))
    pair = [item for item in corpus.items if item.pair_id == "q0"]
    conditions = {("clean", None), ("blur", 1), ("blur", 5), ("noise", 1), ("noise", 5)}
    assert {(item.perturbation, item.severity) for item in pair} == conditions
    assert {(item.task, item.image_id, item.answer_index) for item in pair} == {("resilience", "0.png", 0)}
    assert next(item for item in pair if item.perturbation == "clean").image_sha256 == corpus.items[0].image_sha256


def test_any_corpus_can_be_perturbed_in_place_and_again(cli, corpus):
    for _ in range(2):
        cli("build", "corpus", corpus, "--perturb", "--out", corpus)
        assert len(Corpus(corpus).items) == 12 + 12 * 6


@pytest.mark.parametrize(
    ("options", "message"), [(["--perturb", "blurr"], "'blur'"), (["--perturb", "--severity", "6"], "severity")]
)
def test_unknown_names_are_refused(options, message, cli, tmp_path):
    assert message in cli("build", "demo", "--out", tmp_path / "out", *options, status=2).err
