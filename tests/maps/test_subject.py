"""`popout.subject` on photos and synthetic images."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import popout
from popout import _core, reference
from popout.metrics import iou
from popout.reference.network_inference import SUBJECT_PREDICTORS

EXAMPLES = Path(__file__).parents[2] / "examples"
Y, X = np.mgrid[:300, :400]
RED, GRAY, WHITE = (200, 30, 30), (128, 128, 128), (255, 255, 255)


def make_disk(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def render(mask, foreground, background):
    return np.where(mask[..., None], foreground, background).clip(0, 255).astype(np.uint8)


def make_noise(sigma, channels=3):
    return np.random.default_rng(0).normal(0, sigma, (300, 400, channels))


def make_grass():
    texture = np.random.default_rng(1).normal(0, 25, (100, 100, 1))
    return np.add((70, 130, 50), texture.repeat(3, 0).repeat(4, 1))


def compress_jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=80)
    return np.asarray(Image.open(file))


def pad_image(pixels, rows, columns, level):
    return np.pad(pixels, (rows, columns, (0, 0)), constant_values=level)


def assert_matches_reference(image, **options):
    actual = popout.subject(image, **options)
    assert actual.max() > 0.9
    np.testing.assert_allclose(actual, reference.subject(image, **options), atol=1e-3)


@pytest.mark.simd
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"work_pixels": 3000},
        {"work_pixels": 40_000},
        {"shape": (30, 45)},
        {"shape": (200, 310)},
        {"shape": (50, 900)},
    ],
    ids=str,
)
def test_subject_matches_reference_with_options(coffee, options):
    assert_matches_reference(coffee, **options)


@pytest.mark.simd
@pytest.mark.parametrize(
    "transform",
    [
        lambda photo: photo[..., 1],
        lambda photo: photo // 4,
        lambda photo: photo[::6, ::6],
        lambda photo: pad_image(photo, (70, 70), (0, 0), 0),
        lambda photo: pad_image(photo, (30, 30), (30, 30), 255),
        lambda photo: np.vstack([photo[::2, ::2]] * 5),
        lambda photo: np.hstack([photo[::3, ::3]] * 2),
        lambda photo: render(make_disk(150, 170, 90), photo[:300, :400], 240 + make_noise(4)),
        lambda photo: np.dstack([photo[:300, :400], render(make_disk(200, 150, 130), 255, 60)]),
    ],
    ids=["gray", "dim", "tiny", "bars", "frame", "tall", "wide", "uniform background", "alpha"],
)
def test_subject_matches_reference_by_image_type(coffee, transform):
    assert_matches_reference(transform(coffee))


def test_accurate_subject_matches_reference_with_letterbox_and_small_object(monkeypatch):
    """The reference runs the core's forward pass here: test_network.py compares the two passes."""
    pass_inputs = []

    def run_core_pass(rgb):
        pass_inputs.append(rgb)
        return _core.run_accurate_model(rgb.transpose(2, 0, 1))

    predictor = replace(SUBJECT_PREDICTORS["accurate"], compute_logits=run_core_pass)
    monkeypatch.setitem(SUBJECT_PREDICTORS, "accurate", predictor)
    mask = make_disk(300, 90, 25)
    image = compress_jpeg(pad_image(render(mask, RED, make_grass()), (60, 60), (0, 0), 0))
    actual = popout.subject(image, model="accurate")
    expected = reference.subject(image, model="accurate")
    assert len(pass_inputs) == 2
    assert iou(actual, np.pad(mask, ((60, 60), (0, 0)))) > 0.9
    assert np.abs(actual - expected).sum() < 0.01 * expected.sum()


def test_accurate_subject_finds_object_in_tiled_image():
    mask = np.pad(make_disk(200, 150, 90), ((0, 0), (380, 0)))[::2, ::2]
    assert iou(popout.subject(render(mask, RED, GRAY), model="accurate"), mask) > 0.9


def test_accurate_subject_finds_uniform_rectangle_and_ignores_blank_image():
    mask = np.pad(np.ones((260, 340), bool), ((20, 20), (30, 30)))
    assert iou(popout.subject(render(mask, RED, WHITE), model="accurate"), mask) > 0.99
    assert not popout.subject(render(mask, WHITE, WHITE), model="accurate").any()


def test_accurate_subject_ignores_color_of_transparent_pixels(coffee):
    mask = make_disk(120, 130, 100)
    images = coffee[:300, :400], render(mask, coffee[:300, :400], make_grass())
    alpha = render(mask, 255, 0)
    maps = [popout.subject(np.dstack([image, alpha]), model="accurate") for image in images]
    np.testing.assert_array_equal(*maps)
    assert not maps[0][~mask].any()
    assert maps[0].max() == 1


def test_subject_rejects_unknown_model():
    with pytest.raises(ValueError, match=r"model must be 'fast' or 'accurate', got 'best'"):
        popout.subject(np.eye(8), model="best")


@pytest.mark.parametrize("y", [0, 80, 150, 300])
@pytest.mark.parametrize("x", [0, 90, 200, 400])
def test_subject_finds_disk_at_any_position(x, y):
    mask = make_disk(x, y, 55)
    for foreground, background in (
        (RED, GRAY),
        (0, WHITE),
        (230, WHITE),
        (RED, GRAY + make_noise(8)),
    ):
        assert iou(popout.subject(render(mask, foreground, background)), mask) > 0.95


@pytest.mark.parametrize(
    "mask",
    [
        make_disk(330, 60, 14),
        make_disk(70, 220, 35) | make_disk(200, 90, 25) | make_disk(330, 200, 40),
        make_disk(200, 290, 90),
    ],
    ids=["small and off center", "three", "cut by the bottom"],
)
def test_subject_finds_objects_on_textured_background(mask):
    assert iou(popout.subject(render(mask, RED, make_grass())), mask) > 0.9


def test_subject_finds_gray_object_by_texture():
    mask = make_disk(190, 160, 80)
    assert (
        iou(popout.subject(render(mask, make_grass()[..., 1:2], 130 + make_noise(3, 1))), mask)
        > 0.85
    )


@pytest.mark.parametrize(
    ("rows", "columns", "level"),
    [
        ((80, 80), (0, 0), 0),
        ((0, 0), (250, 250), 0),
        ((0, 120), (0, 0), 114),
        ((40, 40), (40, 40), 255),
    ],
    ids=["letterbox", "pillarbox", "one bar", "frame"],
)
def test_subject_ignores_letterbox_and_frame(coffee, rows, columns, level):
    expected = np.pad(popout.subject(coffee) > 0.5, (rows, columns))
    assert (
        iou(popout.subject(compress_jpeg(pad_image(coffee, rows, columns, level))), expected) > 0.8
    )


def test_subject_ignores_letterbox_with_subtitles():
    mask = np.pad(make_disk(200, 150, 60), ((60, 60), (0, 0)))
    frame = pad_image(render(make_disk(200, 150, 60), RED, make_grass()), (60, 60), (0, 0), 0)
    frame[380:395, 120:280:4] = 255
    saliency = popout.subject(frame)
    assert iou(saliency, mask) > 0.9
    assert not saliency[370:].any()


def test_subject_is_invariant_to_exposure(coffee):
    assert iou(popout.subject(coffee // 3), popout.subject(coffee) > 0.5) > 0.8


@pytest.mark.parametrize("box", [np.s_[100:200, 120:280], np.s_[20:280, 30:370], np.s_[:, 150:250]])
def test_subject_finds_uniform_rectangle_inside_margin(box):
    mask = np.zeros((300, 400), bool)
    mask[box] = True
    assert iou(popout.subject(render(mask, RED, WHITE)), mask) > 0.95


@pytest.mark.parametrize("count", [2, 3, 6])
def test_subject_finds_every_box_in_row(count):
    boxes = np.pad(np.tile(np.pad(np.ones((150, 120), bool), ((0, 0), (15, 15))), count), 25)
    image = render(boxes, (40, 90, 170), WHITE)
    assert iou(popout.subject(image), boxes) > 0.93
    assert iou(popout.mask(image, model="fast"), boxes) > 0.99
    assert popout.mask(image, model="accurate")[boxes].mean() > 0.99


def make_signature():
    foreground, t = Image.new("L", (400, 300)), np.linspace(0, 1, 400)
    x, y = 50 + 300 * t + 28 * np.cos(40 * t), 150 + 70 * np.sin(40 * t) * (1.2 - t)
    ImageDraw.Draw(foreground).line(list(zip(x, y, strict=True)), 255, 4, "curve")
    return np.asarray(foreground) > 0


@pytest.mark.parametrize(
    ("foreground", "max_background_fraction"),
    [(make_disk(200, 150, 110) & ~make_disk(200, 150, 85), 0.05), (make_signature(), 0.1)],
    ids=["ring", "signature"],
)
def test_cutout_excludes_background_inside_loop(foreground, max_background_fraction):
    opaque = popout.cutout(render(foreground, (20, 30, 110), WHITE))[..., 3] > 127
    assert opaque[foreground].mean() > 0.9
    assert (~foreground)[opaque].mean() < max_background_fraction


def test_mask_includes_head_and_torso_of_portrait():
    actual = popout.mask(Image.open(EXAMPLES / "astronaut.jpg").crop((60, 0, 360, 380)))
    assert actual[90:160, 135:195].all()
    assert actual[270:, 40:220].mean() > 0.95
    assert actual[:150, :60].mean() < 0.05


def test_mask_excludes_soft_shadow():
    body = (abs(X - 190) < 60) & (abs(Y - 140) < 90)
    shadow = 70 * np.exp(-(((X - 240) / 90) ** 2) - ((Y - 228) / 14) ** 2)
    assert iou(popout.mask(render(body, (60, 60, 70), 245 - shadow[..., None])), body) > 0.98


def test_subject_is_stable_under_jpeg_compression(coffee, cat):
    for photo in coffee, cat:
        assert np.abs(popout.subject(compress_jpeg(photo)) - popout.subject(photo)).mean() < 0.03


@pytest.mark.parametrize("top", [40, 1130, 2250])
def test_subject_finds_object_at_any_offset_in_long_page(top):
    sheet, mask = Image.new("RGB", (270, 2500), "white"), np.zeros((2500, 270), bool)
    for y in [*range(5, top - 25, 12), *range(top + 165, 2490, 12)]:
        text = "Roasted in small batches and background to order, every morning of the week"
        ImageDraw.Draw(sheet).text((15, y), text[y % 11 :][:58], "black", ImageFont.load_default(8))
    page = np.array(sheet)
    mask[top : top + 150, 35:235] = make_disk(200, 150, 100)[::2, ::2]
    page[mask] = RED
    assert iou(popout.subject(page), mask) > 0.9


@pytest.mark.parametrize("work_pixels", [40_000, 200_000, None])
def test_subject_keeps_accuracy_with_more_work_pixels(work_pixels):
    mask = make_disk(190, 160, 70) ^ make_disk(270, 110, 45)
    image = render(mask, RED, make_grass())
    default_iou = iou(popout.subject(image), mask)
    assert iou(popout.subject(image, work_pixels=work_pixels), mask) > default_iou - 0.002


def test_subject_keeps_pale_parts_of_product_on_white():
    body = (abs(X - 200) < 70) & (abs(Y - 160) < 100)
    product = render(body, (232, 232, 228), WHITE)
    product[60:110, 131:270] = 20, 40, 160
    product[75:95, 160:240] = 255
    assert iou(popout.subject(compress_jpeg(product)), body) > 0.97


def test_mask_keeps_white_text_on_product():
    body = (abs(X - 200) < 70) & (abs(Y - 160) < 100)
    product = Image.fromarray(render(body, (20, 40, 160), WHITE))
    ImageDraw.Draw(product).text((150, 110), "OAT", "white", ImageFont.load_default(48))
    assert popout.mask(product)[body].mean() > 0.995


def test_subject_keeps_every_letter_of_logo():
    logo, foreground = Image.new("RGB", (600, 160), "white"), Image.new("L", (600, 160))
    font = ImageFont.load_default(110)
    for left, word, color in (10, "LIFT", "navy"), (260, "YEN", "gold"), (490, "Z", "silver"):
        ImageDraw.Draw(logo).text((left, 15), word, color, font, stroke_width=3)
        ImageDraw.Draw(foreground).text((left, 15), word, 255, font, stroke_width=3)
    saliency = popout.subject(logo)
    assert (saliency[np.asarray(foreground) == 255] > 0.5).mean() > 0.999
    assert iou(saliency, foreground) > 0.9


@pytest.mark.parametrize(
    "image",
    [
        np.add((170, 160, 140), make_noise(3)),
        128 + make_noise(40),
        (128 + make_noise(15, 1))[:60, :80],
        X * 0.6,
        np.dstack([X * 0.6, Y * 0.8, 255 - X * 0.6]) + make_noise(4),
        220 - np.hypot(X - 200, Y - 150)[..., None] ** 2 / 500 + make_noise(3),
        make_grass(),
    ],
    ids=["wall", "noise", "small wall", "ramp", "color ramp", "vignette", "grass"],
)
def test_subject_is_near_zero_without_object(image):
    saliency = popout.subject(image.clip(0, 255).astype(np.uint8))
    assert saliency.max() < 0.3
    assert saliency.mean() < 0.005


@pytest.mark.parametrize("is_uniform", [True, False])
def test_subject_follows_boundary_finer_than_logit_grid(is_uniform):
    y, x = np.mgrid[:1200, :1600]
    angle, radius = np.arctan2(y - 600, x - 800), np.hypot(y - 600, x - 800)
    gear = radius < 350 + 5 * np.sign(np.sin(150 * angle))
    background = WHITE if is_uniform else make_grass().repeat(4, 0).repeat(4, 1)
    actual = popout.subject(render(gear, RED, background)) > 0.5
    # A grid pixel spans 12 image pixels, so plain upsampling labels half of this ring correctly.
    assert (actual == gear)[abs(radius - 350) < 5].mean() > 0.9


def test_subject_ignores_color_of_transparent_pixels(coffee):
    mask = make_disk(120, 130, 100)
    alpha = render(mask, 255, 0)
    saliency = popout.subject(np.dstack([coffee[:300, :400], alpha]))
    other_saliency = popout.subject(
        np.dstack([render(mask, coffee[:300, :400], make_grass()), alpha])
    )
    np.testing.assert_array_equal(saliency, other_saliency)
    assert not saliency[~mask].any()
    assert iou(saliency, mask) > 0.97


def test_subject_is_independent_of_thread_count(coffee):
    large = coffee.repeat(4, 0).repeat(4, 1)
    np.testing.assert_array_equal(
        popout.subject(large, threads=1), popout.subject(large, threads=3)
    )


@pytest.mark.parametrize("shape", [(1, 5000), (5000, 1), (100, 2000), (2000, 100), (2, 40_000)])
def test_subject_finds_patch_on_long_strip(shape):
    mask = np.zeros(shape, bool)
    mask[tuple(slice(int(0.4 * length), int(0.6 * length) + 1) for length in shape)] = True
    assert iou(popout.subject(render(mask, RED, GRAY)), mask) > 0.9


SIDE_LENGTHS = st.integers(1, 20) | st.integers(1, 250)


@pytest.mark.simd
@settings(max_examples=60)
@given(
    SIDE_LENGTHS,
    SIDE_LENGTHS,
    st.integers(1, 9),
    st.none() | st.integers(1, 20_000),
    st.none() | st.tuples(SIDE_LENGTHS, SIDE_LENGTHS),
)
def test_subject_is_in_unit_range_at_any_size(height, width, block_size, work_pixels, shape):
    blocks = np.random.default_rng(block_size).integers(0, 2, (height, width, 3), np.uint8) * 255
    image = blocks.repeat(block_size, 0).repeat(block_size, 1)[:height, :width]
    saliency = popout.subject(image, work_pixels=work_pixels, shape=shape)
    assert saliency.shape == (shape or (height, width))
    assert 0 <= saliency.min() <= saliency.max() <= 1
