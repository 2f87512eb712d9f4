from pathlib import Path

import numpy as np
import pytest

import popout
from popout.opencv import StaticSaliency
from support.scenes import make_disk_mask, render_mask

CAT = popout.read_image(Path(__file__).parents[2] / "examples" / "cat.jpg")


def run_opencv_script(cv2, detector, bgr):
    """A typical cv2.saliency script: the map, its binary mask and the largest contour's box."""
    has_saliency, saliency = detector.computeSaliency(bgr)
    has_binary, binary = detector.computeBinaryMap(saliency)
    heat = cv2.applyColorMap((saliency * 255).astype("uint8"), cv2.COLORMAP_JET)
    contours, _ = cv2.findContours(binary, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    x, y, width, height = cv2.boundingRect(max(contours, key=cv2.contourArea))
    signatures = [(array.dtype, array.shape) for array in (saliency, binary, heat)]
    return (has_saliency, has_binary, signatures, np.unique(binary).tolist()), (
        x + width / 2,
        y + height / 2,
    )


@pytest.mark.parametrize("channels", [np.s_[...], np.s_[..., 0]], ids=["color", "gray"])
def test_static_saliency_runs_opencv_script_unchanged(channels):
    cv2 = pytest.importorskip("cv2")
    bgr = render_mask(make_disk_mask((240, 320), (80, 220), 12), (250, 250, 250))[channels]
    opencv_detector = cv2.saliency.StaticSaliencySpectralResidual_create()
    expected_signatures, expected_center = run_opencv_script(cv2, opencv_detector, bgr)
    signatures, center = run_opencv_script(cv2, StaticSaliency(), bgr)
    assert signatures == expected_signatures
    assert center == pytest.approx(expected_center, abs=8)


@pytest.mark.parametrize("alpha", [False, True])
def test_compute_saliency_reads_bgr(alpha):
    bgr = np.dstack([CAT[..., ::-1], *[np.full(CAT.shape[:2], 255, np.uint8)] * alpha])
    ok, saliency = StaticSaliency().computeSaliency(bgr)
    assert ok is True
    np.testing.assert_allclose(saliency, popout.attention(CAT), atol=1e-3)


def test_static_saliency_forwards_method_and_options():
    _, saliency = StaticSaliency("density", patch_size=3).computeSaliency(CAT[..., 1])
    np.testing.assert_array_equal(saliency, popout.density(CAT[..., 1], patch_size=3))


@pytest.mark.parametrize("scale", [1, 255])
def test_compute_binary_map_separates_high_and_low_values(scale):
    ok, binary = StaticSaliency().computeBinaryMap(np.array([[0, 0.1, 0.05, 0.3, 0.4]]) * scale)
    assert (ok, binary.dtype, binary.tolist()) == (True, np.uint8, [[0, 0, 0, 255, 255]])


@pytest.mark.parametrize("level", [0, 0.7])
def test_compute_binary_map_is_empty_for_constant_map(level):
    assert not StaticSaliency().computeBinaryMap(np.full((4, 5), level))[1].any()


@pytest.mark.parametrize("image", [None, np.zeros((0, 0, 3), np.uint8)])
def test_compute_saliency_returns_false_for_missing_image(image):
    assert StaticSaliency().computeSaliency(image) == (False, None)


def test_static_saliency_rejects_unknown_method():
    with pytest.raises(ValueError, match="method"):
        StaticSaliency("spectral")


def test_static_saliency_matches_opencv_interface():
    cv2 = pytest.importorskip("cv2")
    opencv_detector, detector = (
        cv2.saliency.StaticSaliencySpectralResidual.create(),
        StaticSaliency.create(),
    )
    missing = {name for name in dir(opencv_detector) if name[0] != "_"} - set(dir(detector))
    assert missing == {"read", "write", "save"}
    for name in ("empty", "clear", "getImageWidth", "getImageHeight"):
        assert getattr(detector, name)() == getattr(opencv_detector, name)()


def test_set_image_size_sets_work_pixels():
    detector = StaticSaliency("density")
    detector.setImageWidth(90)
    detector.setImageHeight(val=50)
    with pytest.raises(ValueError, match="width and height must be at least 1, got 0"):
        detector.setImageWidth(0)
    assert (detector.getImageWidth(), detector.getImageHeight()) == (90, 50)
    expected = popout.density(CAT[..., 1], work_pixels=4500)
    np.testing.assert_array_equal(detector.computeSaliency(CAT[..., 1])[1], expected)


def test_output_argument_is_filled_when_shape_and_dtype_match():
    detector, gray = StaticSaliency(), CAT[..., 1]
    _, expected = detector.computeSaliency(gray)
    saliency, binary = np.zeros(gray.shape, np.float32), np.zeros(gray.shape, np.uint8)
    assert detector.computeSaliency(gray, binary)[1].dtype == np.float32
    assert not binary.any()
    assert detector.computeSaliency(gray, saliencyMap=saliency)[1] is saliency
    assert detector.computeBinaryMap(saliency, _binaryMap=binary)[1] is binary
    np.testing.assert_array_equal(saliency, expected)
    np.testing.assert_array_equal(binary, detector.computeBinaryMap(expected)[1])
