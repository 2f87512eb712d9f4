"""The losses of the fast model and of its teacher."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fast_model import Logits
from photos import GAZE, HEADLINES, HEADS, SUBJECT

SAMPLE_AXES, BATCH_AXES = (1, 2, 3), (0, 2, 3)


def compute_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none").mean(SAMPLE_AXES)


def compute_soft_iou(
    probability: Tensor, target: Tensor, axes: tuple[int, ...] = SAMPLE_AXES
) -> Tensor:
    intersection = (probability * target).sum(axes)
    return (intersection + 1) / ((probability + target).sum(axes) - intersection + 1)


def compute_kl_divergence(logits: Tensor, density: Tensor) -> Tensor:
    """`density` need not be normalized."""
    target = F.normalize(density.flatten(1), p=1)
    return F.kl_div(logits.flatten(1).log_softmax(1), target, reduction="none").sum(1)


def split_labels(labels: Tensor) -> Logits:
    """The target of each output, from label planes at stride 2."""
    coarse = F.avg_pool2d(labels, 4)
    return Logits(labels[:, SUBJECT, None], coarse[:, GAZE, None], coarse[:, HEADS : HEADLINES + 1])


def compute_label_loss(logits: Logits, labels: Tensor, has_gaze_labels: Tensor) -> Tensor:
    subject, gaze, heads = split_labels(labels)
    subject_iou = compute_soft_iou(logits.subject.sigmoid(), subject)
    subject_loss = compute_cross_entropy(logits.subject, subject) + 1 - subject_iou
    gaze_loss = 0.5 * compute_kl_divergence(logits.gaze, gaze)
    # Heads are few and small, so their IoU is computed over the whole batch.
    head_iou = compute_soft_iou(logits.heads.sigmoid(), heads, BATCH_AXES).mean()
    head_loss = 5 * compute_cross_entropy(logits.heads, heads).mean() + 0.4 * (1 - head_iou)
    return torch.where(has_gaze_labels, gaze_loss, subject_loss).mean() + head_loss


def compute_distillation_loss(
    student: tuple[Logits, Tensor], teacher: tuple[Logits, Tensor], is_photo: Tensor
) -> Tensor:
    """Matches the teacher's gaze on every scene, and its other logits and features on photos."""
    (logits, features), (teacher_logits, target_features) = student, teacher
    gaze = compute_kl_divergence(logits.gaze, teacher_logits.gaze.flatten(1).softmax(1))
    subject = compute_cross_entropy(logits.subject, teacher_logits.subject.sigmoid())
    heads = compute_cross_entropy(logits.heads, teacher_logits.heads.sigmoid())
    target_features = F.adaptive_avg_pool2d(target_features, features.shape[2:])
    similarity = F.cosine_similarity(features, target_features).mean((1, 2))
    return (0.4 * gaze + is_photo * (subject + 2 * heads + 1 - similarity)).mean()


def compute_consistency_loss(logits: Logits) -> Tensor:
    """The halves of the batch are two views of the same scenes, so their subjects should agree."""
    first, second = logits.subject.sigmoid().chunk(2)
    return 2 * F.mse_loss(first, second)
