"""EXIF, XMP and IPTC for an output that keeps them, less what described the source's pixels.

Thumbnails, previews and depth maps are removed, because they show what a cut-out or a crop removed.
"""

import re
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
lazy from xml.dom import minidom
lazy from xml.parsers.expat import ExpatError

from PIL import ExifTags, Image

from .notes import add_note
from .tags import PARSE_ERRORS, Tag

IPTC_RESOURCE_ID = 0x0404

# An allowlist, because in a TIFF the first IFD also has the pixel layout, previews and layers.
DESCRIPTIVE_TAGS = (
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.PageName, Tag.Software),
    *(Tag.DateTime, Tag.Artist, Tag.HostComputer, Tag.Rating, Tag.RatingPercent, Tag.Copyright),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
)
# Maker notes embed previews, and private tags may. The others are in the source's coordinates.
_CAPTURE_TAGS = ExifTags.TAGS.keys() - {
    *(Tag.MakerNote, ExifTags.IFD.Interop, Tag.ExifImageWidth, Tag.ExifImageHeight),
    *(Tag.SubjectLocation, 0x9214),  # SubjectArea
}

# Embedded images, depth and gain maps, motion photos, panorama geometry and face regions.
_REMOVED_NAMESPACE = re.compile(
    r"ns\.google\.com/photos|ns\.adobe\.com/(xap/1\.0/g/img|xmp/note|hdr-gain-map)"
    r"|metadataworkinggroup\.com/schemas/regions|ns\.microsoft\.com/photo/1\.2"
)
_REMOVED_PROPERTIES = frozenset(
    {"Thumbnails", "PageInfo", "ImageRegion", "NativeDigest"}
    | {"ImageWidth", "ImageLength", "PixelXDimension", "PixelYDimension"}
)
_TIFF_NAMESPACE = "http://ns.adobe.com/tiff/1.0/"
_BASE64_JPEG_OR_PNG = ("/9j/", "iVBORw0KGgo")

# In record 2: the image orientation, and the preview's format, version and data.
_REMOVED_IPTC_DATASETS = (131, 200, 201, 202)


class Metadata(NamedTuple):
    """Each field is empty if the source has none."""

    exif: Mapping[int, Any] = {}
    xmp: bytes = b""
    iptc: bytes = b""


def extract_metadata(info: Mapping[Any, Any]) -> Metadata:
    """Parse and filter a `DecodedImage.source_info`. A corrupt block is omitted, with a note."""
    if info.get("has_unreadable_metadata"):
        add_note("any EXIF and XMP are omitted: the JPEG XL decoder does not return them")
    exif = info.get("exif") or _decode_raw_profile(info, "exif")
    xmp = info.get("xmp") or info.get("XML:com.adobe.xmp") or _decode_raw_profile(info, "xmp")
    iptc = info.get("iptc") or info.get("photoshop", {}).get(IPTC_RESOURCE_ID)
    return Metadata(
        _filter_block("EXIF", _filter_exif, exif) or {},
        _filter_block("XMP", _filter_xmp, xmp) or b"",
        _filter_block("IPTC", _filter_iptc, iptc or _decode_raw_profile(info, "iptc")) or b"",
    )


def _filter_block[T](name: str, filter_block: Callable[[Any], T], block: Any) -> T | None:
    try:
        if block:
            return filter_block(block.encode() if isinstance(block, str) else block)
    except (*PARSE_ERRORS, ExpatError, RecursionError):
        add_note(f"{name} is omitted: the source's block cannot be parsed")
    return None


def _decode_raw_profile(info: Mapping[Any, Any], name: str) -> bytes:
    """ImageMagick and GIMP store a block in PNG text: three header lines, then hexadecimal."""
    with suppress(ValueError):
        return bytes.fromhex(info.get(f"Raw profile type {name}", "").split("\n", 3)[-1])
    return b""


def _filter_exif(block: bytes | Image.Exif) -> dict[int, Any]:
    source = block if isinstance(block, Image.Exif) else Image.Exif()
    if isinstance(block, bytes):
        source.load(block)
    tags = _select_tags(source, DESCRIPTIVE_TAGS)
    for ifd, allowed in (
        (ExifTags.IFD.Exif, _CAPTURE_TAGS),
        (ExifTags.IFD.GPSInfo, ExifTags.GPSTAGS),
    ):
        if ifd in source and (values := _select_tags(source.get_ifd(ifd), allowed, ifd)):
            tags[ifd] = values
    return tags | {Tag.Orientation: 1} if tags else {}


def _select_tags(source: Mapping[int, Any], allowed: Any, ifd: int | None = None) -> dict[int, Any]:
    """The `allowed` tags of `source` that Pillow can serialize in the sub-IFD `ifd`."""
    selected = {}
    for tag in source.keys() & allowed:
        value = source[tag]
        if isinstance(value, str) and not value.isascii():
            value = value.encode("latin-1")  # The stored bytes. Pillow would write "?" for each.
        probe = Image.Exif()
        probe.update({tag: value} if ifd is None else {ifd: {tag: value}})
        try:
            probe.tobytes()
            selected[tag] = value
        except (*PARSE_ERRORS, AttributeError):
            add_note(f"EXIF tag {tag:#06x} is omitted: its value has an invalid type")
    return selected


def _filter_xmp(block: bytes) -> bytes:
    document = minidom.parseString(block.strip(b"\0 \r\n"))
    for element in document.getElementsByTagName("*"):
        for attribute in list(element.attributes.values()):
            if _is_removed(attribute, attribute.value):
                element.removeAttributeNode(attribute)
            elif _is_orientation(attribute):
                attribute.value = "1"
        texts = [child for child in element.childNodes if isinstance(child, minidom.Text)]
        if _is_removed(element, "".join(text.data for text in texts)):
            element.parentNode.removeChild(element)  # type: ignore[union-attr]
        elif _is_orientation(element) and texts:
            texts[0].data = "1"
    return "".join(node.toxml() for node in document.childNodes).encode()


def _is_removed(node: minidom.Element | minidom.Attr, value: str) -> bool:
    is_image = value.lstrip().startswith(_BASE64_JPEG_OR_PNG)
    in_namespace = bool(_REMOVED_NAMESPACE.search(node.namespaceURI or ""))
    return is_image or in_namespace or node.localName in _REMOVED_PROPERTIES


def _is_orientation(node: minidom.Element | minidom.Attr) -> bool:
    return (node.namespaceURI, node.localName) == (_TIFF_NAMESPACE, "Orientation")


def _filter_iptc(block: bytes) -> bytes:
    """Keep the text datasets of the envelope (1) and application (2) records."""
    kept, offset = [], block.index(0x1C)  # In a PNG, a Photoshop resource header may precede them.
    while block[offset : offset + 1] == b"\x1c":
        record, dataset, length = struct.unpack_from(">BBH", block, offset + 1)
        end = offset + 5 + length
        if length >= 0x8000:  # Binary data, whose length follows in `length - 0x8000` bytes.
            end -= 0x8000
            end += int.from_bytes(block[offset + 5 : end])
        elif record == 1 or (record == 2 and dataset not in _REMOVED_IPTC_DATASETS):
            kept.append(block[offset:end])
        offset = end
    return b"".join(kept)
