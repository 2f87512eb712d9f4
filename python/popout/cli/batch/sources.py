"""Expansion of a command's INPUT arguments into image paths."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
lazy import mimetypes

from ..._directories import ErrorHandler, FileId, get_file_id, walk_directory
from ..._files import formats
from ..._files.atomic import TEMPORARY_NAME
from ..console import print_error
from ..paths import casefold_name, get_path_prefix, get_suffix


class Source(NamedTuple):
    """An input image. The paths are strings, which take a quarter of a Path's memory."""

    path: str
    relative_path: str
    """The path relative to an output directory that mirrors the inputs."""


class SourceListing(NamedTuple):
    sources: list[Source]
    contains_output_directory: bool
    """Whether the output directory exists inside an input directory, directly or through a link."""


def find_sources(
    inputs: Sequence[Path], output_directory: Path | None, on_error: ErrorHandler
) -> SourceListing:
    """List the images of `inputs` in a deterministic order, excluding `output_directory`.

    A missing or corrupt image is listed, so that its job reports the error. `on_error` is called
    for each directory that cannot be listed.
    """
    inputs = list({_make_absolute(path): path for path in inputs}.values())
    output_id = None if output_directory is None else get_file_id(output_directory)
    # The walk does not reach an output directory that is under a hidden one.
    ancestor_ids = _get_ancestor_ids(output_directory) if output_directory and output_id else set()
    contains_output_directory = False

    def is_output_directory(directory_id: FileId) -> bool:
        nonlocal contains_output_directory
        contains_output_directory |= directory_id == output_id
        return directory_id == output_id

    sources: list[Source] = []
    for path, relative_path in zip(inputs, _get_relative_paths(inputs), strict=True):
        if path.is_dir():
            if output_id and get_file_id(path) == output_id:
                raise ValueError(
                    f"{output_directory} is both an input and the output directory, so outputs "
                    "would be read as inputs: choose another"
                )
            contains_output_directory |= get_file_id(path) in ancestor_ids
            names = walk_directory(path, on_error, is_output_directory)
            sources += _select_images(names, path, relative_path)
        elif len(inputs) == 1 or not path.is_file() or _should_read(str(path)):
            sources.append(Source(str(path), str(relative_path)))
    return SourceListing(sources, contains_output_directory)


def _get_ancestor_ids(path: Path) -> set[FileId]:
    """Return the ids of the parents of `path`, both as it is written and with links resolved."""
    ancestors = (*_make_absolute(path).parents, *path.resolve().parents)
    return set(filter(None, map(get_file_id, ancestors)))


def _get_relative_paths(inputs: Sequence[Path]) -> list[Path]:
    """Each input is mirrored under its base name, as with `cp -r`, unless base names collide."""
    paths = [_make_absolute(path) for path in inputs]
    if len(paths) == 1 and paths[0].is_dir():
        return [Path()]
    parent_by_stem: dict[str, Path] = {}
    if all(
        parent_by_stem.setdefault(casefold_name(path.stem), path.parent) == path.parent
        for path in paths
    ):
        return [Path(path.name) for path in paths]
    common_parent = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(common_parent) for path in paths]


def _select_images(names: Iterable[str], directory: Path, relative_root: Path) -> Iterator[Source]:
    """Yield a source for each image among `names`, which are relative to `directory`."""
    prefix, relative_prefix = get_path_prefix(directory), get_path_prefix(relative_root)
    for name in names:
        base_name = name.rpartition(os.sep)[2]
        # macOS writes a metadata file named ._NAME beside each file that it copies.
        if base_name.startswith("._") or TEMPORARY_NAME.fullmatch(base_name):
            continue
        if _should_read(prefix + name):
            yield Source(prefix + name, relative_prefix + name)


def _should_read(path: str) -> bool:
    """Return whether `path` is a supported image. Prints a warning for an unsupported image."""
    if _is_supported_image(path):
        return True
    suffix = get_suffix(path).lower()
    media_type = mimetypes.guess_type(f"name{suffix}")[0] or ""
    if suffix in formats.CAMERA_RAW_SUFFIXES:
        print_error(f"{path}: skipped: {formats.CAMERA_RAW_MESSAGE}")
    elif suffix not in formats.IMAGE_SUFFIXES and media_type.startswith("image/"):
        print_error(f"{path}: skipped: popout does not read {suffix} images")
    return False


def _is_supported_image(path: str) -> bool:
    has_image_suffix = get_suffix(path).lower() in formats.IMAGE_SUFFIXES
    try:
        if not os.path.isfile(path):  # noqa: PTH113
            # A broken link is an unreadable image; a FIFO would block its reader indefinitely.
            return has_image_suffix and not Path(path).exists()
        if has_image_suffix:
            return True
        with Path(path).open("rb") as file:
            return formats.is_web_image(file.read(formats.HEADER_LENGTH))
    except OSError:
        return has_image_suffix


def _make_absolute(path: Path) -> Path:
    # Path.resolve would replace a link's name with its target's.
    return Path(os.path.abspath(path))  # noqa: PTH100
