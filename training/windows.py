"""Random crops of a photo, warped onto a canvas."""

import cv2
import numpy as np
from numpy.random import Generator

from canvas import SCENE_SHAPE, SCENE_SIZE, Canvas, sample_log_uniform
from photos import SUBJECT, Photo

type Window = tuple[float, float, float, float]  # left, top, width and height, in photo pixels


def warp_window(rng: Generator, photo: Photo, window: Window, angle: float = 0) -> Canvas:
    """`window`, rotated by `angle` degrees and randomly mirrored. Outside `photo`, labels are 0."""
    left, top, width, height = window
    transform = cv2.getRotationMatrix2D((0, 0), angle, 1) * (width, height, 1) / SCENE_SIZE
    transform[:, 0] *= rng.choice([-1, 1])
    center = left + width / 2 - 0.5, top + height / 2 - 0.5
    transform[:, 2] = center - transform.sum(1) * (SCENE_SIZE - 1) / 2
    # The core downsamples by area averaging, which this blur and a bilinear warp approximate.
    kernel_size = [3 if length > 1.35 * SCENE_SIZE else 1 for length in (width, height)]
    image = cv2.GaussianBlur(photo.image, kernel_size, 0.55)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return Canvas(
        cv2.warpAffine(image, transform, SCENE_SHAPE, flags=flags, borderMode=cv2.BORDER_REPLICATE),
        cv2.warpAffine(photo.labels, transform, SCENE_SHAPE, flags=flags),
    )


def clamp_window(photo: Photo, window: Window) -> Window:
    rows, columns = photo.image.shape[:2]
    left, top, width, height = window
    width, height = min(width, columns), min(height, rows)
    return min(max(left, 0), columns - width), min(max(top, 0), rows - height), width, height


def sample_window(rng: Generator, photo: Photo, min_scale: float, max_scale: float) -> Window:
    """A window inside `photo`. The scales are fractions of its width and height."""
    photo_size = np.array(photo.image.shape[1::-1])
    scale = rng.uniform(min_scale, max_scale) * rng.uniform(0.85, 1.15, 2)
    size = photo_size * np.minimum(scale, 1)
    return (*((photo_size - size) * rng.random(2)), *size)


def sample_subject_window(rng: Generator, photo: Photo, scale: float, jitter: float) -> Window:
    """`scale` times the subject's box, made squarer, and shifted by `jitter` of the margin."""
    box = np.array(cv2.boundingRect(cv2.extractChannel(photo.labels, SUBJECT) >> 7))
    size = np.maximum(box[2:], 24.0)
    size = scale * size * (size.max() / size) ** rng.random() * rng.uniform(0.92, 1.15, 2)
    margin = size - box[2:]
    return (*(box[:2] - margin * (0.5 + jitter * rng.uniform(-0.5, 0.5, 2))), *size)


def sample_portrait_window(rng: Generator, photo: Photo) -> Window:
    """The head and shoulders of the largest face."""
    left, top, right, bottom = photo.faces[np.argmax(photo.faces[:, 3] - photo.faces[:, 1])]
    height = max(70, (bottom - top) * rng.uniform(1.9, 4.5))
    width = height * sample_log_uniform(rng, 0.65, 1.7)
    x, y = (left + right) / 2, (top + bottom) / 2
    corner = x - width * rng.uniform(0.35, 0.65), y - height * rng.uniform(0.25, 0.45)
    return clamp_window(photo, (*corner, width, height))
