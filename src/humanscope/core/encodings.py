"""Opens a user's text file in the encoding that it was saved in."""

import codecs
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from humanscope.core.errors import InputError

_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1256", "gb18030", "cp949", "cp932", "mac_roman"]
_WESTERN = set("àáâãäåæçèéêëìíîïñòóôõöøùúûüÿœßÀÁÂÃÄÅÆÇÈÉÊËÍÎÑÓÔÕÖØÚÜŒ¿¡«»‘’“”–—…€£°ºª·×©®½\xa0")
_CHUNK = 1 << 20


def open_text(path: Path) -> TextIO:
    require_file(path)
    return path.open(encoding=_encoding(path), newline="")


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")


def _encoding(path: Path) -> str:
    with path.open("rb") as stream:
        head = stream.read(_CHUNK)
    candidates = [name for mark, name in _MARKS if head.startswith(mark)][:1]
    if not candidates and head[:200].count(0) > len(head[:200]) / 10:
        candidates = ["utf-16-le" if head[1:200:2].count(0) > head[0:200:2].count(0) else "utf-16-be"]
    for name in candidates or ["utf-8-sig"]:
        if _decodes(path, name):
            return name
    if not candidates and (guess := _code_page(path)) and _decodes(path, guess):
        return guess
    raise InputError(f"{path} is not text in an encoding that we can tell. Save it as UTF-8.")


def _code_page(path: Path) -> str | None:
    with path.open("rb") as stream:
        sample = b"".join(line for _, line in zip(range(2000), (x for x in stream if not x.isascii()), strict=False))
    if any(not line.isascii() and _is_utf8(line) for line in sample.splitlines()):
        return None  # UTF-8 with damaged or pasted-in lines: any one code page would garble the rest.
    # Statistical detection is unreliable on a few accents, which is the commonest case.
    text = sample.decode("cp1252", "replace")
    odd = [character for character in text if not character.isascii()]
    if set(odd) <= _WESTERN and not any(
        all(not character.isascii() for character in text[start : start + 4]) for start in range(len(text) - 3)
    ):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else None


def _is_utf8(data: bytes) -> bool:
    return "\ufffd" not in data.decode("utf-8", "replace")


def _decodes(path: Path, encoding: str) -> bool:
    try:
        with path.open(encoding=encoding) as stream:
            while stream.read(_CHUNK):
                pass
    except UnicodeError:
        return False
    return True
