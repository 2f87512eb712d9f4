"""Masks, mattes and cut-outs."""

from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._boxes import to_integer_boxes, to_integer_size
from ._compositing import Color, CompositeOptions, parse_composite_options
from ._files import ImageLike, as_array, as_decoded_image
from ._types import Model
lazy from ._files.resizing import compute_square_pixel_size, crop_and_resize
lazy from ._files.source import get_pixel_limit

type _Mask = NDArray[np.bool_]
type _Bytes = NDArray[np.uint8]


class _MaskOptions(TypedDict, total=False):
    model: Model
    saliency: ArrayLike | None
    keep: ArrayLike
    remove: ArrayLike
    threads: int | None


class _CutoutOptions(_MaskOptions, CompositeOptions, total=False):
    trim: bool
    size: tuple[int, int] | None
    margin: float


@overload
def mask(
    image: ImageLike, *, return_confidence: Literal[False] = False, **options: Unpack[_MaskOptions]
) -> _Mask: ...
@overload
def mask(
    image: ImageLike, *, return_confidence: Literal[True], **options: Unpack[_MaskOptions]
) -> tuple[_Mask, float]: ...
def mask(
    image: ImageLike,
    *,
    model: Model = "accurate",
    saliency: ArrayLike | None = None,
    keep: ArrayLike = (),
    remove: ArrayLike = (),
    return_confidence: bool = False,
    threads: int | None = None,
) -> _Mask | tuple[_Mask, float]:
    """Segment the subject at full size: a built-in model's map, refined by GrabCut.

    Transparent pixels are never in the mask, and an image with no subject has an empty mask.

    Args:
        image: An H×W or H×W×C array, a Pillow image, a path or a binary file.
        model: "accurate", or "fast" for about a tenth of the time.
        saliency: A map that replaces the model's: non-negative, of any size and scale, and
            covering the whole image. Colors may overrule it, so a blob or a box is enough.
        keep: Boxes (left, top, right, bottom) in pixels. Every pixel in them is foreground, and
            each grows over the object under it. They never remove a pixel.
        remove: Boxes whose pixels are background, even in `keep`. One on a shadow or a hole grows
            over it, and one on one of several objects drops that object. They never add a pixel.
        return_confidence: Also return a score in [0, 1] that ranks results for review. It is 0
            only for an empty mask.
        threads: The maximum thread count; None uses every core. It never changes the result.

    Returns:
        An H×W bool array, or (array, confidence).

    >>> import numpy as np
    >>> image = np.full((90, 120, 3), 255, np.uint8)
    >>> image[30:60, 40:80] = (0, 90, 200)
    >>> int(mask(image).sum())
    1200
    """
    options = _parse_mask_options(model, saliency, keep, remove, return_confidence, threads)
    return _core.mask(as_array(image), options)


@overload
def compute_matte(
    image: ImageLike, *, return_confidence: Literal[False] = False, **options: Unpack[_MaskOptions]
) -> _Bytes: ...
@overload
def compute_matte(
    image: ImageLike, *, return_confidence: Literal[True], **options: Unpack[_MaskOptions]
) -> tuple[_Bytes, float]: ...
def compute_matte(
    image: ImageLike,
    *,
    model: Model = "accurate",
    saliency: ArrayLike | None = None,
    keep: ArrayLike = (),
    remove: ArrayLike = (),
    return_confidence: bool = False,
    threads: int | None = None,
) -> _Bytes | tuple[_Bytes, float]:
    """Compute the subject's soft alpha, which is the alpha channel of `cutout`.

    Args:
        image: An H×W or H×W×C array, a Pillow image, a path or a binary file.
        model: "accurate", or "fast" for about a tenth of the time.
        saliency: A non-negative map of any size and scale that replaces the model's.
        keep: Boxes (left, top, right, bottom) in pixels that grow over a missed object.
        remove: Boxes that grow over a region to drop. They have priority over `keep`.
        return_confidence: Also return a score in [0, 1] that ranks results for review.
        threads: The maximum thread count; None uses every core. It never changes the result.

    Returns:
        An H×W uint8 array with 255 for the opaque subject, or (array, confidence).

    >>> import numpy as np
    >>> image = np.full((90, 120, 3), 255, np.uint8)
    >>> image[30:60, 40:80] = (0, 90, 200)
    >>> compute_matte(image)[45, [10, 60]].tolist()
    [0, 255]
    """
    options = _parse_mask_options(model, saliency, keep, remove, return_confidence, threads)
    return _core.compute_matte(as_decoded_image(image).display_pixels, options)


@overload
def cutout(
    image: ImageLike,
    *,
    return_confidence: Literal[False] = False,
    **options: Unpack[_CutoutOptions],
) -> _Bytes: ...
@overload
def cutout(
    image: ImageLike, *, return_confidence: Literal[True], **options: Unpack[_CutoutOptions]
) -> tuple[_Bytes, float]: ...
def cutout(
    image: ImageLike,
    *,
    model: Model = "accurate",
    saliency: ArrayLike | None = None,
    keep: ArrayLike = (),
    remove: ArrayLike = (),
    background: Color | None = None,
    background_image: ImageLike | None = None,
    background_blur: float = 0.0,
    invert: bool = False,
    feather: float = 0.0,
    shadow: float = 0.0,
    outline: float = 0.0,
    outline_color: Color = "white",
    trim: bool = False,
    size: tuple[int, int] | None = None,
    margin: float = 0.0,
    return_confidence: bool = False,
    threads: int | None = None,
) -> _Bytes | tuple[_Bytes, float]:
    """Remove or replace the background, with a soft edge that has none of its color.

    The image's own alpha is multiplied in, and fully transparent pixels are black. At most one of
    the three backgrounds may be given. `feather`, `shadow` and `outline` are in output pixels, from
    0 to 1000.

    Args:
        image: An H×W or H×W×C array, a Pillow image, a path or a binary file.
        model: "accurate", or "fast" for about a tenth of the time.
        saliency: A non-negative map of any size and scale that replaces the model's.
        keep: Boxes (left, top, right, bottom) in pixels that grow over a missed object.
        remove: Boxes that grow over a region to drop. They have priority over `keep`.
        background: An sRGB color: a CSS name, "#rrggbb", or (r, g, b) from 0 to 255.
        background_image: An image that is scaled to cover the result.
        background_blur: Blur the image's own background, without the subject's colors. It is the
            Gaussian's σ as a fraction of the image's longer side, from 0 to 1.
        invert: Swap the subject and the background before any other step.
        feather: Fade the edge over about this distance on each side.
        shadow: The size of a soft drop shadow.
        outline: The width of a border around the subject.
        outline_color: That border's color, in any form that `background` takes.
        trim: Crop to the subject and its effects. With no subject, nothing is cropped.
        size: Scale the subject to fit a canvas of this (width, height), and center it. A subject
            that the image's border cuts off stays against that edge.
        margin: With `size` or `trim`, the fraction of the result to leave empty on each side, in
            [0, 0.5).
        return_confidence: Also return a score in [0, 1] that ranks results for review.
        threads: The maximum thread count; None uses every core. It never changes the result.

    Returns:
        An H×W×4 uint8 array with straight alpha, or H×W×3 with a background; or (array,
        confidence).

    >>> import numpy as np
    >>> image = np.full((90, 120, 3), 255, np.uint8)
    >>> image[30:60, 40:80] = (0, 90, 200)
    >>> cutout(image, trim=True).shape
    (30, 40, 4)
    >>> cutout(image, background="gold")[0, 0].tolist()
    [255, 215, 0]
    >>> cutout(image, size=(200, 100), margin=0.05, shadow=4).shape
    (100, 200, 4)
    """
    canvas_size = None if size is None else to_integer_size(size)
    decoded = as_decoded_image(image)
    if canvas_size is not None and decoded.pixel_aspect != 1:  # The canvas has square pixels.
        square_size = compute_square_pixel_size(decoded.size, decoded.pixel_aspect)
        scale = np.tile(np.divide(square_size or decoded.size, decoded.size), 2)
        keep = np.reshape(to_integer_boxes("keep", keep), (-1, 4)) * scale
        remove = np.reshape(to_integer_boxes("remove", remove), (-1, 4)) * scale
        area = (0, 0, *decoded.size)
        decoded = decoded.with_pixels(crop_and_resize(decoded.pixels, area, square_size, threads))
    options = _parse_mask_options(model, saliency, keep, remove, return_confidence, threads)
    composite_options = parse_composite_options(
        decoded,
        background=background,
        background_image=background_image,
        background_blur=background_blur,
        invert=invert,
        feather=feather,
        shadow=shadow,
        outline=outline,
        outline_color=outline_color,
    )
    return _core.cutout(
        decoded.display_pixels,
        options,
        composite_options,
        trim,
        canvas_size,
        margin,
        get_pixel_limit() if trim else None,
    )


def _parse_mask_options(
    model: Model,
    saliency: ArrayLike | None,
    keep: ArrayLike,
    remove: ArrayLike,
    return_confidence: bool,
    threads: int | None,
) -> dict[str, Any]:
    return {
        "model": model,
        "saliency": saliency,
        "keep": to_integer_boxes("keep", keep),
        "remove": to_integer_boxes("remove", remove),
        "return_confidence": return_confidence,
        "threads": threads,
    }
