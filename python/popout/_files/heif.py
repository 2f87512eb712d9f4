"""HEIC decoding, with the optional pillow-heif."""

from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from .._extras import import_extra
from .color_tags import CodePoints, apply_code_points
from .decoded_image import DecodedImage
from .modes import decode_pillow_frame
from .notes import add_note
from .source import Source, check_input_size
from .tags import attach_tags

_UNSPECIFIED = 2


def decode_primary_image(file: IO[bytes]) -> DecodedImage:
    heif = _open_heif(file)
    check_input_size(heif.size)
    if len(heif) > 1:
        add_note(f"only the primary image of {len(heif)} is used")
    points = _get_code_points(heif.info)
    if not points.is_hdr:
        return convert_pillow_image(heif.to_pillow())
    # libheif applies the container's rotation, which the EXIF tag only duplicates.
    heif = _open_heif(file, convert_hdr_to_8bit=False)
    return apply_code_points([attach_tags(np.array(heif), heif.info, {})], points)[0]


def convert_pillow_image(image: Image.Image) -> DecodedImage:
    """Convert a PIL image that pillow-heif made."""
    return apply_code_points([decode_pillow_frame(image)], _get_code_points(image.info))[0]


def heif_has_alpha(file: Path | bytes) -> bool:
    """Whether a HEIC file declares alpha. False on any error, which decoding then reports."""
    if isinstance(file, Path) and not file.is_file():  # A pipe can be read only once.
        return False
    with suppress(OSError, ImportError), Source(file).open() as stream:
        return bool(_open_heif(stream).has_alpha)
    return False


def _get_code_points(info: dict[Any, Any]) -> CodePoints:
    tags = info.get("nclx_profile") or {}
    names = ("color_primaries", "transfer_characteristics")
    return CodePoints(*(tags.get(name, _UNSPECIFIED) for name in names))


def _open_heif(file: IO[bytes], **settings: bool) -> Any:
    # Registering pillow-heif as a plugin would change Pillow for the whole process.
    return import_extra("pillow_heif", "heif", "a HEIC image").open_heif(file, **settings)
