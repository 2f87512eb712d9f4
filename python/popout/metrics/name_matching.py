"""Pairing of image names with the names of their ground truth or maps."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple


class NamePattern(NamedTuple):
    """A file is named prefix + image stem + suffix, in the image's relative directory."""

    prefix: str = ""
    suffix: str = ""
    ignores_case: bool = False

    def __str__(self) -> str:
        return f"{self.prefix}NAME{self.suffix}" + (" in any letter case" * self.ignores_case)


def match_names(
    image_names: Collection[str], file_names: Collection[str]
) -> dict[NamePattern, dict[str, str]]:
    """Return each pattern that pairs every image with a different file, and its pairs.

    Names are relative paths without the extension. Equal names take precedence over names that
    differ in letter case, and those over names with a prefix or a suffix.
    """
    for patterns in _list_patterns(image_names, file_names):
        pairings = {
            pattern: _apply_pattern(pattern, image_names, file_names) for pattern in patterns
        }
        if complete := {
            pattern: pairs for pattern, pairs in pairings.items() if len(pairs) == len(image_names)
        }:
            return complete
    return {}


def find_unmatched_names(image_names: Collection[str], file_names: Collection[str]) -> list[str]:
    """Return the `image_names` that have no file under the pattern that pairs the most."""
    patterns = chain.from_iterable(_list_patterns(image_names, file_names))
    pairs = max((_apply_pattern(pattern, image_names, file_names) for pattern in patterns), key=len)
    return [name for name in image_names if name not in pairs]


def _list_patterns(
    image_names: Collection[str], file_names: Collection[str]
) -> Iterator[list[NamePattern]]:
    """Yield groups of candidate patterns, in order of precedence."""
    yield [NamePattern()]
    yield [NamePattern(ignores_case=True)]
    # The longest name is contained in the fewest other names, so it gives the fewest candidates.
    affixes = set(_find_affixes(max(image_names, key=len), file_names))
    yield [NamePattern(*affix) for affix in sorted(affixes)]
    lowercase_affixes = {(prefix.lower(), suffix.lower()) for prefix, suffix in affixes}
    yield [NamePattern(*affix, ignores_case=True) for affix in sorted(lowercase_affixes)]


def _find_affixes(image_name: str, file_names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield (prefix, suffix) for each of `file_names` whose stem contains that of `image_name`."""
    directory, stem = os.path.split(image_name.lower())
    for file_directory, file_stem in map(os.path.split, file_names):
        start = file_stem.lower().find(stem) if file_directory.lower() == directory else -1
        while start >= 0:
            prefix, suffix = file_stem[:start], file_stem[start + len(stem) :]
            # An adjacent digit would pair image 1 with the mask of image 10 or 21.
            if not prefix[-1:].isdigit() and not suffix[:1].isdigit():
                yield prefix, suffix
            start = file_stem.lower().find(stem, start + 1)


def _apply_pattern(
    pattern: NamePattern, image_names: Collection[str], file_names: Collection[str]
) -> dict[str, str]:
    """Return {image name: file name} for the images that `pattern` pairs one to one."""
    make_key = str.lower if pattern.ignores_case else str
    key_counts = Counter(map(make_key, file_names))
    file_by_key = {make_key(name): name for name in file_names}
    pairs = {}
    for name in image_names:
        directory, stem = os.path.split(name)
        key = make_key(os.path.join(directory, pattern.prefix + stem + pattern.suffix))  # noqa: PTH118
        if key_counts.pop(key, 0) == 1:
            pairs[name] = file_by_key[key]
    return pairs
