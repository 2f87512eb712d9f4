"""The validation of `keep` and `remove` boxes."""

from functools import partial

import numpy as np
import pytest

import popout

IMAGE = np.zeros((30, 40, 3), np.uint8)
CALLS = {
    "crop_box keep": partial(popout.crop_box, IMAGE, 1, saliency=[[1]]),
    "thumbnail keep": partial(popout.thumbnail, IMAGE, (8, 8)),
    "mask keep": partial(popout.mask, IMAGE, saliency=[[0]]),
    "mask remove": partial(popout.mask, IMAGE, saliency=[[0]]),
    "cutout keep": partial(popout.cutout, IMAGE, saliency=[[0]]),
    "cutout remove": partial(popout.cutout, IMAGE, saliency=[[0]]),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "boxes",
    [
        [(0.2, 0.2, 0.6, 0.6)],
        [(0, 0, 1, 0.5)],
        [(0.0, 0.0, 1.0, 1.0)],
        [(-0.01, 0.3, 1.02, 0.9)],
        [(5, 5, 9, 9), (0.2, 0.2, 0.6, 0.6)],
        np.float32([0.25, 0.25, 0.5, 0.5]),
    ],
    ids=str,
)
def test_boxes_reject_normalized_coordinates(call, boxes):
    argument = call.split()[1]
    with pytest.raises(ValueError, match=f"{argument} must be in pixels.*fractions"):
        CALLS[call](**{argument: boxes})


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "box", [(40, 0, 50, 9), (0, 30, 9, 31), (-9, 0, 0, 9), (0, -9, 9, -1), (41, 5, 41, 5)], ids=str
)
def test_boxes_reject_box_outside_image(call, box):
    argument = call.split()[1]
    with pytest.raises(ValueError, match=f"{argument} .*pixels.*width 40 and height 30"):
        CALLS[call](**{argument: [(5, 5, 9, 9), box]})


@pytest.mark.parametrize("box", [(0, 0, 1, 1), (-5, -5, 1, 1), (0.2, 0.2, 2.5, 2.5)], ids=str)
def test_boxes_accept_small_or_partly_outside_box(box):
    assert popout.crop_box(IMAGE, 1, saliency=[[0, 1]], keep=[box]).left == 0
