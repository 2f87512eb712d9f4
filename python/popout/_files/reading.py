"""Selection of the decoder for a file or a PIL image."""

from typing import IO

from PIL import Image, ImageFile

from . import formats
from .decoded_image import Animation, DecodedImage
from .formats import FileLike
from .modes import decode_pillow_frame
from .notes import add_note
from .source import Source, check_input_size, read_header
lazy from . import animation, avif, heif, jpeg, jpeg_2000, jpeg_xl, netpbm, png, psd, tiff


def decode_image(file: FileLike) -> DecodedImage:
    """Decode the first image of `file` at full size."""
    with Source(file).open() as stream:
        return decode_frames(stream, animated=False).frames[0]


def decode_frames(file: IO[bytes], *, animated: bool) -> Animation:
    """Decode the first image of `file`, or with `animated` all frames of ANIMATED_FORMATS."""
    header = read_header(file)
    if formats.is_jpeg(header):
        return Animation([jpeg.decode_reduced(file).image])
    if formats.is_tiff(header):
        return Animation([tiff.decode_page(file)])
    if formats.is_heif(header):
        return Animation([heif.decode_primary_image(file)])
    if formats.is_jpeg_xl(header):
        return Animation([jpeg_xl.decode_first_frame(file)])
    if formats.is_psd(header):
        return Animation([psd.decode_composite(file)])
    if formats.is_png(header):
        file = png.strip_oversized_text(file)
    with Image.open(file, formats=formats.PILLOW_FORMATS) as image:
        check_input_size(image.size)
        if getattr(image, "is_animated", False):
            if not animated:
                add_note("only the first frame of the animation is used")
            elif image.format == "AVIF":
                return avif.decode_animation(image, file)
            elif image.format == "PNG":
                return png.decode_animation(image, file)
            else:
                return animation.decode_animation(image)
        return Animation([decode_pillow_image(image)])


def decode_pillow_image(image: Image.Image) -> DecodedImage:
    """Decode the current frame of `image`, from its file unless Pillow has loaded the pixels."""
    if "nclx_profile" in image.info:
        return heif.convert_pillow_image(image)
    if not isinstance(image, ImageFile.ImageFile) or image.fp is None:
        return decode_pillow_frame(image)
    # Loading clears the tiles. An AVIF has none, and loading it clears `fp`.
    match image.format if image.tile or image.format == "AVIF" else None:
        case "AVIF" if not image.fp.closed:
            return avif.decode_frame(image, image.fp)
        case "JPEG":
            return jpeg.decode_frame(image, image.fp)
        case "JPEG2000":
            return jpeg_2000.decode_frame(image, image.fp)
        case "PNG":
            return png.decode_frame(image, image.fp)
        case "PPM":
            return netpbm.decode_frame(image, image.fp)
        case "PSD" if image.tell() == 0:  # Later frames are layers.
            return psd.decode_composite(image.fp)
        case "TIFF":
            return tiff.decode_page(image.fp, image.tell())
    return decode_pillow_frame(image)
