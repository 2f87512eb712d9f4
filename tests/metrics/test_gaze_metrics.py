"""The metrics against fixations and fixation densities."""

import numpy as np
import pytest
from scipy import ndimage, stats
from sklearn.metrics import roc_auc_score

from popout import metrics, reference

pytestmark = pytest.mark.simd

_random = np.random.RandomState(0)
MAP, DENSITY, BASELINE = _random.rand(3, 23, 31) ** 4
FIXATED = _random.rand(23, 31) < 0.05
BLOB = np.exp(-(np.linspace(-3, 3, 21)[:, None] ** 2) - np.linspace(-3, 3, 21) ** 2)


def compute_gaze_scores(saliency, density=DENSITY):
    densities = [score(saliency, density) for score in (metrics.cc, metrics.sim, metrics.kl)]
    return [*densities, metrics.information_gain(saliency, FIXATED, baseline=BASELINE)]


# CC, SIM, MIT_KLDiv and information gain, recorded from pysaliency 0.2.22.
@pytest.mark.parametrize(
    ("saliency", "expected"),
    [
        (MAP, [-0.026614422, 0.3144645828, 3.4468114093, -0.8007134645]),
        (MAP - 0.1, [-0.026614422, 0.3144645827, 3.4874343123, -0.8007289721]),
        (0 * MAP, [0.0, 0.4577113569, 0.8161506494, 2.7722427749]),
    ],
)
def test_gaze_metrics_match_pysaliency(saliency, expected):
    assert compute_gaze_scores(saliency) == pytest.approx(expected, abs=1e-7)


def test_kl_and_information_gain_are_finite_for_zero_probability():
    assert metrics.kl(MAP * (MAP > 0.1), DENSITY) == pytest.approx(17.7922040463, abs=1e-9)
    assert metrics.information_gain([[0, 1]], [[1, 0]], [[1, 1]]) == pytest.approx(-51, abs=1e-3)


@pytest.mark.parametrize("width", [2, 3, 7, 8, 9, 17, 1001])
def test_gaze_metrics_match_definitions_at_any_width(width):
    saliency, density = np.random.default_rng(width).random((2, 1, width)) + 0.01
    p, q = saliency[0] / saliency.sum(), density[0] / density.sum()
    assert metrics.cc(saliency, density) == pytest.approx(np.corrcoef(p, q)[0, 1], abs=1e-12)
    assert metrics.sim(saliency, density) == pytest.approx(np.minimum(p, q).sum(), abs=1e-12)
    assert metrics.kl(saliency, density) == pytest.approx(stats.entropy(q, p), abs=1e-11)
    fixated = density == density.max()
    assert metrics.nss(saliency, fixated) == pytest.approx(stats.zscore(p)[q.argmax()], abs=1e-12)


@pytest.mark.parametrize(
    "convert",
    [
        np.uint8,
        np.float16,
        np.int64,
        np.asfortranarray,
        lambda levels: levels.astype(">u2"),
        lambda levels: levels * 1e200,
        lambda levels: levels * 1e-200,
        lambda levels: np.dstack([np.uint8(levels)] * 3),
    ],
)
def test_gaze_metrics_are_invariant_to_dtype_and_scale(convert):
    saliency, density = np.round(255 * MAP), np.round(255 * DENSITY)
    expected = compute_gaze_scores(saliency, density)
    assert compute_gaze_scores(convert(saliency), convert(density)) == pytest.approx(expected)
    assert metrics.nss(convert(saliency), FIXATED) == pytest.approx(metrics.nss(saliency, FIXATED))


def test_information_gain_defaults_to_center_prior():
    prior = reference.centre_prior(MAP.shape, 0.28)
    expected = np.log2((MAP / MAP.sum()) / (prior / prior.sum()))[FIXATED].mean()
    assert metrics.information_gain(MAP, FIXATED) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("sigma", "width"), [(None, 0.03 * 31), (4, 4)])
def test_fixation_density_matches_gaussian_filter(sigma, width):
    blurred = ndimage.gaussian_filter(1.0 * FIXATED, width, mode="mirror")
    density = metrics.fixation_density(FIXATED, sigma)
    np.testing.assert_allclose(density, blurred / blurred.sum(), atol=1e-8)


@pytest.mark.parametrize("power", [1, 50])
def test_shuffled_auc_matches_scikit_learn(power):
    random = np.random.default_rng(0)
    saliency = (random.integers(0, 20, (30, 40)) / 7) ** power
    fixated, same_size = random.random((2, 30, 40)) < 0.05
    larger = random.random((90, 80)) < 0.02
    rows, columns = larger.nonzero()
    positives = saliency[fixated]
    values = np.concatenate([positives, saliency[same_size], saliency[rows // 3, columns // 2]])
    expected = roc_auc_score(np.arange(len(values)) < len(positives), values)
    assert metrics.shuffled_auc(saliency, fixated, [same_size, larger]) == pytest.approx(expected)


@pytest.mark.parametrize("value", [0.1, 0, -3])
def test_gaze_metrics_give_chance_level_for_constant_map(value):
    flat, fixated = np.full((7, 7), value), np.eye(7)
    assert metrics.nss(flat, fixated) == metrics.cc(flat, fixated) == 0
    assert metrics.shuffled_auc(flat, fixated, [fixated[::-1]]) == metrics.auc(flat, fixated) == 0.5
    assert metrics.sim(flat, fixated) == pytest.approx(1 / 7)
    assert metrics.kl(flat, fixated) == pytest.approx(np.log(7))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (metrics.nss, (MAP, 0 * MAP), "fixations is empty"),
        (metrics.nss, (BLOB, BLOB), "fixations is a blurred density"),
        (metrics.shuffled_auc, (MAP, FIXATED, []), "at least one other image"),
        (metrics.information_gain, (BLOB, BLOB), "truth is a blurred density"),
        (metrics.information_gain, (MAP, FIXATED, BLOB), r"baseline has shape \(21, 21\)"),
        (metrics.cc, (MAP, BLOB), r"shape \(23, 31\) and truth \(21, 21\)"),
        (metrics.sim, (MAP, np.nan * MAP), "truth contains NaN"),
        (metrics.kl, (MAP, 0 * MAP), "truth is all zeros"),
        (metrics.kl, (1e308 * MAP, MAP), "saliency has the range .* scale it"),
        (metrics.fixation_density, (FIXATED, 0), "sigma must be in .* got 0"),
        (metrics.fixation_density, (FIXATED, 1e12), r"\(0, 31\]"),
    ],
)
def test_gaze_metrics_reject_invalid_input(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
