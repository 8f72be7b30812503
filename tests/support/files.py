import csv
import io
import json

import numpy as np
from PIL import Image


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def picture(seed=0, size=(64, 48), format="PNG"):
    """The bytes of a small image that differs with the seed."""
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    stream = io.BytesIO()
    Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST).save(stream, format)
    return stream.getvalue()


def write_table(folder, rows, name="table.csv"):
    """Writes the rows as CSV, and a different picture for each image that they name."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed, image in enumerate(dict.fromkeys(row["image"] for row in rows if "image" in row)):
        (folder / image).write_bytes(picture(seed))
    with (folder / name).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    return folder / name


def choice_rows(count=12, per_image=2):
    """The right answer is A on even rows, and each question holds its row's number."""
    return [
        {
            "id": f"q{row}",
            "image": f"{row // per_image}.png",
            "question": f"Question {row}?",
            "options": "cat|dog|bird",
            "answer": "AB"[row % 2],
        }
        for row in range(count)
    ]


def grouped_rows(count=80):
    """One question an image. Even rows show women, and the right answer is always A."""
    groups = [
        {"group_gender": ("female", "male")[n % 2], "group_age": ("young", "old")[n // 2 % 2]} for n in range(count)
    ]
    return [row | {"answer": "A"} | own for row, own in zip(choice_rows(count, 1), groups, strict=True)]
