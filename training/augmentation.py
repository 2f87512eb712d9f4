"""Changes to an image that leave its labels valid."""

import cv2
import numpy as np
from numpy.random import Generator

from canvas import (
    Color,
    blend_layers,
    make_gradient,
    make_uniform,
    sample_color,
    sample_log_uniform,
)
from photos import Pixels

MAX_CONTRAST_GAIN = 8  # as in the core


def augment_photometric(rng: Generator, image: Pixels) -> Pixels:
    """Randomizes saturation, white balance, exposure, focus, noise and JPEG compression."""
    if rng.random() < 0.6:
        saturation = 0 if rng.random() < 0.25 else rng.uniform(0.5, 1.4)
        matrix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        balance = rng.normal(1, 0.07, (3, 1)) if saturation or rng.random() < 0.2 else 1
        image = cv2.transform(image, matrix * balance)
    if rng.random() < 0.55:
        gain = sample_log_uniform(rng, 0.25, 1) if rng.random() < 0.25 else rng.uniform(0.8, 1.25)
        black = rng.uniform(-0.05, 0.05) + max(0, 1 - gain) * rng.random() * (rng.random() < 0.4)
        curve = black + gain * np.linspace(0, 1, 256) ** sample_log_uniform(rng, 0.65, 1.55)
        image = cv2.LUT(image, np.uint8(255 * curve.clip(0, 1)))
    if rng.random() < 0.1:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.9))
    if rng.random() < 0.12:
        noise = rng.integers(0, 256, image.shape, np.uint8)
        strength = sample_log_uniform(rng, 0.01, 0.15)
        image = cv2.addWeighted(image, 1, noise, strength, -127.5 * strength)
    if rng.random() < 0.35:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
    return image


def normalize_contrast(image: Pixels) -> Pixels:
    """Stretches `image` to the full range, as the core does for a model's input."""
    low, high, *_ = cv2.minMaxLoc(cv2.blur(image, (2, 2)).reshape(len(image), -1))
    gain = min(255 / max(high - low, 1), MAX_CONTRAST_GAIN)
    return cv2.addWeighted(image, gain, image, 0, 127.5 - gain * (low + high) / 2)


def reduce_detail(rng: Generator, image: Pixels, background: Color) -> Pixels:
    """Makes all or part of `image` nearly uniform, usually in the color `background`."""
    color = background - rng.uniform(-6, 28) if rng.random() < 0.65 else sample_color(rng)
    gray = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    contrast = rng.uniform(0.06, 0.3)
    faded = cv2.addWeighted(make_uniform(color), 1, gray, contrast, -150 * contrast)
    if rng.random() < 0.45:
        return faded
    return blend_layers(image, faded, (make_gradient(rng) > rng.uniform(-0.4, 0.3)) * np.uint8(255))


def stylize_as_drawing(rng: Generator, image: Pixels, alpha: Pixels) -> Pixels:
    """Flat colors with dark lines at edges, and just inside the boundary of `alpha`."""
    smooth = cv2.medianBlur(cv2.medianBlur(image, 5), int(rng.choice([3, 5])))
    gray = cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY)
    step = int(rng.integers(25, 70))
    levels = (np.arange(256) // step + rng.uniform(0.5, 1.2)) * step
    chroma = cv2.subtract(smooth, cv2.merge([gray] * 3), dtype=cv2.CV_16S)
    luma = cv2.merge([cv2.LUT(gray, np.int16(levels))] * 3)
    flat = cv2.addWeighted(luma, 1, chroma, rng.uniform(1, 2.2), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.15:  # line art
        flat = make_uniform(np.full(3, rng.uniform(235, 255)))
    threshold = rng.uniform(40, 160)
    boundary = cv2.subtract(alpha, cv2.erode(alpha, np.ones((rng.choice([3, 3, 5]),) * 2)))
    lines = cv2.max(cv2.Canny(gray, threshold, 2 * threshold), boundary)
    lines = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (3, 3), 0.6), alpha=rng.uniform(0.7, 1.5))
    return blend_layers(flat, make_uniform(rng.uniform(0, 50, 3)), lines)
