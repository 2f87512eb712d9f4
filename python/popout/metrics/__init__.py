"""Metrics for saliency maps, against ground-truth masks or eye fixations.

>>> import numpy as np
>>> from popout import metrics
>>> mask = np.zeros((30, 40), bool)
>>> mask[10:20, 10:30] = True
>>> scores = metrics.object_scores(mask * 0.8, mask)
>>> scores.auc, scores.mae
(1.0, 0.0)
"""

from .density_metrics import cc, kl, sim
from .evaluation import evaluate
from .fixation_metrics import fixation_density, information_gain, nss, shuffled_auc
from .mask_metrics import (
    auc,
    e_measure,
    iou,
    mae,
    max_f,
    precision_recall_curve,
    roc_curve,
    s_measure,
    weighted_f,
)
from .mask_summary import ObjectScores, mean_scores, object_scores
from .report import Evaluation

__all__ = [
    "Evaluation",
    "ObjectScores",
    "auc",
    "cc",
    "e_measure",
    "evaluate",
    "fixation_density",
    "information_gain",
    "iou",
    "kl",
    "mae",
    "max_f",
    "mean_scores",
    "nss",
    "object_scores",
    "precision_recall_curve",
    "roc_curve",
    "s_measure",
    "shuffled_auc",
    "sim",
    "weighted_f",
]
