"""Write files so that a crash leaves either the old content or the new, never a part."""

import errno
import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
"""Seconds before each new attempt at a file that another process has open."""


class DamagedFileError(ValueError):
    """No version of emcomm-envs could read the file."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return "{} is damaged or was not written by emcomm ({}).".format(*self.args)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces ``path`` once the block has ended without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Short, as names and Windows' paths have a limit that the file itself may come close to.
    draft = path.with_name(f".{path.name[:16]}.{uuid.uuid4().hex[:12]}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _once_closed(lambda: draft.replace(path))
    finally:
        remove(draft)


def check_writable(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise FileExistsError(f"{out} exists. Pass --overwrite to replace it.")


def is_out_of_room(error: BaseException) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    _once_closed(lambda: path.unlink(missing_ok=True))


def remove_drafts(path: Path) -> None:
    """Delete what killed writers of ``path`` left behind. No writer may be at work."""
    for draft in path.parent.glob(f".{path.name[:16]}*.part"):
        remove(draft)


def _once_closed(change: Callable[[], object]) -> None:
    """Windows neither replaces nor deletes a file while a reader or a virus scanner has it open."""
    for pause in PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()
