"""Thumbnails, and the crops of `popout crop`: any number of shapes from one analysis."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ._boxes import to_integer_boxes, to_integer_size
from ._crops import Box, crop_box, crop_map, detect_heads, focal_point
from ._drawing import flatten, mask_to_ellipse
from ._files import ImageLike, as_decoded_image, formats, is_file
from ._files.decoded_image import Animation, DecodedImage
from ._files.jpeg import ReducedImage, Size, decode_reduced
from ._files.reading import decode_frames
from ._files.resizing import compute_square_pixel_size, crop_and_resize
from ._files.source import Source, check_pixel_limit, check_side_limit, read_header
from ._files.writing import supports_dtype

# Lower bound on the pixel count of a reduced JPEG decode: several pixels per crop map pixel.
_MIN_ANALYSIS_PIXELS = 100_000
# Lower bound on decoded pixels per output pixel, per axis: DCT scaling aliases more than Lanczos.
_MIN_OVERSAMPLING = 1.2
_MAX_ANALYZED_FRAME_COUNT = 16

type Focus = Literal["subject", "head"]


def thumbnail(
    image: ImageLike,
    size: tuple[int, int],
    keep: ArrayLike = (),
    tight: bool = False,
    *,
    focus: Focus = "subject",
    round: bool = False,
    threads: int | None = None,
) -> Image.Image:
    """Crop an image around its subject, and resize the crop to exactly `size`.

    Pass a JPEG as a path, bytes or a file object: it is then decoded no larger than is needed.

    Args:
        image: An array, a PIL image, a path, or a file's bytes or binary file object.
        size: The thumbnail's (width, height) in pixels.
        keep: Boxes (left, top, right, bottom) that the crop must contain, in pixels of the
            upright, full-size image.
        tight: Zoom in on the subject, instead of taking the largest crop of that aspect ratio.
        focus: "head" frames the most prominent head and its shoulders. If the image has no head,
            the result is that of "subject".
        round: Make the pixels outside the inscribed circle transparent, or outside the inscribed
            ellipse if `size` is not square.
        threads: The maximum thread count. The default is the number of available cores.

    Returns:
        An upright PIL image of mode L, LA, RGB or RGBA. Its `info` has the image's
        "icc_profile" and "dpi", if there are any, and its `save` writes them.

    >>> import numpy as np
    >>> image = np.zeros((300, 400, 3), np.uint8)
    >>> image[100:200, 260:340] = (220, 30, 30)
    >>> result = thumbnail(image, (60, 60))
    >>> result.size, result.getpixel((40, 30))
    ((60, 60), (220, 30, 30))
    """
    width, height = to_integer_size(size)
    shape = CropShape(width / height, (width, height))
    cropper = ImageCropper(image, [shape], keep, tight, threads, animated=False, focus=focus)
    decoded = cropper.crop_frames(shape, is_round=round).frames[0]
    result = Image.fromarray(decoded.pixels)
    attributes = {"icc_profile": decoded.profile, "dpi": decoded.dpi}
    result.info.update({name: value for name, value in attributes.items() if value is not None})
    # Pillow's `save` takes its defaults from here, and for JPEG and WebP nothing from `info`.
    result.encoderinfo = dict(result.info)
    return result


class CropShape(NamedTuple):
    aspect: float
    size: Size | None = None
    """The output (width, height). None means that the crop is not resized."""


class ImageCropper:
    """Decodes and analyzes `image` once, and then crops it to any of `shapes`.

    With `animated`, all frames of a file are decoded, and each box applies to all of them.
    """

    def __init__(
        self,
        image: ImageLike,
        shapes: Sequence[CropShape],
        keep: ArrayLike = (),
        tight: bool = False,
        threads: int | None = None,
        animated: bool = True,
        focus: Focus = "subject",
    ) -> None:
        if focus not in ("subject", "head"):
            raise ValueError(f"focus must be 'subject' or 'head', got {focus!r}")
        self._keep, self._tight, self._threads = keep, tight, threads
        self._map: NDArray[np.float32] | None = None
        self._source = Source(image) if is_file(image) else None
        self._reduced, self._animation = self._decode(image, shapes, animated)
        frames = self._animation.frames
        self._analyzed_frames = frames[:: math.ceil(len(frames) / _MAX_ANALYZED_FRAME_COUNT)]
        if self._source is None:
            self._get_map()  # The core validates an array before its size is used.
        self._head = self._find_head(self._analyzed_frames) if focus == "head" else None

    @property
    def size(self) -> Size:
        """The upright image's full width and height, which boxes refer to."""
        return self._reduced.full_size

    def find_box(self, shape: CropShape) -> Box:
        width, height = self.size
        aspect = shape.aspect / self._reduced.image.pixel_aspect
        is_unconstrained = not (
            self._tight or self._head is not None or to_integer_boxes("keep", self._keep)
        )
        if is_unconstrained and aspect == width / height:  # The only box needs no map.
            return Box(0, 0, width, height)
        return crop_box(
            self._make_size_placeholder(),
            aspect,
            saliency=self._get_map(),
            keep=self._keep,
            tight=self._tight,
            head=self._head,
            threads=self._threads,
        )

    def find_focal_point(self) -> tuple[float, float]:
        return focal_point(
            self._make_size_placeholder(), saliency=self._get_map(), threads=self._threads
        )

    def crop_frames(
        self,
        shape: CropShape,
        image_format: str | None = None,
        background: Sequence[int] | None = None,
        is_round: bool = False,
    ) -> Animation:
        """Crop to `shape`, keeping the frames and bit depth that `image_format` supports.

        With no `image_format`, the result is the first frame as uint8. If `background` (sRGB) is
        given, alpha is flattened onto it. `is_round` makes the pixels outside the inscribed
        ellipse transparent. The result always has square pixels.
        """
        box, reduced = self.find_box(shape), self._reduced
        frames = self._animation.frames[: None if image_format in formats.ANIMATED_FORMATS else 1]
        width, height = box.right - box.left, box.bottom - box.top
        size = shape.size or compute_square_pixel_size((width, height), frames[0].pixel_aspect)
        if size is not None:
            check_pixel_limit(len(frames) * math.prod(size), "the output")
            check_side_limit(size, image_format)
            factor = _compute_max_factor((width, height), size)
            if self._source is not None and factor < reduced.factor:
                # A small box needs more detail than the first decode kept.
                with self._source.open() as file:
                    reduced = decode_reduced(file, lambda _: factor)
                frames = [reduced.image]

        def crop_frame(frame: DecodedImage) -> DecodedImage:
            background_color = background if frame.has_alpha or is_round else None
            if (
                is_round
                or background_color is not None
                or image_format is None
                or not supports_dtype(image_format, frame.pixels.dtype)
            ):
                frame = frame.convert_to_uint8()  # Before cropping, so that all crops match.
            pixels = crop_and_resize(frame.pixels, reduced.map_box(box), size, self._threads)
            if is_round:
                pixels = mask_to_ellipse(pixels)
            if background_color is not None:
                pixels = flatten(pixels, frame.convert_from_srgb(background_color))
            return replace(frame.with_pixels(pixels), dpi=frame.square_pixel_dpi)

        return replace(self._animation, frames=[crop_frame(frame) for frame in frames])

    def _decode(
        self, image: ImageLike, shapes: Sequence[CropShape], animated: bool
    ) -> tuple[ReducedImage, Animation]:
        def get_max_factor(full_size: Size) -> float:
            for_analysis = math.sqrt(math.prod(full_size) / _MIN_ANALYSIS_PIXELS)
            return min(
                for_analysis, *(_compute_max_factor(full_size, shape.size) for shape in shapes)
            )

        if self._source is None:
            animation = Animation([as_decoded_image(image)])
        else:
            with self._source.open() as file:
                if formats.is_jpeg(read_header(file)):
                    reduced = decode_reduced(file, get_max_factor)
                    return reduced, Animation([reduced.image])
                animation = decode_frames(file, animated=animated)
        first = animation.frames[0]
        # Not `first.size`: an array of the wrong shape is rejected by the core.
        return ReducedImage(first, first.pixels.shape[1::-1]), animation

    def _get_map(self) -> NDArray[np.float32]:
        """The mean crop map of the analyzed frames, which is computed on first use."""
        if self._map is None:
            maps = [crop_map(f.pixels, threads=self._threads) for f in self._analyzed_frames]
            self._map = np.mean(maps, axis=0)
        return self._map

    def _find_head(self, frames: Sequence[DecodedImage]) -> NDArray[np.float64] | None:
        """The union of each frame's most prominent head, in pixels of the full size."""
        detections = (detect_heads(frame.pixels, threads=self._threads) for frame in frames)
        boxes = np.array([heads[0].box for heads in detections if heads])
        if not len(boxes):
            return None
        scale = np.divide(self.size, frames[0].size)
        return np.concatenate([boxes[:, :2].min(0) * scale, boxes[:, 2:].max(0) * scale])

    def _make_size_placeholder(self) -> NDArray[Any]:
        """A zero-stride array of the full size: given a map, the core reads only the shape."""
        return np.broadcast_to(np.uint8(0), self.size[::-1])


def _compute_max_factor(crop_size: Size, size: Size | None) -> float:
    """The largest JPEG reduction factor at which `crop_size` still oversamples `size`."""
    if size is None:
        return 1
    return max(1, min(crop_size[0] / size[0], crop_size[1] / size[1]) / _MIN_OVERSAMPLING)
