"""Storage of EXIF, XMP and IPTC in each output format."""

import io
import struct
from collections.abc import Mapping
from typing import Any

from PIL import Image, PngImagePlugin

from .metadata import IPTC_RESOURCE_ID, Metadata, extract_metadata
from .notes import add_note
from .tags import Tag, make_resolution_tags

# The maximum size in bytes of each block that a format can store. In JPEG it is one segment.
_UNLIMITED = 2**31
_CAPACITIES = {
    "JPEG": {"exif": 65_533, "xmp": 65_504, "iptc": 65_506},
    "TIFF": dict.fromkeys(("exif", "xmp", "iptc"), _UNLIMITED),
    **{name: dict.fromkeys(("exif", "xmp"), _UNLIMITED) for name in ("PNG", "WEBP", "AVIF")},
}
_EXIF_PREFIX = b"Exif\0\0"
# The signature and the IHDR chunk.
_PNG_HEADER_LENGTH = 33


def select_metadata(source_info: Mapping[Any, Any], image_format: str) -> Metadata:
    """The blocks of `source_info` that `image_format` can store. Each other one gets a note."""
    blocks = extract_metadata(source_info)._asdict()
    for name, block in list(blocks.items()):
        size = len(_make_exif(block).tobytes() if name == "exif" and block else block)
        capacity = _CAPACITIES.get(image_format, {}).get(name, 0)
        if size > capacity:
            limit = f"more than {capacity:,} bytes of it" if capacity else "it"
            add_note(f"{name.upper()} is omitted: {image_format} cannot store {limit}")
            del blocks[name]
    return Metadata(**blocks)


def get_metadata_settings(
    metadata: Metadata, image_format: str, dpi: tuple[float, float] | None
) -> dict[str, Any]:
    """The arguments of `Image.save` that store `metadata` in a JPEG, WebP or AVIF."""
    if image_format not in ("JPEG", "WEBP", "AVIF"):
        return {}
    # WebP and AVIF have no other field for the resolution.
    tags = {**metadata.exif, **(make_resolution_tags(dpi) if dpi else {})}
    settings: dict[str, Any] = {"exif": _make_exif(tags) if tags else b"", "xmp": metadata.xmp}
    if metadata.iptc:  # An APP13 segment, with one unnamed Photoshop resource of even length.
        resource = struct.pack(">4sH2xI", b"8BIM", IPTC_RESOURCE_ID, len(metadata.iptc))
        segment = b"Photoshop 3.0\0" + resource + metadata.iptc + bytes(len(metadata.iptc) % 2)
        settings["extra"] = struct.pack(">HH", 0xFFED, 2 + len(segment)) + segment
    return settings


def insert_metadata(data: bytes, metadata: Metadata, image_format: str) -> bytes:
    """Add `metadata` to an encoded PNG or TIFF, whose high-bit-depth encoders accept none."""
    if image_format == "PNG" and metadata.xmp:
        data = insert_png_chunk(data, b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + metadata.xmp)
    if image_format == "PNG" and metadata.exif:
        exif = _make_exif(metadata.exif).tobytes()
        data = insert_png_chunk(data, b"eXIf", exif.removeprefix(_EXIF_PREFIX))
    if image_format == "TIFF" and any(metadata):
        ifd = Image.Exif()
        ifd.load(data)
        blocks = {Tag.XMLPacket: metadata.xmp, Tag.IPTCNAA: metadata.iptc}
        ifd.update(metadata.exif)
        ifd.update({tag: block for tag, block in blocks.items() if block})
        # Pillow adds the length of the new header and IFD to the strip offsets.
        data = ifd.tobytes().removeprefix(_EXIF_PREFIX) + data
    return data


def insert_png_chunk(data: bytes, chunk_type: bytes, chunk_data: bytes) -> bytes:
    chunk = io.BytesIO()
    PngImagePlugin.putchunk(chunk, chunk_type, chunk_data)
    return data[:_PNG_HEADER_LENGTH] + chunk.getvalue() + data[_PNG_HEADER_LENGTH:]


def _make_exif(tags: Mapping[int, Any]) -> Image.Exif:
    exif = Image.Exif()
    exif.update(tags)
    return exif
