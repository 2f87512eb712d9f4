"""Color quantization for GIF: 256 colors and binary transparency."""

from PIL import Image

from .decoded_image import DecodedImage

_TRANSPARENT_INDEX = 255
# Median cut's time grows with the distinct color count. At 6 bits per channel it is ten times as
# fast, and the rounding error is small relative to the palette's.
_TO_6_BITS = [round(round(level * 63 / 255) * 255 / 63) for level in range(256)] * 3


def quantize_to_palette(decoded: DecodedImage) -> Image.Image:
    """Convert uint8 pixels to mode P. Pillow's conversion posterizes RGBA, even of few colors."""
    color_count = _TRANSPARENT_INDEX if decoded.has_alpha else 256
    image = Image.fromarray(decoded.pixels).convert("RGB")
    if image.getcolors(color_count) is None:
        image = image.point(_TO_6_BITS)
    image = image.quantize(color_count, Image.Quantize.MEDIANCUT)
    if decoded.has_alpha:
        image.putpalette(bytes(image.getpalette() or ()).ljust(3 * 256, b"\0"))
        image.paste(_TRANSPARENT_INDEX, mask=Image.fromarray(decoded.pixels[..., -1] < 128))
        image.info["transparency"] = _TRANSPARENT_INDEX
    return image
