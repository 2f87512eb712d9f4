"""Discovery of a data set's images, ground truth and precomputed maps."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .._directories import walk_directory
from .._files.formats import IMAGE_SUFFIXES
from .name_matching import NamePattern, find_unmatched_names, match_names

GROUND_TRUTH_DIRECTORIES = ("masks", "fixations", "densities")
_MAX_LISTED_COUNT = 20


@dataclass(frozen=True)
class Sample:
    """One image, its ground truth, and its map in each directory of maps."""

    name: str
    """The image's path relative to images/."""
    image: Path
    truth: dict[str, Path]
    """By ground-truth directory name."""
    maps: tuple[Path, ...]


@dataclass(frozen=True)
class Dataset:
    truth: str
    """The ground-truth directory in use. With fixations/, an existing densities/ is read too."""
    samples: list[Sample]
    notes: list[str]


class SampleError(ValueError):
    """A file of a data set cannot be scored. The message names it."""


@contextmanager
def annotate_errors(path: Path) -> Iterator[None]:
    """Convert an error in the block to a SampleError whose message contains `path`."""
    try:
        yield
    except (ValueError, TypeError, OSError) as error:
        raise SampleError(str(error) if str(path) in str(error) else f"{path}: {error}") from error


def format_list(items: Sequence[object], separator: str = ", ") -> str:
    """Join the first _MAX_LISTED_COUNT `items`, followed by the number omitted."""
    remainder = (
        [f"and {len(items) - _MAX_LISTED_COUNT} more"] if len(items) > _MAX_LISTED_COUNT else []
    )
    return separator.join([*map(str, items[:_MAX_LISTED_COUNT]), *remainder])


def find_dataset(directory: Path, truth: str | None, map_directories: Sequence[Path]) -> Dataset:
    """Match the files by name, without the extension. Raises ValueError for an unmatched image."""
    if truth not in (None, *GROUND_TRUTH_DIRECTORIES):
        raise ValueError(f"truth must be 'masks', 'fixations' or 'densities', got {truth!r}")
    available = [name for name in GROUND_TRUTH_DIRECTORIES if (directory / name).is_dir()]
    selected = next((name for name in available if truth in (None, name)), None)
    if not (directory / "images").is_dir() or not selected:
        expected = f"{truth}/" if truth else "masks/ or fixations/"
        raise ValueError(f"{directory} is not a data set: it needs images/ beside {expected}")
    notes: list[str] = []
    if not truth and selected == "masks" and len(available) > 1:
        notes.append(f"scored against masks/; set truth to {available[1]} to use {available[1]}/")
    truth_types = (
        [selected, "densities"]
        if selected == "fixations" and "densities" in available
        else [selected]
    )

    images = _index_files(directory / "images")
    if not images:
        raise ValueError(f"no images in {directory / 'images'}")
    truths = {name: _match_files(images, directory / name, notes) for name in truth_types}
    matched_paths = set(truths[selected].values())
    truth_paths = _index_files(directory / selected).values()
    if unmatched := [path for path in truth_paths if path not in matched_paths]:
        notes.append(f"ground truth without an image is not scored: {format_list(unmatched)}")
    maps = [_match_files(images, map_directory, notes) for map_directory in map_directories]
    samples = [
        Sample(
            path.relative_to(directory / "images").as_posix(),
            path,
            {truth_type: files[name] for truth_type, files in truths.items()},
            tuple(files[name] for files in maps),
        )
        for name, path in images.items()
    ]
    return Dataset(selected, samples, notes)


def _match_files(images: dict[str, Path], directory: Path, notes: list[str]) -> dict[str, Path]:
    """Return the file in `directory` for each of `images`. An inexact match appends to `notes`."""
    files = _index_files(directory)
    matches = match_names(images.keys(), files.keys())
    if len(matches) > 1:
        raise ValueError(
            f"{directory} has several files for each image, named "
            f"{format_list(sorted(matches))}: keep one set of them"
        )
    if not matches:
        missing = [name + images[name].suffix for name in find_unmatched_names(images, files)]
        raise ValueError(
            f"{directory} has no file for {format_list(missing)}: each image needs an image or "
            ".npy file of the same name, or with a prefix or suffix that is common to all"
        )
    ((pattern, pairs),) = matches.items()
    if pattern != NamePattern():
        notes.append(f"files in {directory} are matched as {pattern}")
    return {image_name: files[file_name] for image_name, file_name in pairs.items()}


def _index_files(directory: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in map(directory.joinpath, walk_directory(directory)):
        if path.name.startswith(".") or path.suffix.lower() not in (*IMAGE_SUFFIXES, ".npy"):
            continue
        # macOS stores accented names decomposed, and Linux usually composed.
        name = unicodedata.normalize("NFC", str(path.relative_to(directory).with_suffix("")))
        if files.setdefault(name, path) != path:
            raise ValueError(f"{files[name]} and {path} have the same stem: keep one of them")
    return files
