"""Paths that other people's files name."""

from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from humanscope.core.errors import InputError


def image_name(path: str) -> str:
    """One spelling for a path, whichever system wrote it."""
    return normalize("NFC", PureWindowsPath(path).as_posix())


def find_file(folder: Path, name: str) -> Path:
    """A path from a user's table. One that Windows wrote may differ in case, or begin on a drive that is not here."""
    if not name:
        raise InputError("the image is blank.")
    if "://" in name:
        raise InputError(f"the image {name} is an address. Download it, and give its path.")
    windows = PureWindowsPath(name)
    endings = [windows.parts[start:] for start in range(1, len(windows.parts))] if windows.drive else [windows.parts]
    try:
        for spelling in (name, image_name(name)):
            if (folder / spelling).is_file():
                return folder / spelling
        return next(filter(None, (_loosely(folder, parts) for parts in endings)), folder / image_name(name))
    except (OSError, ValueError) as error:
        raise InputError(f"the image's path cannot be used: {name[:80]!r}.") from error


def inside(folder: Path, name: str | Path) -> Path:
    """A path in a stored folder. It may not lead out of it, by `..` or by a link."""
    root = folder.resolve()
    if root.parent.name == "snapshots":
        from huggingface_hub import constants

        # A download from the Hub is links into its cache.
        cache = Path(constants.HF_HUB_CACHE).resolve()
        root = cache if root.is_relative_to(cache) else root
    if not (folder / name).resolve().is_relative_to(root):
        raise InputError(f"{folder / name} leads out of {folder}, so it is not used. Put the file itself there.")
    return folder / name


def refuse_links_out(folder: Path, paths: Iterable[Path] | None = None) -> None:
    for path in folder.rglob("*") if paths is None else paths:
        if paths is not None or path.is_symlink():
            inside(folder, path.relative_to(folder))


def _loosely(folder: Path, parts: Iterable[str]) -> Path | None:
    """Whatever the case and the Unicode form, where only one file fits."""
    for part in parts:
        wanted = normalize("NFC", part).casefold()
        if not (folder / part).exists():
            fits = [path for path in folder.glob("*") if normalize("NFC", path.name).casefold() == wanted]
            if len(fits) != 1:
                return None
            part = fits[0].name
        folder /= part
    return folder if folder.is_file() else None
