"""The four saliency methods.

The command line makes a flag for each option that is `Annotated`, with that text as its help.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import numpy as np

from . import _core
from ._files import ImageLike, as_array
from ._types import Map

DEFAULT_WORK_PIXELS = _core.default_work_pixels

type WorkPixels = Annotated[int | None, "Working resolution in pixels; none for the maximum."]
type MapShape = Annotated[tuple[int, int] | None, "Height and width of the map."]
type CenterSigma = Annotated[
    float | None, "Sigma of the center prior, as a fraction of each image dimension."
]
type Normalize = Annotated[bool, "Rescale the map to [0, 1], or else divide it by its mean."]
type Variance = Annotated[float, "Fraction of the variance that the retained components explain."]


def _compute_map(
    method: str, image: ImageLike, shape: tuple[int, int] | None, out: Map | None, **options: object
) -> Map:
    pixels = as_array(image)
    if pixels.ndim != 4:
        return _core.saliency(method, pixels, shape, out, **options)
    if len(pixels) == 0:
        raise ValueError(f"image must not be an empty batch, got shape {pixels.shape}")
    # `as_array` converts a mask to alpha only for a single image.
    batch = image if isinstance(image, np.ndarray) else pixels
    return _core.saliency(method, [as_array(item) for item in batch], shape, out, **options)


def subject(
    image: ImageLike,
    *,
    model: Annotated[Literal["fast", "accurate"], "The segmentation network."] = "fast",
    work_pixels: WorkPixels = DEFAULT_WORK_PIXELS,
    shape: MapShape = None,
    out: Map | None = None,
    threads: int | None = None,
) -> Map:
    """Compute the probability that each pixel belongs to the main object.

    The map is not rescaled: 0.5 is the object's boundary, and an image with no subject is near 0.

    Args:
        image: An H×W or H×W×(1 to 4) array in RGB order, of any real dtype and strides; a PIL
            image; or a file, as a path, bytes or a binary file object. A 4-D array is a batch.
        model: "fast", a MobileNetV3, or "accurate", a vision transformer that is about 20 times
            slower and better at gaps, thin parts and low contrast.
        work_pixels: The resolution, in pixels, at which the boundary is refined; None for the
            maximum. It does not change the network's input size.
        shape: The map's (height, width); None for the image's. The map covers the whole image.
        out: A float32 array of the result's shape, which is filled and returned.
        threads: The maximum thread count; None for one per core. It never changes the result.

    Returns:
        An H×W float32 map in [0, 1], or N×H×W for a batch.

    >>> import numpy as np
    >>> image = np.full((90, 120, 3), 255, np.uint8)
    >>> image[30:60, 40:80] = (0, 90, 200)
    >>> foreground = subject(image) > 0.5
    >>> bool(foreground[45, 60]), bool(foreground[5, 5])
    (True, False)
    """
    return _compute_map("subject", **locals())


def attention(
    image: ImageLike,
    *,
    blur: Annotated[float, "Sigma of the final blur, as a fraction of sqrt(H*W)."] = 0.025,
    center_sigma: CenterSigma = None,
    normalize: Normalize = True,
    work_pixels: WorkPixels = DEFAULT_WORK_PIXELS,
    shape: MapShape = None,
    out: Map | None = None,
    threads: int | None = None,
) -> Map:
    """Predict the density of human eye fixations.

    Args:
        image: An H×W or H×W×(1 to 4) array in RGB order, of any real dtype and strides; a PIL
            image; or a file, as a path, bytes or a binary file object. A 4-D array is a batch.
        blur: The σ of the final Gaussian blur, as a fraction of sqrt(H·W), in [0, 1].
        center_sigma: The σ of a Gaussian center prior, as a fraction of each image dimension; None
            disables the prior.
        normalize: If True, rescale the map to [0, 1]. If False, divide it by its mean.
        work_pixels: Patch rarity is computed on the image downsampled to about this many pixels;
            None disables downsampling. It does not change the network's input size.
        shape: The map's (height, width); None for the image's. The map covers the whole image.
        out: A float32 array of the result's shape, which is filled and returned.
        threads: The maximum thread count; None for one per core. It never changes the result.

    Returns:
        An H×W float32 map, or N×H×W for a batch; all zeros for a uniform image.

    >>> import numpy as np
    >>> image = np.zeros((90, 120))
    >>> image[18:23, 88:93] = 1
    >>> scores = attention(image)
    >>> bool(scores[20, 90] > 0.9 > scores[60, 30])
    True
    """
    return _compute_map("attention", **locals())


def density(
    image: ImageLike,
    *,
    patch_size: Annotated[int, "Patch side length in working pixels: odd, 1 to 25."] = 9,
    variance: Variance = 0.95,
    scales: Annotated[Sequence[float], "Image scales to average, each in (0, 1]."] = (1, 0.5, 0.25),
    color_space: Annotated[Literal["rgb", "lab"], "Color space of the patches."] = "rgb",
    center_sigma: CenterSigma = 0.28,
    normalize: Normalize = True,
    work_pixels: WorkPixels = 160_000,
    shape: MapShape = None,
    out: Map | None = None,
    threads: int | None = None,
) -> Map:
    """Score each patch by its Mahalanobis distance from the distribution of the image's patches.

    This is Sidibé and Mériaudeau, "Visual saliency detection in color images based on density
    estimation", Electronics Letters 53, 2017.

    Args:
        image: An H×W or H×W×(1 to 4) array in RGB order, of any real dtype and strides; a PIL
            image; or a file, as a path, bytes or a binary file object. A 4-D array is a batch.
        patch_size: The side length of a patch in working pixels: odd, from 1 to 25.
        variance: The fraction of the patches' variance that the retained components explain.
        scales: The image scales to average over, each in (0, 1].
        color_space: "rgb" or "lab".
        center_sigma: The σ of a Gaussian center prior, as a fraction of each image dimension; None
            disables the prior.
        normalize: If True, rescale the map to [0, 1]. If False, divide it by its mean.
        work_pixels: Larger images are downsampled to about this many pixels; None disables that.
        shape: The map's (height, width); None for the image's. The map covers the whole image.
        out: A float32 array of the result's shape, which is filled and returned.
        threads: The maximum thread count; None for one per core. It never changes the result.

    Returns:
        An H×W float32 map, or N×H×W for a batch; all zeros for a uniform image.

    >>> import numpy as np
    >>> image = np.random.default_rng(0).uniform(0.4, 0.6, (90, 120, 3))
    >>> image[40:50, 55:65] = (1, 0, 0)
    >>> density(image, shape=(9, 12)).argmax(axis=0)[6]
    np.int64(4)
    """
    return _compute_map("density", **locals())


def contrast(
    image: ImageLike,
    *,
    patch_sizes: Annotated[
        Sequence[int], "Patch side lengths to average, each 2 to 256 working pixels."
    ] = (10, 20, 30),
    variance: Variance = 0.9,
    clusters: Annotated[int, "Number of Normalized Cut clusters, 1 to 48."] = 8,
    sigma: Annotated[float, "Sigma of local contrast, in patches; at least 0.3."] = 1.0,
    center_sigma: CenterSigma = None,
    normalize: Normalize = True,
    work_pixels: WorkPixels = 360_000,
    shape: MapShape = None,
    out: Map | None = None,
    threads: int | None = None,
) -> Map:
    """Fuse the absolute, bin and local contrast of the patches' 2DPCA features.

    This is Gao, Zhou, Zhang, Zhou and Xue, "2D principle component analysis based novel multiscale
    saliency detection method".

    Args:
        image: An H×W or H×W×(1 to 4) array in RGB order, of any real dtype and strides; a PIL
            image; or a file, as a path, bytes or a binary file object. A 4-D array is a batch.
        patch_sizes: The patch side lengths to average over, each from 2 to 256 working pixels.
        variance: The fraction of the variance that 2DPCA retains along each patch axis.
        clusters: The number of Normalized Cut clusters (the paper's bins), from 1 to 48.
        sigma: The σ of the distance weight of local contrast, in patches; at least 0.3.
        center_sigma: The σ of a Gaussian center prior, as a fraction of each image dimension; None
            disables the prior.
        normalize: If True, rescale the map to [0, 1]. If False, divide it by its mean.
        work_pixels: Larger images are downsampled to about this many pixels; None disables that.
        shape: The map's (height, width); None for the image's. The map covers the whole image.
        out: A float32 array of the result's shape, which is filled and returned.
        threads: The maximum thread count; None for one per core. It never changes the result.

    Returns:
        An H×W float32 map, or N×H×W for a batch; all zeros for a uniform image.

    >>> import numpy as np
    >>> image = np.zeros((120, 180, 3), np.uint8)
    >>> image[60:80, 120:140] = (0, 200, 0)
    >>> scores = contrast(image)
    >>> bool(scores[70, 130] > 0.9 > scores[20, 20])
    True
    """
    return _compute_map("contrast", **locals())


METHODS: dict[str, Callable[..., Map]] = {
    method.__name__: method for method in (subject, attention, density, contrast)
}


def get_method(method: str) -> Callable[..., Map]:
    """Return the function named `method`, or raise ValueError."""
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
    return METHODS[method]


def saliency(image: ImageLike, method: str = "subject", **options: Any) -> Map:
    """Compute a saliency map with a method that is selected by name.

    Args:
        image: An H×W or H×W×(1 to 4) array in RGB order, of any real dtype and strides; a PIL
            image; or a file, as a path, bytes or a binary file object. A 4-D array is a batch.
        method: "subject", "attention", "density" or "contrast".
        options: Keyword arguments of the function with that name.

    Returns:
        An H×W float32 map, or N×H×W for a batch; all zeros for a uniform image.

    >>> import numpy as np
    >>> saliency(np.eye(64), "density", patch_size=5).shape
    (64, 64)
    """
    return get_method(method)(image, **options)
