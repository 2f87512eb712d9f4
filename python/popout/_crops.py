"""Crops, focal points, and ranked boxes of regions and heads."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _core
from ._boxes import to_integer_boxes
from ._files import ImageLike, as_array
from ._types import Map, Model


class Box(NamedTuple):
    """Pixel coordinates, as PIL's `Image.crop` takes them: `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int


class Region(NamedTuple):
    """A box with a score in (0, 1], whose meaning the function that returns it defines."""

    box: Box
    score: float


def crop_map(image: ImageLike, *, threads: int | None = None) -> Map:
    """Compute the low-resolution map that `crop_box` and `focal_point` use by default.

    It is a weighted sum of the subject, gaze, headlines and, above all, heads. Pass it as their
    `saliency` to get the same results for many aspect ratios from one inference.

    Args:
        image: An array, a PIL image, a path, or a file's bytes or binary file object.
        threads: The maximum thread count. The default is the number of available cores.

    Returns:
        A float32 map in [0, 1] of at most about 12,000 values, which covers the whole image.

    >>> import numpy as np
    >>> image = np.zeros((300, 400, 3), np.uint8)
    >>> image[100:200, 260:340] = (220, 30, 30)
    >>> saliency = crop_map(image)
    >>> saliency.shape, crop_box(image, 1, saliency=saliency)
    ((96, 128), Box(left=100, top=0, right=400, bottom=300))
    """
    return _core.crop_map(as_array(image), threads)


def crop_box(
    image: ImageLike,
    aspect: float,
    *,
    saliency: ArrayLike | None = None,
    keep: ArrayLike = (),
    tight: bool = False,
    head: ArrayLike | None = None,
    threads: int | None = None,
) -> Box:
    """Find the largest box of `aspect` with the most saliency, avoiding cuts through the subject.

    Args:
        image: An array, a PIL image, a path, or a file's bytes or binary file object.
        aspect: The box's width / height.
        saliency: A map in place of `crop_map`: non-negative, of any size and scale, and covering
            the whole image.
        keep: Boxes (left, top, right, bottom) in pixels, such as faces from a detector. The crop
            contains as many as fit, and lies inside one that is too large to fit.
        tight: Zoom in on the subject and the `keep` boxes, with a margin.
        head: The box of a head, such as `detect_heads(image)[0].box`. The crop then frames that
            head and its shoulders, and `saliency` and `tight` are unused.
        threads: The maximum thread count. The default is the number of available cores.

    Returns:
        A non-empty box of ints inside the image. It is centered if the map is flat.

    >>> import numpy as np
    >>> image = np.zeros((300, 400, 3), np.uint8)
    >>> image[100:200, 260:340] = (220, 30, 30)
    >>> crop_box(image, 1)
    Box(left=100, top=0, right=400, bottom=300)
    >>> crop_box(image, 1, keep=[(60, 20, 90, 50)])
    Box(left=60, top=0, right=360, bottom=300)
    """
    boxes = to_integer_boxes("keep", keep)
    heads = [] if head is None else to_integer_boxes("head", head)
    if head is not None and len(heads) != 1:
        raise ValueError(f"head must be one box (left, top, right, bottom), got {len(heads)} boxes")
    return Box(*_core.crop_box(as_array(image), aspect, saliency, boxes, tight, heads, threads))


def focal_point(
    image: ImageLike, *, saliency: ArrayLike | None = None, threads: int | None = None
) -> tuple[float, float]:
    """Find the centroid of the most salient region, for an image server or a content system.

    Args:
        image: An array, a PIL image, a path, or a file's bytes or binary file object.
        saliency: A map in place of `crop_map`: non-negative, of any size and scale, and covering
            the whole image.
        threads: The maximum thread count. The default is the number of available cores.

    Returns:
        (x, y) as fractions of the width and height, from the top left; (0.5, 0.5) for a flat map.

    >>> import numpy as np
    >>> image = np.zeros((300, 400, 3), np.uint8)
    >>> image[60:120, 250:310] = (220, 30, 30)
    >>> [round(fraction, 1) for fraction in focal_point(image)]
    [0.7, 0.3]
    """
    return _core.focal_point(as_array(image), saliency, threads)


def regions(
    image: ImageLike,
    *,
    saliency: ArrayLike | None = None,
    threshold: float = 0.5,
    min_area: float = 0.001,
    model: Model = "fast",
    threads: int | None = None,
) -> list[Region]:
    """Find the bounding box of each connected component of a thresholded map.

    Args:
        image: An array, a PIL image, a path, or a file's bytes or binary file object.
        saliency: A map in place of `subject`: non-negative, of any size, and covering the whole
            image.
        threshold: Up to 1, a fraction of full scale, which is the greater of 1 and the map's peak.
            Over 1, a value in the units of `saliency`, such as those of a `normalize=False` map.
        min_area: The minimum area of a region, as a fraction of the image's.
        model: "fast" or "accurate": the network that computes the default map.
        threads: The maximum thread count. The default is the number of available cores.

    Returns:
        The regions by decreasing score, which is the region's fraction of the map's sum.

    >>> import numpy as np
    >>> saliency = np.zeros((30, 40))
    >>> saliency[5:10, 5:10] = saliency[15:25, 20:30] = 1
    >>> regions(np.zeros((30, 40)), saliency=saliency)[0]
    Region(box=Box(left=20, top=15, right=30, bottom=25), score=0.8)
    """
    results = _core.regions(as_array(image), saliency, threshold, min_area, model, threads)
    return [Region(Box(*box), score) for box, score in results]


def detect_heads(image: ImageLike, *, threads: int | None = None) -> list[Region]:
    """Find human heads with the fast model.

    A head must show its face, and be at least about 7% of the image's height.

    Args:
        image: An array, a PIL image, a path, or a file's bytes or binary file object.
        threads: The maximum thread count. The default is the number of available cores.

    Returns:
        Each head's box, from chin to crown, and the model's peak probability as its score. The
        most prominent head is first: they are sorted by decreasing area × score.

    >>> import numpy as np
    >>> detect_heads(np.zeros((300, 400, 3), np.uint8))
    []
    """
    return [Region(Box(*box), score) for box, score in _core.detect_heads(as_array(image), threads)]
