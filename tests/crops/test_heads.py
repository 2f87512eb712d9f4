"""`detect_heads`, and avatars from `thumbnail` and `popout crop`."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from support.files import make_test_image, run_cli, save_image
from support.scenes import add_alpha, contains_box, images, shapes

ASTRONAUT_PATH = Path(__file__).parents[2] / "examples" / "astronaut.jpg"
FACE = 180, 80, 270, 170
HEAD_WITH_HAIR = 155, 20, 295, 180


@pytest.fixture(scope="module")
def astronaut():
    return Image.open(ASTRONAUT_PATH).copy()


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_detect_heads_returns_box_around_face(astronaut, mode):
    ((box, score),) = popout.detect_heads(astronaut.convert(mode))
    assert contains_box(box, FACE)
    assert contains_box(HEAD_WITH_HAIR, np.add(box, (15, 15, -15, -15)))
    assert 0.9 < score <= 1


def test_detect_heads_separates_adjacent_heads_and_ranks_by_size(astronaut):
    image = Image.new("RGB", (320, 260), "gray")
    image.paste(astronaut.crop((125, 0, 280, 260)), (0, 0))
    image.paste(astronaut.crop((168, 20, 295, 220)).resize((165, 260)), (155, 0))
    first, second = (box for box, _ in popout.detect_heads(image))
    assert contains_box(first, (185, 85, 275, 185))
    assert contains_box(second, (60, 85, 140, 165))


def test_detect_heads_is_empty_without_visible_person(astronaut, coffee):
    assert popout.detect_heads(coffee) == []
    alpha = np.where(np.arange(512)[:, None] > 250, 255, 0)
    assert popout.detect_heads(add_alpha(np.asarray(astronaut), alpha)) == []


@settings(max_examples=25)
@given(images())
def test_detect_heads_boxes_are_inside_image(image):
    for box, score in popout.detect_heads(image):
        assert contains_box((0, 0, *image.shape[1::-1]), box)
        assert 0.5 < score <= 1


@settings(max_examples=60)
@given(shapes, st.floats(0.1, 10), st.data())
def test_crop_box_contains_head_if_it_fits(shape, aspect, data):
    top, left = (data.draw(st.integers(0, length - 1)) for length in shape)
    bottom, right = (
        data.draw(st.integers(top + 1, shape[0])),
        data.draw(st.integers(left + 1, shape[1])),
    )
    image = np.zeros(shape, np.uint8)
    largest = popout.crop_box(image, aspect, saliency=[[0]])
    box = popout.crop_box(image, aspect, head=(left, top, right, bottom))
    assert contains_box((0, 0, *shape[::-1]), box)
    fits = (
        right - left <= largest.right - largest.left
        and bottom - top <= largest.bottom - largest.top
    )
    assert contains_box(box, (left, top, right, bottom)) == fits


def test_crop_box_head_leaves_more_room_below_and_honors_keep():
    image, head = np.zeros((1000, 1000), np.uint8), (460, 300, 540, 400)
    assert popout.crop_box(image, 1, head=head) == (405, 258, 595, 448)
    box = popout.crop_box(image, 1, head=head, keep=[(700, 600, 750, 650)])
    assert contains_box(box, (460, 300, 750, 650))


@pytest.mark.parametrize("head", [[], [(0, 0, 9, 9)] * 2, (9, 9, 0, 0), "face"])
def test_crop_box_rejects_invalid_head(head):
    with pytest.raises(ValueError, match="head"):
        popout.crop_box(np.zeros((30, 40)), 1, head=head)


@pytest.mark.usefixtures("in_temporary_directory")
def test_crop_focus_head_frames_head_of_reduced_jpeg(astronaut, capsys):
    astronaut.resize((2048, 2048)).save("large.jpg")
    assert (
        run_cli("crop", "large.jpg", "--focus=head", "--size=64x64", "-o", "out.png", "--json") == 0
    )
    box = json.loads(capsys.readouterr().out)["box"]
    assert contains_box(box, np.multiply(HEAD_WITH_HAIR, 4))
    assert box[2] - box[0] < 1300
    expected = popout.thumbnail("large.jpg", (64, 64), focus="head")
    assert_array_equal(Image.open("out.png"), expected)


def test_thumbnail_focus_head_falls_back_to_subject(coffee):
    expected = popout.thumbnail(coffee, (40, 60))
    assert_array_equal(popout.thumbnail(coffee, (40, 60), focus="head"), expected)


def test_thumbnail_rejects_unknown_focus(coffee):
    with pytest.raises(ValueError, match="focus must be 'subject' or 'head', got 'face'"):
        popout.thumbnail(coffee, (40, 40), focus="face")


@pytest.mark.parametrize("size", [(64, 64), (90, 40), (1, 1)])
@pytest.mark.parametrize(
    ("channel_count", "mode"), [(1, "LA"), (2, "LA"), (3, "RGBA"), (4, "RGBA")]
)
def test_thumbnail_round_is_inscribed_ellipse(size, channel_count, mode):
    result = popout.thumbnail(np.full((80, 120, channel_count), 200, np.uint8), size, round=True)
    assert (result.mode, result.size) == (mode, size)
    pixels = np.asarray(result)
    opacity = 255 if channel_count % 2 else 200
    assert_allclose(
        pixels[..., -1].mean(), opacity * (np.pi / 4 if min(size) > 1 else 1), rtol=0.01
    )
    assert not pixels[pixels[..., -1] == 0].any()


@pytest.mark.usefixtures("in_temporary_directory")
def test_crop_round_writes_png_unless_background_is_given(capsys):
    save_image(Path("photo.jpg"), make_test_image())
    assert run_cli("crop", "photo.jpg", "--round", "-o", "avatars") == 0
    avatar = Image.open("avatars/photo.png").copy()
    assert (avatar.size, avatar.getpixel((0, 0))) == ((60, 60), (0, 0, 0, 0))
    assert run_cli("crop", "photo.jpg", "--round", "--background=white", "-o", "flat") == 0
    assert min(popout.read_image("flat/photo.jpg")[0, 0]) > 240
    assert run_cli("crop", "photo.jpg", "--round", "-o", "avatar.jpg") == 2
    assert "--round needs transparency" in capsys.readouterr().err
