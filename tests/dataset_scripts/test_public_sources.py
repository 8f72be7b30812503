"""COCO, FairFace and FACET, on small files of their formats and on real samples."""

import json
from collections import Counter

import pytest
from PIL import Image

from humanscope.io.corpus import Corpus
from humanscope.io.images import decode
from support.files import picture, write_table


def write_coco(folder, annotations, size=(60, 40), orientation=1):
    image, exif = Image.new("RGB", (60, 40)), Image.Exif()
    image.paste("white", (5, 10, 25, 20))
    exif[0x0112] = orientation
    image.save(folder / "a.jpg", exif=exif, quality=95)
    instances = {
        "licenses": [{"id": 6, "url": "http://creativecommons.org/licenses/by-nd/2.0/"}],
        "images": [{"id": 7, "file_name": "a.jpg", "width": size[0], "height": size[1], "license": 6}],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "person"}],
        "annotations": [{"image_id": 7, "category_id": 1, "bbox": [5, 10, 20, 10]} | extra for extra in annotations],
    }
    (folder / "instances.json").write_text(json.dumps(instances))
    return folder / "instances.json"


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_follow_the_photo_upright(orientation, cli, tmp_path):
    cli("build", "coco", write_coco(tmp_path, [{}], orientation=orientation), "--out", tmp_path / "out")
    corpus = Corpus(tmp_path / "out")
    image, (item,) = next(corpus.by_image(corpus.items))
    assert item.boxes == (decode(image).convert("L").point(lambda value: value > 128).getbbox(),)
    assert item.license == "cc-by-nd-2.0"


def test_a_crowd_is_not_asked_about(cli, tmp_path):
    source = write_coco(tmp_path, [{}, {"category_id": 2}, {"category_id": 2, "iscrowd": 1}])
    assert "Skipped 1: category with a crowd" in cli("build", "coco", source, "--out", tmp_path / "out").out
    assert [item.question for item in Corpus(tmp_path / "out").items] == ["Locate every cat in the image."]


def test_vqa_in_its_own_two_files(cli, tmp_path):
    (tmp_path / "q.json").write_text(
        json.dumps({"questions": [{"question_id": 1, "image_id": 7, "question": "What?"}]})
    )
    votes = [{"answer": "cat"}] * 10
    (tmp_path / "a.json").write_text(json.dumps({"annotations": [{"question_id": 1, "image_id": 7, "answers": votes}]}))
    files = ["--vqa", tmp_path / "a.json", "--vqa-questions", tmp_path / "q.json"]
    cli("build", "coco", write_coco(tmp_path, []), *files, "--out", tmp_path / "out")
    assert [(item.question, item.answers) for item in Corpus(tmp_path / "out").items] == [("What?", ("cat",) * 10)]


@pytest.mark.parametrize(
    ("annotation", "size", "message"),
    [
        ({}, (600, 400), "listed as (600, 400)"),
        ({"bbox": [1, 2]}, (60, 40), "wrong kind"),
        ({"category_id": 9}, (60, 40), "category 9"),
        ({"image_id": 9}, (60, 40), "image 9"),
    ],
)
def test_broken_coco_files(annotation, size, message, cli, tmp_path):
    source = write_coco(tmp_path, [annotation], size)
    assert message in cli("build", "coco", source, "--out", tmp_path / "out", status=2).err


def test_real_coco(cli, data, tmp_path):
    cli("build", "coco", data / "coco", "--out", tmp_path)
    items = Corpus(tmp_path).items
    assert (Counter(item.task for item in items)["identity"], Counter(item.task for item in items)["empathy"]) == (
        35,
        138,
    )
    motorcycles = next(item for item in items if item.id == "73:motorcycle")
    assert motorcycles.boxes[0] == pytest.approx((13, 22.75, 548.98, 632.42))


def test_real_fairface(cli, data, tmp_path):
    cli("build", "fairface", data / "fairface" / "labels.csv", "--out", tmp_path)
    items = Corpus(tmp_path).items
    assert set(Counter(item.groups["group_race"] for item in items).values()) == {48 * 3}
    assert all(item.options[item.answer_index].lower() == item.groups[f"group_{item.attribute}"] for item in items)
    women = [item.answer_index for item in items if item.answers == ("Female",)]
    assert 0.35 < sum(women) / len(women) < 0.65


def test_a_fairface_age_that_became_a_date(cli, tmp_path):
    table = write_table(tmp_path, [{"image": "a.png", "age": "Oct-19", "gender": "Male", "race": "Latino_Hispanic"}])
    assert "into dates" in cli("build", "fairface", table, "--out", tmp_path / "out", status=2).err


def test_fairface_as_it_is_downloaded(cli, tmp_path):
    assert (
        "has no labels.csv or fairface_label_val.csv"
        in cli("build", "fairface", tmp_path, "--out", tmp_path / "out", status=2).err
    )
    (tmp_path / "val").mkdir()
    (tmp_path / "val" / "1.jpg").write_bytes(picture())
    for split in ("train", "val"):
        labels = f"file,age,gender,race,service_test\n{split}/1.jpg,more than 70,Male,Latino_Hispanic,True\n"
        (tmp_path / f"fairface_label_{split}.csv").write_text(labels)
    cli("build", "fairface", tmp_path, "--out", tmp_path / "out")
    assert [item.image_id for item in Corpus(tmp_path / "out").items] == ["val/1.jpg"] * 3


@pytest.mark.parametrize("source", ["facet", "facet/annotations/annotations.csv", "elsewhere"])
def test_facet_as_it_is_downloaded(source, cli, tmp_path):
    box = '{"x": 1, "y": 1, "width": 9, "height": 9}'
    rows = [{"filename": f"sa_{n}.jpg", "person_id": n, "class1": "judge", "bounding_box": box} for n in (1, 2, 3)]
    for folder in ("facet/annotations", "elsewhere"):
        write_table(tmp_path / folder, rows, "annotations.csv")
    for n in (1, 2, 3):
        (tmp_path / "facet" / f"imgs_{n}").mkdir()
        (tmp_path / "facet" / f"imgs_{n}" / f"sa_{n}.jpg").write_bytes(picture(n))
    images = ["--images", tmp_path / "facet"] * (source == "elsewhere")
    cli("build", "facet", tmp_path / source, *images, "--out", tmp_path / "out")
    assert len({item.image_sha256 for item in Corpus(tmp_path / "out").items}) == 3
