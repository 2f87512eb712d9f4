"""Decoding of ground-truth masks: labels, palettes, soft edges and lossy files."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from popout import metrics

RADIUS = np.hypot(*np.mgrid[-24:24, -40:24])
DISK, RIM = RADIUS < 15, (RADIUS >= 15) & (RADIUS < 18)
SCORES = "auc", "s_measure", "max_f", "mae", "iou", "e_measure", "weighted_f"
# PASCAL VOC distributes an index's bits over red, green and blue, most significant bit first.
VOC = np.uint8(
    [[sum((i >> 3 * k + c & 1) << 7 - k for k in range(3)) for c in range(3)] for i in range(256)]
)


def encode_and_decode(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return Image.open(file)


def make_palette_image(labels, palette=VOC, **options):
    image = Image.fromarray(labels)
    image.putpalette(palette.tobytes())
    return encode_and_decode(image, **options)


ENCODINGS = {
    "palette": make_palette_image,
    "transparent background": lambda labels: make_palette_image(labels, transparency=0),
    "white void": lambda labels: make_palette_image(
        labels, np.uint8([*VOC[:255], (255, 255, 255)])
    ),
    "colors": lambda labels: VOC[labels],
    "indices": lambda labels: labels,
    "16 bits": lambda labels: np.where(labels == 255, 65535, labels.astype(np.uint16)),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("classes", [(8, 8), (1, 1), (7, 16), (20, 15)])
def test_mask_includes_all_classes_and_ignores_void(encoding, classes):
    labels = np.uint8(DISK * np.where(np.arange(64) < 40, *classes) + RIM * 255)
    truth = ENCODINGS[encoding](labels)
    expected = dict.fromkeys(SCORES, 1) | {"mae": 0, "e_measure": 0.9974}
    for saliency in np.uint8(255 * DISK), 1.0 * (DISK | RIM):
        scores = metrics.object_scores(saliency, truth)
        assert {key: getattr(scores, key) for key in SCORES} == pytest.approx(expected, abs=1e-4)
    assert metrics.iou(RIM, truth) == 0


@pytest.mark.parametrize("encoding", ["palette", "colors", "indices"])
def test_mask_includes_dark_class_beside_bright_class(encoding):
    labels = np.uint8(8 * DISK + (RADIUS > 40))
    assert metrics.iou(labels > 0, ENCODINGS[encoding](labels)) == 1


def test_mask_ignores_voc_void_color_away_from_boundary():
    assert metrics.iou(DISK, make_palette_image(np.uint8(8 * DISK + 255 * (RADIUS > 30)))) == 1


SOFT = np.uint8(255 * ndimage.uniform_filter(1.0 * DISK, 5) + 0.5)
NOISE = np.random.default_rng(0).random(DISK.shape) < 0.01
NOT_LABELS = {
    "soft edge": SOFT,
    "soft edge in red": SOFT[..., None] * np.uint8([1, 0, 0]),
    "one dim ring": np.uint8(255 * DISK + 100 * RIM),
    "a few votes elsewhere": np.uint8(255 * DISK + 32 * (RADIUS > 35)),
    "near-black background": np.uint8(np.where(DISK, 255, 1)),
    "dark background in color": np.where(DISK[..., None], *np.uint8([(253, 231, 36), (68, 1, 84)])),
    "white first in its palette": make_palette_image(
        np.uint8(~DISK), np.uint8([255] * 3 + [0] * 3)
    ),
    "gray JPEG": encode_and_decode(Image.fromarray(np.uint8(255 * DISK)), "JPEG"),
    "red JPEG": encode_and_decode(Image.fromarray(DISK[..., None] * np.uint8([255, 0, 0])), "JPEG"),
    "isolated dark pixels": np.uint8(DISK * np.where(NOISE, 9, 255)),
}


@pytest.mark.parametrize("name", NOT_LABELS)
def test_mask_excludes_dark_pixels_that_are_not_a_class(name):
    truth = NOT_LABELS[name]
    pixels = truth.convert("RGB") if isinstance(truth, Image.Image) else truth
    assert metrics.iou(np.atleast_3d(pixels).max(2) > 127, truth) == 1


def test_mask_rejects_all_void():
    with pytest.raises(ValueError, match="all void"):
        metrics.mae(DISK, VOC[np.full(DISK.shape, 255)])


SECOND_DISK = np.hypot(*np.mgrid[-12:36, -11:53]) < 9
BOTH_DISKS = DISK | SECOND_DISK


def make_labels(first, second, dtype=np.uint8):
    return (first * DISK + second * SECOND_DISK).astype(dtype)


@pytest.mark.parametrize(
    ("first", "second", "dtype"),
    [
        (85, 170, np.uint8),
        (200, 1, np.uint8),
        (128, 255, np.uint8),
        (1001, 26001, np.uint16),
        (255, 256, np.uint16),
        (7, 2**24, np.int32),
        (85, 170, np.float32),
        (1 / 255, 2 / 255, np.float64),
    ],
)
def test_mask_includes_every_instance_id(first, second, dtype):
    assert metrics.iou(BOTH_DISKS, make_labels(first, second, dtype)) == 1


@pytest.mark.parametrize(
    ("class_id", "ignore_label", "dtype"),
    [(1, 255, np.uint8), (15, 255, np.int64), (1, 65535, np.uint16), (1, -1, np.int8)],
)
def test_mask_ignores_label_beside_class_ids(class_id, ignore_label, dtype):
    labels = make_labels(class_id, ignore_label, dtype)
    assert metrics.iou(DISK, labels) == metrics.iou(BOTH_DISKS, labels) == 1
    assert metrics.iou(SECOND_DISK, labels) == 0


@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize(
    "levels", [(40, 40), (100, 100), (120, 120), (128, 128), (200, 200), (85, 170), (170, 85)]
)
@pytest.mark.parametrize("color", [(1, 1, 1), (0, 1, 0)], ids=["gray", "green"])
def test_mask_decodes_jpeg_at_any_foreground_level(levels, quality, color):
    image = Image.fromarray(make_labels(*levels)[..., None] * np.uint8(color))
    assert metrics.iou(BOTH_DISKS, encode_and_decode(image, "JPEG", quality=quality)) > 0.93


@pytest.mark.parametrize("level", [60, 100, 180, 0.4])
def test_mask_thresholds_soft_edge_at_half_its_level(level):
    soft = SOFT / 255 * level
    assert metrics.iou(SOFT > 127, soft if level < 1 else np.uint8(soft + 0.5)) > 0.97


@pytest.mark.parametrize(
    ("labels", "expected_message"),
    [
        (make_labels(85, 255), "regions of both 85 and 255"),
        (make_labels(255, 127), "regions of both 127 and 255"),
        (make_labels(1 / 3, 1, float), "regions of both 0.333333 and 1"),
        (make_labels(1, 2) + 1, r"no background value 0: its range is \[1, 3\]"),
    ],
)
def test_mask_rejects_ambiguous_values(labels, expected_message):
    with pytest.raises(ValueError, match=f"{expected_message}.*--mask-threshold"):
        metrics.iou(DISK, labels)
