"""Trains the accurate model from DINOv2-Small, and exports its weights.

Run it again to resume from the checkpoint in the --work directory.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import Dataset

from accurate_model import BLOCK_COUNT, AccurateModel
from arguments import make_parser
from augmentation import augment_photometric, normalize_contrast
from canvas import resize_to_scene
from dinov2 import DINOV2_NAME, load_dinov2
from drawings import render_text_lines
from export import export_model
from faces import label_faces
from optimization import DEVICE, convert_to_planes, make_autocast, train_model
from photos import SUBJECT, Photo, Pixels, read_duts
from scenes import SceneGenerator, choose_factory

# Peak learning rates. Each block of the encoder has LAYER_DECAY times the rate of the next.
ENCODER_RATE, DECODER_RATE, LAYER_DECAY = 8e-5, 3e-3, 0.85
BOUNDARY_WEIGHT = 5


class AccurateDataset(Dataset[Pixels]):
    """Unbounded. A sample is H×W×4, RGB and the subject's alpha, and depends only on its index."""

    def __init__(self, scenes: SceneGenerator) -> None:
        self.weights = {
            scenes.make_photo: 54,
            scenes.make_portrait: 7,
            scenes.make_studio_portrait: 2.5,
            scenes.make_product: 9,
            scenes.make_assembly: 6,
            scenes.make_bottle: 2.5,
            scenes.make_furry_object: 3.5,
            scenes.make_potted_plant: 2.5,
            scenes.make_drawn_figure: 3,
            scenes.make_small_objects: 2,
            scenes.make_framed_photo: 1,
            scenes.make_shapes: 3,
            scenes.make_logo: 1.5,
            scenes.make_spanning_object: 1,
            scenes.make_object_on_grid: 1,
            scenes.make_empty: 1.5,
        }

    def __getitem__(self, index: int) -> Pixels:
        rng = np.random.default_rng(index)
        canvas = choose_factory(rng, self.weights)(rng)
        image = augment_photometric(rng, canvas.image) if rng.random() < 0.6 else canvas.image
        return np.dstack(
            [normalize_contrast(image) if rng.random() < 0.85 else image, canvas.alpha]
        )


def make_validation_sample(photo: Photo) -> Pixels:
    image, labels = resize_to_scene(photo.image), resize_to_scene(photo.labels)
    return np.dstack([normalize_contrast(image), labels[..., SUBJECT]])


def compute_boundary_weighted_loss(logits: Tensor, alpha: Tensor) -> Tensor:
    """Cross entropy plus soft IoU loss, both weighted toward the boundary of `alpha`."""
    local_mean = F.avg_pool2d(F.avg_pool2d(alpha, 4), 5, 1, 2, count_include_pad=False)
    local_mean = F.interpolate(local_mean, scale_factor=4, mode="bilinear")
    weights = 1 + BOUNDARY_WEIGHT * (local_mean - alpha).abs()

    def sum_weighted(values: Tensor | float) -> Tensor:
        return (values * weights).sum((1, 2, 3))

    errors = F.binary_cross_entropy_with_logits(logits, alpha, reduction="none")
    # These forms, unlike a product, are optimal at a fractional alpha.
    intersection = sum_weighted(torch.minimum(logits.sigmoid(), alpha))
    union = sum_weighted(torch.maximum(logits.sigmoid(), alpha))
    smoothing = 200  # pixels, so that an empty scene has a gradient
    iou = (intersection + smoothing) / (union + smoothing)
    return (sum_weighted(errors) / sum_weighted(1) + 1 - iou).mean()


def compute_batch_loss(model: AccurateModel, planes: Tensor) -> Tensor:
    with make_autocast():
        logits = model(planes[:, :3])
    return compute_boundary_weighted_loss(logits.float(), planes[:, 3:])


def validate_model(model: AccurateModel, samples: Tensor) -> str:
    scores = []
    for planes in map(convert_to_planes, samples.split(64)):
        with make_autocast():
            actual, expected = model(planes[:, :3]) > 0, planes[:, 3:] > 0.5
        union = (actual | expected).sum((1, 2, 3)).clamp(min=1)
        scores.append((actual & expected).sum((1, 2, 3)) / union)
    return f"IoU {torch.cat(scores).mean():.4f}"


def get_peak_rate(name: str) -> float:
    match name.split("."):
        case ["encoder", "blocks", index, *_]:
            return ENCODER_RATE * LAYER_DECAY ** (BLOCK_COUNT - 1 - int(index))
        case ["encoder", *_]:
            return ENCODER_RATE * LAYER_DECAY**BLOCK_COUNT
        case _:
            return DECODER_RATE


def main() -> None:
    parser = make_parser(__doc__, step_count=14_000, batch_size=64)
    parser.add_argument("--encoder", default=DINOV2_NAME, help="a hub name or a directory")
    parser.add_argument("--initial", type=Path, help="a state dict of the encoder to start from")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    model = AccurateModel()
    if arguments.initial:
        model.encoder.load_state_dict(load_file(arguments.initial))
    else:
        load_dinov2(model.encoder, arguments.encoder)

    face_file = arguments.work / "DUTS-TR.json"
    label_faces(arguments.duts / "DUTS-TR-Image", arguments.yunet, face_file)
    photos, validation_photos = read_duts(arguments.duts, face_file)
    validation = torch.from_numpy(np.stack([make_validation_sample(p) for p in validation_photos]))
    compute_loss = torch.compile(compute_batch_loss, disable=DEVICE == "cpu")
    train_model(
        model,
        AccurateDataset(SceneGenerator(photos, [], render_text_lines(arguments.fonts))),
        compute_loss=lambda batch, _: compute_loss(model, convert_to_planes(batch)),
        validate=lambda: validate_model(model, validation),
        get_peak_rate=get_peak_rate,
        step_count=arguments.steps,
        batch_size=arguments.batch,
        checkpoint_path=arguments.work / "accurate.pt",
    )
    export_model(model, arguments.out)


if __name__ == "__main__":
    main()
