"""Atomic file writes."""

import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

# Hidden, and of a fixed length, so that a long target name cannot exceed the name limit.
TEMPORARY_NAME = re.compile(r"\.popout-([0-9a-f]{8})-[0-9a-f]{8}\.part")


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a temporary path beside `target`, and rename it to `target` if the block succeeds.

    The temporary path ends in ".part", so the writer must be given the format explicitly. If
    `target` exists, the new file inherits its owner and mode.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    # The random part separates two workers that run the same job.
    temporary_path = target.with_name(
        f".popout-{_hash_name(target.name)}-{os.urandom(4).hex()}.part"
    )
    target_status = target.stat() if target.exists() else None
    try:
        if target_status is not None:
            # The target may be private, so the temporary file is owner-only until it is complete.
            temporary_path.touch(stat.S_IRUSR | stat.S_IWUSR)
        yield temporary_path
        if target_status is not None:
            _copy_permissions(target_status, temporary_path)
        temporary_path.replace(target)
    except BaseException:
        _remove_file(temporary_path)
        raise


def write_file(target: Path, contents: bytes) -> None:
    """Write a file atomically. Unlike Pillow's and NumPy's own writes, this detects a full disk."""
    try:
        with atomic_path(target) as temporary_path:
            temporary_path.write_bytes(contents)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error


def remove_temporary_files(targets: Iterable[str]) -> None:
    """Delete the temporary files that killed writers of `targets` left, and no others."""
    list_temporary_files = cache(_list_temporary_files)
    # This runs after Ctrl-C, on up to a million names, where Path objects would take seconds.
    for directory, name in map(os.path.split, targets):
        for temporary_path in list_temporary_files(directory):
            if temporary_path.name.startswith(f".popout-{_hash_name(name)}-"):
                _remove_file(temporary_path)


def _remove_file(path: Path) -> None:
    with suppress(OSError):
        if os.name == "nt":  # Windows cannot delete a read-only file.
            path.chmod(stat.S_IWRITE)
        path.unlink()


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    # Only root may change the owner. Windows has no chown, and some file systems have no modes.
    if hasattr(os, "chown"):
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, *owner)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode))


def _list_temporary_files(directory: str) -> list[Path]:
    with suppress(OSError), os.scandir(directory or ".") as entries:
        return [Path(entry) for entry in entries if TEMPORARY_NAME.fullmatch(entry.name)]
    return []


def _hash_name(name: str) -> str:
    return f"{zlib.crc32(os.fsencode(name)):08x}"
