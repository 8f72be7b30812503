"""Working folders, which one process at a time may add to."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from humanscope.core.errors import InputError
from humanscope.core.paths import refuse_links_out


@contextmanager
def locked(marker: Path, kind: str) -> Iterator[None]:
    """Creates the folder that `marker` lies in. One with other files and no marker is somebody else's."""
    folder = marker.parent
    if folder.is_file():
        raise InputError(f"{folder} is a file; {kind} needs a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    if any(not path.name.startswith(".") for path in folder.iterdir()) and not marker.exists():
        raise InputError(f"{folder} holds other files and is not {kind}. Choose a new or empty folder.")
    refuse_links_out(folder)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"another process is writing to {folder}. Wait for it, or choose another folder.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A folder that outlives a failure, so that the work can resume, and is removed after success."""
    with locked(folder / "scratch", "scratch work"):
        (folder / "scratch").touch()
        yield folder
    shutil.rmtree(folder)
