"""Write a file completely or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces `path` only if the block succeeds."""
    target = Path(path).expanduser()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target}: the folder {target.parent} does not exist. Create it first.")
    # A folder keeps the file's own name, which writers read the format from, and its usual permissions.
    with TemporaryDirectory(dir=target.parent, prefix=".vcgh-") as folder:
        temporary = Path(folder, target.name)
        yield temporary
        temporary.replace(target)
