"""Writes a model's weights file, after checking the core and the reference against PyTorch."""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from accurate_model import INPUT_SIZE, AccurateModel, QuantizedLinear, quantize_rows
from fast_model import FastModel
from layers import SqueezeExcite
from popout import _core, reference
from popout.reference.weights import encode_weights

ROOT = Path(__file__).parents[1]
MODELS: dict[str, type[FastModel | AccurateModel]] = {"fast": FastModel, "accurate": AccurateModel}
# The maximum difference from PyTorch's probabilities, with the same rounded weights.
FLOAT_TOLERANCE = 1e-3
# The core also rounds the transformer's activations to uint8, so this bounds its mean difference.
QUANTIZED_TOLERANCE = 1e-2


def export_model(model: FastModel | AccurateModel, path: Path | None = None) -> None:
    """Write `model` to `path`, which defaults to the file that the build embeds."""
    model = copy.deepcopy(model).cpu().float().eval()
    fold_batch_norms(model)
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise ValueError("a weight is not finite after rounding: the training has diverged")
    if isinstance(model, FastModel):
        name, tensors = "fast", collect_fast_tensors(model)
    else:
        name, tensors = "accurate", collect_accurate_tensors(model)
    weights = encode_weights({key: tensor.detach().numpy() for key, tensor in tensors.items()})
    for photo in sorted((ROOT / "examples").glob("*.jpg")):
        check_weights(model, weights, photo)
    (path or ROOT / f"cpp/src/models/{name}.weights").write_bytes(weights)


def fold_batch_norms(model: nn.Module) -> None:
    """Fold each batch norm into its convolution, and round all convolutions to float16."""
    for module in list(model.modules()):
        match module, list(module.children()):
            case nn.Sequential(), [nn.Conv2d() as convolution, nn.BatchNorm2d() as norm, _]:
                module[0], module[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            module.half().float()


def collect_block_tensors(blocks: dict[str, nn.Module]) -> dict[str, Tensor]:
    """Return the float16 tensors of each block or single convolution, named by their roles."""
    tensors = {}
    for name, block in blocks.items():
        layers = [layer for layer in block.modules() if isinstance(layer, nn.Conv2d)]
        roles = [""]
        if len(layers) > 1:
            is_gated = any(isinstance(module, SqueezeExcite) for module in block.modules())
            gate_roles = [".squeeze", ".excite"] if is_gated else []
            roles = [".expand", ".depthwise", *gate_roles, ".project"][-len(layers) :]
        for role, layer in zip(roles, layers, strict=True):
            weight = layer.weight.flatten(1) if role in (".squeeze", ".excite") else layer.weight
            tensors[f"{name}{role}.weight"] = weight.half()
            tensors[f"{name}{role}.bias"] = layer.get_parameter("bias").half()
    return tensors


def collect_linear_tensors(
    name: str, layer: QuantizedLinear, layer_scale: Tensor | float = 1
) -> dict[str, Tensor]:
    """Return the int8 weights of `layer`, with `layer_scale` folded into its scales and biases."""
    integers, scales = quantize_rows(layer.weight)
    groups = integers.unflatten(1, (-1, 8, 2, 2))
    if max(signed.relu().sum((2, 4)).max() for signed in (groups, -groups)) > 128:
        raise ValueError(f"the weights of {name} could overflow the core's int16 accumulators")
    return {
        f"{name}.weight": integers.to(torch.int8),
        f"{name}.scale": scales[:, 0] * layer_scale,
        f"{name}.weight_sum": integers.sum(1),
        f"{name}.bias": layer.bias * layer_scale,
    }


def get_named_children(name: str, module: nn.Module) -> dict[str, nn.Module]:
    return {f"{name}.{child_name}": child for child_name, child in module.named_children()}


def collect_fast_tensors(model: FastModel) -> dict[str, Tensor]:
    blocks: dict[str, nn.Module] = {"stem": model.encoder.stem}
    for stride, stage in zip((4, 8, 16, 32), model.encoder.stages, strict=True):
        blocks |= get_named_children(f"stage{stride}", stage)
    blocks |= get_named_children("top", model.top)
    for name in "merge16", "merge8", "merge4", "subject":
        blocks[name] = model.get_submodule(name)
    blocks |= get_named_children("gaze", model.gaze) | get_named_children("heads", model.heads)
    return collect_block_tensors(blocks)


def collect_accurate_tensors(model: AccurateModel) -> dict[str, Tensor]:
    encoder = model.encoder
    tensors = collect_linear_tensors("patch_embedding", encoder.patch_embedding)
    tensors |= dict(encoder.named_parameters(recurse=False))
    for name, block in get_named_children("blocks", encoder.blocks).items():
        for norm_name in "norm1", "norm2":
            tensors |= dict(block.get_submodule(norm_name).named_parameters(f"{name}.{norm_name}"))
        tensors |= collect_linear_tensors(f"{name}.qkv", block.qkv)
        tensors |= collect_linear_tensors(f"{name}.projection", block.projection, block.scale1)
        tensors |= collect_linear_tensors(f"{name}.fc1", block.fc1)
        tensors |= collect_linear_tensors(f"{name}.fc2", block.fc2, block.scale2)
    tensors |= collect_linear_tensors("neck", model.neck)
    block_names = "decode16", "detail2", "merge4", "merge2", "decode2", "subject"
    blocks = {name: model.get_submodule(name) for name in block_names}
    for name in "decode8", "detail4", "decode4":
        blocks |= get_named_children(name, model.get_submodule(name))
    return tensors | collect_block_tensors(blocks)


@torch.no_grad()
def check_weights(model: FastModel | AccurateModel, weights: bytes, photo: Path) -> None:
    """Raise unless the core and the reference, with `weights`, match `model` on `photo`."""
    rgb = np.asarray(Image.open(photo).resize((INPUT_SIZE, INPUT_SIZE)), np.float32) / 255
    channels = rgb.transpose(2, 0, 1)
    outputs = model(torch.from_numpy(channels)[None])
    if isinstance(model, FastModel):
        expected = [plane.numpy() for output in outputs for plane in output[0]]
        reference_errors = compute_errors([*reference.run_network(rgb, weights)], expected)
        core_errors = compute_errors([*_core.run_fast_model(channels, weights=weights)], expected)
        is_core_close = core_errors.max() < FLOAT_TOLERANCE
    else:
        expected = [outputs[0, 0].numpy()]
        reference_errors = compute_errors([reference.run_accurate_network(rgb, weights)], expected)
        core_errors = compute_errors(
            [_core.run_accurate_model(channels, weights=weights)], expected
        )
        is_core_close = core_errors.mean() < QUANTIZED_TOLERANCE
    report = (
        f"{photo.name}: the reference differs from PyTorch by up to {reference_errors.max():.1e}, "
        f"and the core by {core_errors.max():.1e} (mean {core_errors.mean():.1e})"
    )
    if not (is_core_close and reference_errors.max() < FLOAT_TOLERANCE):
        raise ValueError(f"{report}: do all three define the same graph?")
    print(report)


def compute_errors(actual: list[np.ndarray], expected: list[np.ndarray]) -> np.ndarray:
    """Return the absolute differences between the logits' probabilities, flattened."""
    pairs = zip(actual, expected, strict=True)
    return np.concatenate([abs(np.tanh(a / 2) - np.tanh(b / 2)).ravel() / 2 for a, b in pairs])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the model's state_dict, as safetensors")
    parser.add_argument("--model", choices=MODELS, required=True)
    parser.add_argument("--out", type=Path, help="default: the file that the build embeds")
    arguments = parser.parse_args()
    trained = MODELS[arguments.model]()
    trained.load_state_dict(load_file(arguments.checkpoint))
    export_model(trained, arguments.out)
