"""The teacher and the student of the fast model's distillation. Both start from public weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import Dinov2Model

from accurate_model import EMBEDDING_SIZE
from dinov2 import DINOV2_PATCH_SIZE, fold_standardization, read_pretrained
from fast_model import FastModel, Logits
from layers import IMAGENET_MEAN, IMAGENET_STD

SQUEEZE_EXCITE_LAYERS = "se.conv_reduce", "se.conv_expand"


class Teacher(nn.Module):
    """DINOv2-Small, in which each token gives the logits of its own patch, at stride 2."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.encoder = Dinov2Model.from_pretrained(source, dtype=torch.float32)
        self.decoder = nn.Sequential(
            nn.Conv2d(4 * EMBEDDING_SIZE, EMBEDDING_SIZE, 1),
            nn.GELU(),
            nn.Conv2d(EMBEDDING_SIZE, EMBEDDING_SIZE, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(EMBEDDING_SIZE, 4 * (DINOV2_PATCH_SIZE // 2) ** 2, 1),
            nn.PixelShuffle(DINOV2_PATCH_SIZE // 2),
        )
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN)[:, None, None])
        self.std = nn.Buffer(torch.tensor(IMAGENET_STD)[:, None, None])

    def forward(self, images: Tensor) -> tuple[Logits, Tensor]:
        """The logits, and the target features for the student."""
        states = self.encoder((images - self.mean) / self.std, output_hidden_states=True)
        grid_shape = (images.shape[2] // DINOV2_PATCH_SIZE,) * 2
        grids = [
            self.encoder.layernorm(tokens)[:, 1:].unflatten(1, grid_shape).permute(0, 3, 1, 2)
            for tokens in states.hidden_states[3::3]
        ]
        logits = self.decoder(torch.cat(grids, 1))
        coarse = F.avg_pool2d(logits, 4)
        return Logits(logits[:, :1], coarse[:, 1:2], coarse[:, 2:]), grids[-1]


class Student(nn.Module):
    """The fast model, with a projection onto the teacher's features that is not exported."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.model = FastModel()
        self.projection = nn.Sequential(
            nn.Conv2d(96, 576, 1), nn.Hardswish(), nn.Conv2d(576, EMBEDDING_SIZE, 1)
        )
        load_mobilenet(self.model.encoder, read_pretrained(source))

    def forward(self, images: Tensor) -> tuple[Logits, Tensor]:
        stride32, *decoded = self.model.compute_features(images)
        return self.model.compute_logits(*decoded), self.projection(stride32)


def load_mobilenet(encoder: nn.Module, weights: dict[str, Tensor]) -> None:
    """Loads timm's layers, which have the same order as `encoder`'s but other names."""
    weights["conv_stem.weight"], bias = fold_standardization(weights["conv_stem.weight"])
    weights["bn1.running_mean"] -= bias
    names = ["conv_stem", "bn1"]
    first_layers = "conv_dw", "bn1", *SQUEEZE_EXCITE_LAYERS, "conv_pw", "bn2"
    names += [f"blocks.0.0.{layer}" for layer in first_layers]
    for block in sorted({key[:10] for key in weights if ".conv_pwl." in key}):
        layers = "conv_pw", "bn1", "conv_dw", "bn2", *SQUEEZE_EXCITE_LAYERS, "conv_pwl", "bn3"
        names += [f"{block}.{layer}" for layer in layers if f"{block}.{layer}.weight" in weights]
    modules = [m for m in encoder.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
    for module, name in zip(modules, names, strict=True):
        module.load_state_dict({key: weights[f"{name}.{key}"] for key in module.state_dict()})
