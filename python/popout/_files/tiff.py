"""TIFF decoding. tifffile gives the stored samples of any layout, which this module interprets."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from .arrays import get_max_value, merge_channels, quantize
from .decoded_image import DecodedImage
from .formats import CAMERA_RAW_MESSAGE
from .metadata import DESCRIPTIVE_TAGS
from .modes import convert_samples_to_srgb, decode_pillow_frame
from .notes import note_omitted_images
from .orientation import orient_array
from .source import check_input_size, check_pixel_limit, silence_codec_logs
from .tags import PARSE_ERRORS, Tag, Tags, attach_tags, get_orientation

_COLOR_COUNTS = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
# Each further group of this many samples counts as another pixel toward the pixel limit.
_SAMPLES_PER_COUNTED_PIXEL = 8


def decode_page(file: IO[bytes], index: int = 0) -> DecodedImage:
    silence_codec_logs()
    with TiffFile(file, offset=0) as tiff:
        if not tiff.pages:
            raise ValueError("it is truncated, or its tags are corrupt")
        page = tiff.pages[index].aspage()
        _check_page(page)
        is_raw_ycbcr = page.compression not in TIFF.IMAGE_COMPRESSIONS
        if page.compression == COMPRESSION.OJPEG or (
            page.photometric == PHOTOMETRIC.YCBCR and is_raw_ycbcr
        ):  # tifffile does not convert these to RGB.
            with Image.open(file, formats=["TIFF"]) as image:
                image.seek(index)
                decoded = decode_pillow_frame(image)
        else:
            decoded = _decode_pixels(page)
        with suppress(*PARSE_ERRORS):  # Pyramid levels, thumbnails and masks do not count.
            pages = (other.aspage() for other in tiff.pages)
            note_omitted_images(sum(not (p.is_reduced or p.is_mask) for p in pages), "pages")
        return replace(decoded, source_info=_read_source_info(file, page))


def _read_source_info(file: IO[bytes], page: TiffPage) -> dict[str, Any]:
    exif = Image.Exif()
    exif.bigtiff, exif.endian = page.parent.is_bigtiff, page.parent.byteorder
    with suppress(*PARSE_ERRORS):
        exif.load_from_fp(file, page.offset)
        # Pillow reads values on first access, so access them while the file is open.
        for tag in DESCRIPTIVE_TAGS:
            exif.get(tag)
        for ifd in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            exif.get_ifd(ifd)
    return {"exif": exif, "xmp": page.tags.valueof("XMP"), "iptc": page.tags.valueof("IPTCNAA")}


def _check_page(page: TiffPage) -> None:
    if page.is_dng or (page.is_reduced and page.subifds):
        raise ValueError(CAMERA_RAW_MESSAGE)
    check_input_size((page.imagewidth, page.imagelength))
    check_pixel_limit(math.prod(page.shaped) // _SAMPLES_PER_COUNTED_PIXEL)
    color_count = _COLOR_COUNTS.get(PHOTOMETRIC(page.photometric), math.inf)
    if page.samplesperpixel < color_count or page.dtype is None or page.dtype.kind == "c":
        raise ValueError(
            f"a TIFF with photometric interpretation {PHOTOMETRIC(page.photometric).name} and "
            f"{page.samplesperpixel} samples of {page.bitspersample} bits is not supported"
        )


def _decode_pixels(page: TiffPage) -> DecodedImage:
    # The axes are: separate samples, depth, height, width, contiguous samples.
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = np.moveaxis(stored, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    samples = samples.astype(np.uint8) if samples.dtype == bool else samples
    scaled = DecodedImage(samples)
    if isinstance(page.bitspersample, int):  # tifffile scales RGB565 itself.
        scaled = scaled.scale_to_full_range(2**page.bitspersample - 1)
    colors, alpha = _split_alpha(scaled.pixels, page)

    profile = page.iccprofile
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # Some encoders store 8-bit values in the 16-bit color map.
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        colors = palette.astype(np.uint8)[samples[..., 0]]
    elif page.photometric == PHOTOMETRIC.MINISWHITE:
        colors = colors.max() - colors if colors.dtype.kind == "f" else ~colors
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colors, profile = convert_samples_to_srgb(colors, "CMYK", profile), None
    elif page.photometric == PHOTOMETRIC.CIELAB:
        high_bytes = (colors >> 8 * (colors.itemsize - 1)).astype(np.uint8)
        colors, profile = convert_samples_to_srgb(high_bytes, "LAB", None), None

    tags: Tags = {
        Tag.Orientation: page.tags.valueof("Orientation"),
        Tag.XResolution: page.resolution[0],
        Tag.YResolution: page.resolution[1],
        Tag.ResolutionUnit: page.resolutionunit,
    }
    pixels = orient_array(merge_channels(colors, alpha), get_orientation(tags))
    decoded = attach_tags(pixels, {"icc_profile": profile}, tags)
    is_declared = scaled.has_declared_white_level and pixels.dtype == np.uint16
    return replace(decoded, has_declared_white_level=is_declared)


def _split_alpha(samples: NDArray[Any], page: TiffPage) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Split H×W×S `samples` into straight colors and any alpha. Other samples are discarded."""
    sample_count, color_count = samples.shape[2], _COLOR_COUNTS[PHOTOMETRIC(page.photometric)]
    # OpenCV writes RGBA with no ExtraSamples tag.
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (sample_count == color_count + 1)
    for index, extra in enumerate(extras[: sample_count - color_count], color_count):
        if extra == EXTRASAMPLE.UNSPECIFIED:
            continue
        colors, alpha = samples[..., :color_count], samples[..., index]
        if extra == EXTRASAMPLE.ASSOCALPHA:
            straight = colors / np.where(alpha > 0, alpha, get_max_value(alpha.dtype))[..., None]
            colors = straight if colors.dtype.kind == "f" else quantize(straight, colors.dtype)
        return colors, alpha
    if color_count == 1 and sample_count > 4:
        raise ValueError(f"it has {sample_count} channels: select one or three, and pass an array")
    # Scientific tools save RGB arrays as three gray samples.
    return samples[..., : 3 if sample_count == 3 else color_count], None
