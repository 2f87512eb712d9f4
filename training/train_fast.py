"""Trains a teacher, distills it into the fast model, and exports that model's weights.

Run it again to resume from the checkpoints in the --work directory.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import Dataset, default_collate

import fast_losses as losses
from arguments import make_parser
from augmentation import augment_photometric, normalize_contrast
from canvas import resize_to_scene
from dinov2 import DINOV2_NAME
from drawings import render_text_lines
from export import export_model
from faces import label_faces
from fast_model import Logits
from optimization import DEVICE, convert_to_planes, make_autocast, train_model
from photos import Photo, Pixels, read_duts, read_osie
from scenes import SceneGenerator, choose_factory
from teacher import Student, Teacher

INPUT_SIZE = 224
STUDENT_INPUT_SIZES = 192, 224  # those of the global pass and the refinement pass


class Sample(NamedTuple):
    views: Pixels  # 2×H×W×3: one scene, augmented twice
    labels: Pixels  # at stride 2 of INPUT_SIZE
    has_gaze_labels: bool  # then it has no subject labels
    is_photo: bool  # not a composite, so the teacher's outputs are reliable


def make_sample(
    views: list[Pixels], labels: Pixels, has_gaze_labels: bool, is_photo: bool
) -> Sample:
    labels = cv2.resize(labels, (INPUT_SIZE // 2,) * 2, interpolation=cv2.INTER_AREA)
    return Sample(np.stack(views), labels, has_gaze_labels, is_photo)


def make_validation_sample(photo: Photo) -> Sample:
    views = [normalize_contrast(resize_to_scene(photo.image))]
    return make_sample(views, photo.labels, photo.has_gaze_labels, is_photo=True)


class FastDataset(Dataset[Sample]):
    """Unbounded. A sample depends only on its index."""

    def __init__(self, scenes: SceneGenerator) -> None:
        self.scenes = scenes
        self.weights = {
            scenes.make_photo: 55,
            scenes.make_gaze_photo: 6,
            scenes.make_studio_portrait: 4,
            scenes.make_product: 11,
            scenes.make_small_objects: 5,
            scenes.make_framed_photo: 3,
            scenes.make_poster: 3.5,
            scenes.make_page: 2.5,
            scenes.make_shapes: 7.5,
            scenes.make_empty: 2.5,
        }

    def __getitem__(self, index: int) -> Sample:
        rng = np.random.default_rng(index)
        factory = choose_factory(rng, self.weights)
        canvas = factory(rng)
        # The first view is also the teacher's input, so it is augmented less often.
        first = augment_photometric(rng, canvas.image) if rng.random() < 0.3 else canvas.image
        views = [first, augment_photometric(rng, canvas.image)]
        views = [normalize_contrast(view) if rng.random() < 0.8 else view for view in views]
        has_gaze_labels = factory == self.scenes.make_gaze_photo
        is_photo = has_gaze_labels or factory == self.scenes.make_photo
        return make_sample(views, canvas.labels, has_gaze_labels, is_photo)


def resize_planes(planes: Tensor, size: int) -> Tensor:
    return F.interpolate(planes.float(), size, mode="bilinear", antialias=size < planes.shape[2])


def predict_logits(
    model: nn.Module, pixels: Tensor, input_size: int = INPUT_SIZE
) -> tuple[Logits, Tensor]:
    """Runs `model` at `input_size`. Returns its logits at the labels' sizes, and its features."""
    images = resize_planes(convert_to_planes(pixels), input_size)
    with make_autocast():
        logits, features = model(images)
    sizes = INPUT_SIZE // 2, INPUT_SIZE // 8, INPUT_SIZE // 8
    return Logits(*map(resize_planes, logits, sizes, strict=True)), features.float()


def move_to_device(batch: Sample) -> list[Tensor]:
    return [torch.as_tensor(field).to(DEVICE, non_blocking=True) for field in batch]


def compute_batch_loss(
    model: nn.Module, teacher: Teacher | None, batch: Sample, step: int
) -> Tensor:
    views, labels, has_gaze_labels, is_photo = move_to_device(batch)
    first, second = views.unbind(1)
    input_size = STUDENT_INPUT_SIZES[step % 2] if teacher else INPUT_SIZE
    logits, features = predict_logits(model, torch.cat([first, second.flip(2)]), input_size)

    def unflip_second_view(planes: Tensor) -> Tensor:
        return torch.cat([planes[: len(first)], planes[len(first) :].flip(3)])

    def repeat_for_views(values: Tensor) -> Tensor:
        return torch.cat([values, values])

    logits = Logits(*map(unflip_second_view, logits))
    targets = repeat_for_views(convert_to_planes(labels))
    loss = losses.compute_label_loss(logits, targets, repeat_for_views(has_gaze_labels))
    if teacher:
        with torch.no_grad():
            teacher_logits, teacher_features = predict_logits(teacher, first)
        loss += losses.compute_distillation_loss(
            (logits, unflip_second_view(features)),
            (Logits(*map(repeat_for_views, teacher_logits)), repeat_for_views(teacher_features)),
            repeat_for_views(is_photo),
        )
    return loss + losses.compute_consistency_loss(logits)


def validate_model(model: nn.Module, batch: Sample) -> str:
    views, labels, has_gaze_labels, _ = move_to_device(batch)
    logits = predict_logits(model, views[:, 0])[0]
    subject, gaze, heads = losses.split_labels(convert_to_planes(labels))
    mask = (logits.subject > 0).float()
    scores = {
        "subject IoU": losses.compute_soft_iou(mask, subject)[~has_gaze_labels],
        "gaze KL": losses.compute_kl_divergence(logits.gaze, gaze)[has_gaze_labels],
        "heads IoU": losses.compute_soft_iou(logits.heads.sigmoid(), heads, losses.BATCH_AXES)[0],
    }
    return ", ".join(f"{name} {score.mean():.4f}" for name, score in scores.items())


def main() -> None:
    parser = make_parser(__doc__, step_count=16_000, batch_size=128)
    add, source_help = parser.add_argument, "a hub name or a directory"
    add("--osie", type=Path, required=True, help="the parent of stimuli and eye")
    add("--encoder", default="timm/mobilenetv3_small_100.lamb_in1k", help=source_help)
    add("--teacher", default=DINOV2_NAME, help=source_help)
    add("--teacher-steps", type=int, default=1000)
    arguments = parser.parse_args()
    duts_directory, osie_directory, work_directory = arguments.duts, arguments.osie, arguments.work

    duts_faces, osie_faces = work_directory / "DUTS-TR.json", work_directory / "OSIE.json"
    label_faces(duts_directory / "DUTS-TR-Image", arguments.yunet, duts_faces)
    label_faces(osie_directory / "stimuli", arguments.yunet, osie_faces)
    duts, duts_validation = read_duts(duts_directory, duts_faces)
    osie, osie_validation = read_osie(osie_directory, osie_faces)
    dataset = FastDataset(SceneGenerator(duts, osie, render_text_lines(arguments.fonts)))
    validation = default_collate(
        list(map(make_validation_sample, duts_validation + osie_validation))
    )

    def run_stage(
        model: nn.Module,
        teacher: Teacher | None,
        encoder_rate: float,
        decoder_rate: float,
        step_count: int,
    ) -> None:
        train_model(
            model,
            dataset,
            compute_loss=lambda batch, step: compute_batch_loss(model, teacher, batch, step),
            validate=lambda: validate_model(model, validation),
            get_peak_rate=lambda name: encoder_rate if "encoder." in name else decoder_rate,
            step_count=step_count,
            batch_size=arguments.batch,
            checkpoint_path=work_directory / ("student.pt" if teacher else "teacher.pt"),
        )

    torch.manual_seed(0)
    teacher, student = Teacher(arguments.teacher), Student(arguments.encoder)
    run_stage(teacher, None, 4e-5, 1e-3, arguments.teacher_steps)
    run_stage(student, teacher, 1.5e-3, 4e-3, arguments.steps)
    export_model(student.model, arguments.out)


if __name__ == "__main__":
    main()
