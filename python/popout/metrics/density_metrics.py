"""Metrics against a fixation density."""

from .._files import ImageLike
from .distribution import Distribution, make_truth_distribution
from .inputs import check_same_shape, read_map


def cc(saliency: ImageLike, truth: ImageLike) -> float:
    """Pearson's correlation coefficient, from −1 to 1. A constant map scores 0.

    `saliency` and `truth` are H×W arrays, images or paths.

    >>> round(cc([[1, 2, 3]], [[1, 3, 2]]), 6)
    0.5
    """
    return Distribution.compute_cc(*_read_distributions(saliency, truth))


def sim(saliency: ImageLike, truth: ImageLike) -> float:
    """Similarity, from 0 to 1: the histogram intersection, after each is scaled to sum to 1.

    `saliency` and `truth` are H×W arrays, images or paths.

    >>> sim([[1, 1, 0]], [[0, 5, 5]])
    0.5
    """
    return Distribution.compute_sim(*_read_distributions(saliency, truth))


def kl(saliency: ImageLike, truth: ImageLike) -> float:
    """The Kullback-Leibler divergence of the map from the truth, in nats. Lower is better.

    `saliency` and `truth` are H×W arrays, images or paths. Each is scaled to sum to 1.

    >>> round(kl([[1, 1]], [[1, 0]]), 3)
    0.693
    """
    return Distribution.compute_kl(*_read_distributions(saliency, truth))


def _read_distributions(saliency: ImageLike, truth: ImageLike) -> tuple[Distribution, Distribution]:
    values, density = read_map(saliency), read_map(truth, "truth")
    check_same_shape(values, density, "truth")
    return Distribution(values), make_truth_distribution(density)
