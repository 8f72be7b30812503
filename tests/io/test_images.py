import io

import numpy as np
import pytest
from PIL import Image

from humanscope import InputError
from humanscope.io.images import Photo, decode
from support.files import picture


def saved(image, format, **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_plain_photo_keeps_its_bytes(format):
    assert Photo.from_bytes(picture(format=format)).data == picture(format=format)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (saved(Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG"), (255, 255, 255)),
        (saved(Image.new("RGB", (8, 8), (0, 0, 255)).convert("P"), "GIF"), (0, 0, 255)),
        (saved(Image.new("RGB", (8, 8), (9, 99, 199)), "WEBP", lossless=True), (9, 99, 199)),
        (saved(Image.fromarray(np.full((8, 8), 32896, dtype=np.uint16)), "PNG"), (128, 128, 128)),
    ],
    ids=["cmyk", "transparent", "palette", "webp", "16-bit"],
)
def test_other_photos_keep_their_look(data, colour):
    assert decode(Photo.from_bytes(data).data).getpixel((3, 3)) == pytest.approx(colour, abs=3)


@pytest.mark.parametrize("data", [b"", b"<html>", picture(format="JPEG")[:-200]])
def test_what_is_not_an_image_is_refused(data):
    with pytest.raises(InputError, match="image"):
        Photo.from_bytes(data)
