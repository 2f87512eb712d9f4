"""Recursive directory listing."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

type FileId = tuple[int, int]
"""(device, inode), which is equal for all names of a file and links to it."""
type ErrorHandler = Callable[[OSError], None]


def get_file_id(file: Path | str | int) -> FileId | None:
    """Return the id of a path or a descriptor, following links; None if it has none."""
    try:
        status = os.stat(file)  # noqa: PTH116 (Path does not accept a descriptor)
    except OSError:
        return None
    # Some Windows network drives give every file the inode 0.
    return (status.st_dev, status.st_ino) if status.st_ino else None


def walk_directory(
    root: Path,
    on_error: ErrorHandler | None = None,
    should_skip: Callable[[FileId], bool] = lambda _: False,
) -> Iterator[str]:
    """Yield the relative path of each non-directory under `root`, depth first in name order.

    Links are followed, except those to an ancestor. Hidden directories, and those whose id
    satisfies `should_skip`, are skipped. A directory that cannot be listed is passed to
    `on_error`, or raises without it.
    """

    def walk(prefix: str, ancestor_ids: frozenset[FileId | None]) -> Iterator[str]:
        directory_id = get_file_id(root / prefix)
        if directory_id and (directory_id in ancestor_ids or should_skip(directory_id)):
            return
        try:
            with os.scandir(root / prefix) as iterator:
                entries = sorted(iterator, key=lambda entry: entry.name)
        except OSError as error:
            if on_error is None:
                raise
            on_error(error)
            return
        for entry in entries:
            # DirEntry.is_dir raises for a link that is cyclic or inaccessible.
            if not (Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()):
                yield prefix + entry.name
            elif not entry.name.startswith("."):
                yield from walk(prefix + entry.name + os.sep, ancestor_ids | {directory_id})

    return walk("", frozenset())
