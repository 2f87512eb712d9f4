"""Background removal and replacement for video frames, as two pipeline stages."""

from dataclasses import replace
from fractions import Fraction

import av
from av.video.reformatter import Interpolation

from .._compositing import CompositeOptions, parse_composite_options
from .._stream import Stream
from . import yuv
from .conversion import FrameConverter
from .frames import YUV420P, wrap_rgb_array
from .orientation import Orientation
from .properties import VideoProperties
from .tone_mapping import is_hdr

# FFmpeg's default conversion to RGB replicates chroma, and is one level too dark.
_EXACT_SCALING = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


class RgbRenderer:
    """Converts frames to SDR RGB or RGBA with square pixels, so that effects are not stretched."""

    def __init__(self, properties: VideoProperties) -> None:
        size = properties.square_pixel_size
        self.properties = replace(properties, size=size, pixel_aspect=Fraction(1))
        self._convert = FrameConverter(
            "rgb24",
            size,
            alpha_format="rgba",
            hdr_peak=properties.hdr_peak,
            interpolation=_EXACT_SCALING,
        )

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        if (
            frame.format.name in (YUV420P, "yuvj420p")
            and (frame.width, frame.height) == self.properties.size
            and not is_hdr(frame)
            and yuv.supports_conversion(frame, frame.colorspace)
        ):
            return yuv.convert_to_rgb(frame)
        return self._convert(frame)


class CutoutRenderer:
    """Applies `stream.cutout` with `options` to the frames of an `RgbRenderer`.

    The result is RGBA, or RGB with a background, and is stored in display orientation.
    """

    def __init__(
        self, properties: VideoProperties, stream: Stream, options: CompositeOptions
    ) -> None:
        self._orientation, self._stream = properties.orientation, stream
        self.properties = replace(
            properties, size=properties.display_size, orientation=Orientation()
        )
        # Decodes a background image once, and before the output is opened.
        self._options = parse_composite_options(None, **options)

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        image = self._orientation.to_display(frame.to_ndarray())
        return wrap_rgb_array(self._stream.cutout(image, **self._options), frame)
