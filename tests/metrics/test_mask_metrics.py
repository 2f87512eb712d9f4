"""The metrics against ground-truth masks."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from sklearn import metrics as sklearn

from popout import metrics


def make_random_pair(seed, shape=(37, 53), low=0, high=255):
    """A noisy 8-bit map that spans low..high and correlates with a rectangular mask."""
    random = np.random.RandomState(seed)
    mask = np.zeros(shape, bool)
    top, left = random.randint(0, shape[0] // 2), random.randint(0, shape[1] // 2)
    mask[top : top + shape[0] // 3 + 1, left : left + shape[1] // 3 + 1] = True
    values = random.rand(*shape) + 0.4 * mask
    values = low + (high - low) * (values - values.min()) / np.ptp(values)
    return np.round(values).astype(np.uint8), mask


def make_edge_case_pair(name):
    saliency, mask = make_random_pair(3)
    one_pixel = np.zeros_like(mask)
    one_pixel[5, 7] = True
    return {
        "plain": (saliency, mask),
        "narrow range": make_random_pair(4, low=40, high=171),
        "even sides": make_random_pair(5, (10, 16)),
        "perfect": (mask * np.uint8(255), mask),
        "inverted": (~mask * np.uint8(255), mask),
        "black": (np.zeros_like(saliency), mask),
        "flat": (np.full_like(saliency, 51), mask),
        "empty mask": (saliency, np.zeros_like(mask)),
        "full mask": (saliency, np.ones_like(mask)),
        "one pixel": (saliency, one_pixel),
    }[name]


SCORES = "s_measure", "max_f", "mae", "iou", "e_measure", "weighted_f"
# Those scores, recorded from PySODMetrics 1.6.2 on `make_edge_case_pair`.
PYSODMETRICS = {
    "plain": (0.5099952012, 0.7907366071, 0.3559068502, 0.2341857335, 0.4179000868, 0.2395275473),
    "narrow range": (
        0.5059432081,
        0.7642694064,
        0.3545200104,
        0.2182539683,
        0.4179551064,
        0.2389388251,
    ),
    "even sides": (0.515922653, 0.7558139535, 0.3659558824, 0.25, 0.4254101938, 0.3318972417),
    "perfect": (1.0, 1.0, 0.0, 1.0, 0.9975790218, 1.0),
    "inverted": (0.0, 0.1497636865, 1.0, 0.0, 0.0009770607, 0.0),
    "black": (0.440336563, 0.1497636865, 0.119326874, 0.0, 0.250127551, 0.0),
    "flat": (0.4525441226, 0.1497636865, 0.2715961244, 0.0, 0.250127551, 0.1080776826),
    "empty mask": (0.6044135145, 0.0, 0.3955864855, 0.0, 0.6023596939, 0.0),
    "full mask": (0.3955864855, 1.0, 0.6044135145, 0.3482916879, 0.3981505102, 0.6795135313),
    "one pixel": (0.3790945748, 0.0006906444, 0.3960564338, 0.0, 0.2602575443, 5.27501e-05),
}


@pytest.mark.parametrize("name", PYSODMETRICS)
def test_object_scores_match_pysodmetrics(name):
    pair = make_edge_case_pair(name)
    all_scores = metrics.object_scores(*pair)
    for score, value in zip(SCORES, PYSODMETRICS[name], strict=True):
        # The weighted F's pixel loops are in single precision.
        tolerance = 1e-7 if score == "weighted_f" else 1e-9
        assert getattr(all_scores, score) == pytest.approx(value, abs=tolerance)
        assert getattr(metrics, score)(*pair) == getattr(all_scores, score)


@pytest.mark.parametrize("shape", [(37, 53), (2, 129), (131, 3)])
def test_mask_metrics_match_scikit_learn(shape):
    saliency, mask = make_random_pair(1, shape)
    truth, levels = mask.ravel(), saliency.ravel()
    assert metrics.auc(saliency, mask) == pytest.approx(sklearn.roc_auc_score(truth, levels))
    assert metrics.iou(saliency, mask) == pytest.approx(sklearn.jaccard_score(truth, levels > 127))
    error = sklearn.mean_absolute_error(truth, levels / 255)
    assert metrics.mae(saliency, mask) == pytest.approx(error)

    *roc, thresholds = sklearn.roc_curve(truth, levels, drop_intermediate=False)
    actual = np.array(metrics.roc_curve(saliency, mask))
    np.testing.assert_allclose(actual[:, thresholds[1:].astype(int)], np.array(roc)[:, 1:])

    *curve, thresholds = sklearn.precision_recall_curve(truth, levels)
    actual = np.array(metrics.precision_recall_curve(saliency, mask))
    np.testing.assert_allclose(actual[:, thresholds.astype(int)], np.array(curve)[:, :-1])

    image_scores = [sklearn.fbeta_score(truth, levels >= t, beta=0.3**0.5) for t in thresholds]
    assert metrics.max_f(saliency, mask) == pytest.approx(max(image_scores))


def compute_reference_weighted_f(values, mask):
    distances, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    errors = np.abs(values - mask)
    kernel = np.exp(-(np.mgrid[-3:4, -3:4] ** 2).sum(0) / 50)
    blurred = ndimage.convolve(errors[tuple(nearest)], kernel / kernel.sum(), mode="constant")
    true_positives = mask.sum() - np.minimum(errors, blurred)[mask].sum()
    false_positives = (errors * (2 - 0.5 ** (distances / 5)))[~mask].sum()
    precision, recall = (
        true_positives / (true_positives + false_positives),
        true_positives / mask.sum(),
    )
    return 2 * precision * recall / (precision + recall)


def compute_reference_e_measure(levels, mask):
    total = 0
    for threshold in range(256):
        a, b = (plane - plane.mean() for plane in (levels >= threshold, mask))
        total += ((1 + 2 * a * b / (a * a + b * b)) ** 2 / 4).sum() / (mask.size - 1)
    return total / 256


@pytest.mark.parametrize("shape", [(37, 53), (1, 40), (40, 1), (2, 129), (67, 5)])
@pytest.mark.parametrize("foreground_fraction", [0.005, 0.05, 0.7])
def test_weighted_f_and_e_measure_match_definitions_on_random_masks(shape, foreground_fraction):
    random = np.random.default_rng(0)
    levels, mask = (
        random.integers(0, 256, shape, np.uint8),
        random.random(shape) < foreground_fraction,
    )
    levels[0, 0], levels[-1, -1], mask[-1, -1] = 0, 255, True
    expected = compute_reference_weighted_f(levels / 255, mask)
    assert metrics.weighted_f(levels, mask) == pytest.approx(expected, abs=1e-7)
    assert metrics.e_measure(levels, mask) == pytest.approx(
        compute_reference_e_measure(levels, mask)
    )


@pytest.mark.parametrize(
    "sharpen",
    [
        lambda values: values**40,
        lambda values: np.float32(values**12),
        lambda values: np.exp(600 * values - 600),
        lambda values: np.uint16(65535 * values**12),
        lambda values: np.where(values == 1, 1e9, values),
        lambda values: 1 - np.exp(-30 * values),
    ],
)
def test_auc_and_max_f_use_unquantized_values_of_peaked_map(sharpen):
    levels, mask = make_random_pair(1)
    saliency = sharpen(levels / 255)
    flat = mask.ravel(), saliency.ravel().astype(float)  # scikit-learn sums in the scores' type
    precision, recall, _ = sklearn.precision_recall_curve(*flat)
    best_f = (1.3 * precision * recall / (0.3 * precision + recall)).max()
    expected = pytest.approx((sklearn.roc_auc_score(*flat), best_f), abs=1e-12)
    assert (metrics.auc(saliency, mask), metrics.max_f(saliency, mask)) == expected
    all_scores = metrics.object_scores(saliency, mask)
    assert (all_scores.auc, all_scores.max_f) == expected


@pytest.mark.parametrize("corner", [(0, 0), (0, -1), (-1, 0), (-1, -1)])
def test_s_measure_is_one_for_perfect_map_with_corner_object(corner):
    mask = np.zeros((9, 12), bool)
    mask[corner] = True
    assert metrics.s_measure(mask, mask) == pytest.approx(1)


@pytest.mark.parametrize(
    "convert",
    [
        lambda levels: levels / 255,
        lambda levels: levels.astype(np.float32) * 1e-9,
        lambda levels: (levels / 255).astype(np.float16),
        lambda levels: (levels.astype(np.int16) - 128).astype(np.int8),
        lambda levels: (levels.astype(np.uint16) * 257).astype(">u2"),
        lambda levels: np.dstack([levels] * 3),
        lambda levels: np.dstack([np.full_like(levels, 255), levels]),
        np.asfortranarray,
        Image.fromarray,
    ],
)
def test_s_measure_is_invariant_to_map_dtype_and_layout(convert):
    saliency, mask = make_random_pair(2)
    assert metrics.s_measure(convert(saliency), mask) == metrics.s_measure(saliency, mask)


@pytest.mark.parametrize(
    "convert",
    [
        lambda mask: mask.astype(np.uint8),
        lambda mask: np.where(mask, 128, 127).astype(np.uint8),
        lambda mask: mask * np.uint16(65535),
        lambda mask: np.where(mask, 0.9, 0.2),
        lambda mask: mask * (1 + np.arange(mask.shape[1]) % 5),
        lambda mask: mask[..., None] * np.uint8([128, 0, 0]),
        lambda mask: mask[..., None] * np.uint8([0, 0, 0, 255]),
        lambda mask: np.dstack([np.full(mask.shape, 255), mask * 255]).astype(np.uint8),
        lambda mask: np.asarray(Image.fromarray(mask)),
        lambda mask: np.repeat(mask, 2, axis=1)[:, ::2],
    ],
)
def test_s_measure_is_invariant_to_mask_encoding(convert):
    saliency, mask = make_random_pair(2)
    assert metrics.s_measure(saliency, convert(mask)) == metrics.s_measure(saliency, mask)


def test_mean_scores_max_f_uses_one_threshold():
    mask = [[1, 1, 0, 0]]
    image_scores = [
        metrics.object_scores(m, mask) for m in ([[1, 0.9, 0.8, 0]], [[1, 0.2, 0.1, 0]])
    ]
    assert [score.max_f for score in image_scores] == [1, 1]
    assert metrics.mean_scores(image_scores).max_f == pytest.approx((1 + 1.3 * 0.5 / 0.8) / 2)


def test_mean_scores_excludes_empty_mask_from_auc_only():
    means = metrics.mean_scores(metrics.object_scores([[1, 0]], m) for m in ([[1, 0]], [[0, 0]]))
    assert (means.auc, means.mae) == (1, 0.25)
    assert np.isfinite(means.false_positive_rate).all()


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (metrics.mae, (np.eye(3), np.eye(4)), r"shape \(3, 3\) and mask \(4, 4\)"),
        (metrics.mae, (np.ones(3), np.ones(3)), r"saliency has shape \(3,\)"),
        (metrics.mae, (np.ones((0, 3)), np.ones((0, 3))), r"saliency has shape \(0, 3\)"),
        (metrics.mae, ([[np.nan, 1]], [[0, 1]]), "saliency contains NaN"),
        (metrics.mae, ([[0, 1]], [[np.inf, 1]]), "mask contains NaN"),
        (metrics.mae, ([[[255, 0, 0], [0, 0, 255]]], [[1, 0]]), "in color"),
        (metrics.auc, (np.eye(3), np.zeros((3, 3))), "empty or full"),
        (metrics.roc_curve, (np.eye(3), np.ones((3, 3))), "empty or full"),
        (metrics.mean_scores, ([],), "scores is empty"),
    ],
)
def test_mask_metrics_reject_invalid_input(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_mae_rejects_complex_dtype():
    with pytest.raises(TypeError, match="saliency has type complex128"):
        metrics.mae(np.eye(2) * 1j, np.eye(2))


def test_mean_scores_max_f_is_zero_for_empty_masks():
    assert metrics.mean_scores([metrics.object_scores([[0.3, 0.1]], [[0, 0]])]).max_f == 0
