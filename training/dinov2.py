"""Initializes the accurate model's encoder from the published DINOv2 weights."""

from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from accurate_model import GRID_SIZE, PATCH_SIZE, VisionTransformer
from layers import IMAGENET_MEAN, IMAGENET_STD

DINOV2_NAME = "facebook/dinov2-small"
DINOV2_PATCH_SIZE, DINOV2_GRID_SIZE = 14, 37
BLOCK_LAYER_NAMES = {
    "norm1": "norm1",
    "norm2": "norm2",
    "projection": "attention.output.dense",
    "fc1": "mlp.fc1",
    "fc2": "mlp.fc2",
}


def read_pretrained(source: str) -> dict[str, Tensor]:
    """The tensors of a model, where `source` is a directory or a name on the model hub."""
    if not Path(source).is_dir():
        source = snapshot_download(source, allow_patterns="model.safetensors")
    return load_file(Path(source) / "model.safetensors")


def fold_standardization(kernel: Tensor) -> tuple[Tensor, Tensor]:
    """Converts a kernel for ImageNet-standardized input to a kernel and a bias for RGB − 0.5."""
    kernel = kernel / torch.tensor(IMAGENET_STD)[:, None, None]
    return kernel, kernel.sum((2, 3)) @ (0.5 - torch.tensor(IMAGENET_MEAN))


def load_dinov2(encoder: VisionTransformer, source: str) -> None:
    pretrained = read_pretrained(source)
    # The 16-pixel kernel gives what the 14-pixel kernel gives on the patch resized to 14 pixels.
    impulses = torch.eye(PATCH_SIZE**2).view(-1, 1, PATCH_SIZE, PATCH_SIZE)
    resizing = F.interpolate(impulses, DINOV2_PATCH_SIZE, mode="bicubic").flatten(1)
    kernel, bias = fold_standardization(pretrained["embeddings.patch_embeddings.projection.weight"])
    positions = pretrained["embeddings.position_embeddings"][0]
    grid = positions[1:].T.unflatten(1, (DINOV2_GRID_SIZE, DINOV2_GRID_SIZE))
    state = {
        "patch_embedding.weight": (kernel.flatten(2) @ resizing.T).flatten(1),
        "patch_embedding.bias": pretrained["embeddings.patch_embeddings.projection.bias"] + bias,
        "class_token": pretrained["embeddings.cls_token"][0] + positions[:1],
        "position_embedding": F.interpolate(grid[None], GRID_SIZE, mode="bicubic")[0].flatten(1).T,
    }
    for index in range(len(encoder.blocks)):
        block, layer = f"blocks.{index}", f"encoder.layer.{index}"
        for tensor in "weight", "bias":
            names = [f"{layer}.attention.attention.{p}.{tensor}" for p in ("query", "key", "value")]
            state[f"{block}.qkv.{tensor}"] = torch.cat([pretrained[name] for name in names])
            for name, published_name in BLOCK_LAYER_NAMES.items():
                state[f"{block}.{name}.{tensor}"] = pretrained[f"{layer}.{published_name}.{tensor}"]
        for number in 1, 2:
            state[f"{block}.scale{number}"] = pretrained[f"{layer}.layer_scale{number}.lambda1"]
    encoder.load_state_dict(state)
