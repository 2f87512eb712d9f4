"""File formats: their names, extensions, signatures and capabilities."""

import os
from typing import BinaryIO

type FileLike = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO

# Pillow supports more formats, but reads some through external programs (EPS runs Ghostscript), and
# others, such as MPEG and HDF5, only as far as their header.
PILLOW_FORMATS = (
    *("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF"),
    *("JPEG2000", "QOI", "ICO", "PCX", "DDS", "TGA"),
)

WRITTEN_FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **{".png": "PNG", ".webp": "WEBP", ".avif": "AVIF", ".bmp": "BMP", ".gif": "GIF"},
}
OPAQUE_FORMATS = ("JPEG", "BMP")
ANIMATED_FORMATS = ("GIF", "WEBP", "PNG", "AVIF")

# In pixels. This is libpng's limit; decoders and filters have a cost per row and per column.
MAX_SIDE_LENGTH = 1_000_000
# AVIF can store 65,536, but libavif, which browsers use, rejects more than 32,768.
FORMAT_MAX_SIDE_LENGTHS = {"JPEG": 65_500, "GIF": 65_535, "WEBP": 16_383, "AVIF": 32_768}

HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
IMAGE_SUFFIXES = frozenset(
    {*WRITTEN_FORMATS, *HEIF_SUFFIXES, ".mpo", ".apng", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm"}
    | {".jp2", ".j2k", ".jpx", ".jxl", ".qoi", ".psd", ".psb", ".ico", ".pcx", ".dds", ".tga"}
)
# Most are TIFF files whose first page is a tiny preview, or undeveloped sensor data.
CAMERA_RAW_SUFFIXES = frozenset(
    {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".pef", ".srw"}
    | {".raf", ".orf", ".rw2", ".rwl", ".3fr", ".iiq", ".x3f", ".erf", ".kdc", ".mrw"}
)
CAMERA_RAW_MESSAGE = "it is a camera raw file: export it as JPEG or TIFF"

HEADER_LENGTH = 32


def is_jpeg(header: bytes) -> bool:
    return header.startswith(b"\xff\xd8\xff")


def is_png(header: bytes) -> bool:
    return header.startswith(b"\x89PNG\r\n\x1a\n")


def is_jpeg_xl(header: bytes) -> bool:
    return header.startswith((b"\xff\x0a", b"\0\0\0\x0cJXL "))


def is_tiff(header: bytes) -> bool:
    return header.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"))


def is_psd(header: bytes) -> bool:
    return header.startswith(b"8BPS")


def is_heif(header: bytes) -> bool:
    brands = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
    # AVIF shares the container and the last two brands, and Pillow reads it.
    return header[4:8] == b"ftyp" and header[8:12] in brands and b"avif" not in header


def is_web_image(header: bytes) -> bool:
    """Whether `header` is JPEG, PNG, GIF or WebP, which are often saved with no extension."""
    is_webp = (header[:4], header[8:12]) == (b"RIFF", b"WEBP")
    return is_jpeg(header) or is_png(header) or is_webp or header.startswith((b"GIF87a", b"GIF89a"))
