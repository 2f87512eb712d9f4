"""The options of cut-outs, and overlays."""

from functools import partial

import cv2
import numpy as np
import pytest

import popout


def make_cutout_options(image):
    y, x = image.shape[0] // 2, image.shape[1] // 2
    boxes = [(x, y, x + x // 10, y + y // 10)]
    return {
        "background": "white",
        "background_image": image[::-1].copy(),
        "background_blur": 0.01,
        "feather": x / 50,
        "shadow": x / 20,
        "outline": x / 20,
        "size": (1000, 1000),
        "keep": boxes,
        "remove": boxes,
    }


@pytest.mark.parametrize("option", list(make_cutout_options(np.zeros((1, 1)))))
def test_cutout_option(compare_speed, image, option, threads):
    """cutout with one option against none, with the fast model"""
    cutout = partial(popout.cutout, image, model="fast", threads=threads)
    compare_speed(partial(cutout, **{option: make_cutout_options(image)[option]}), "cutout", cutout)


def test_overlay(compare_speed, image, threads):
    """A map drawn over its image"""
    saliency = popout.attention(image)

    def overlay_with_opencv():
        heat = cv2.applyColorMap(cv2.convertScaleAbs(saliency, alpha=255), cv2.COLORMAP_INFERNO)
        return cv2.addWeighted(image, 0.4, heat, 0.6, 0)

    compare_speed(
        partial(popout.overlay, image, saliency, threads=threads), "OpenCV", overlay_with_opencv
    )
