"""The models' layers and convolutional blocks, on H×W×C arrays."""

from collections.abc import Callable

import numpy as np

from .resampling import Floats, resize
from .weights import Tensors


class Layers:
    """A layer `name` reads the tensors `name`.weight and `name`.bias."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors

    def read_tensor(self, name: str, *shape: int) -> Floats:
        tensor = self.tensors[name]
        if tensor.shape != shape:
            raise ValueError(f"tensor {name!r} must have shape {shape}, got {tensor.shape}")
        return tensor.astype(np.float32)

    def convolve(
        self, name: str, x: Floats, output_count: int, kernel_size: int = 1, stride: int = 1
    ) -> Floats:
        shape = output_count, x.shape[2], kernel_size, kernel_size
        weight = self.read_tensor(f"{name}.weight", *shape)
        windows = extract_windows(x, kernel_size, stride)
        products = np.tensordot(windows, weight, ((2, 3, 4), (1, 2, 3)))
        return products + self.read_tensor(f"{name}.bias", output_count)

    def convolve_depthwise(self, name: str, x: Floats, kernel_size: int, stride: int = 1) -> Floats:
        weight = self.read_tensor(f"{name}.weight", x.shape[2], 1, kernel_size, kernel_size)
        windows = extract_windows(x, kernel_size, stride)
        products: Floats = np.einsum("yxcij,cij->yxc", windows, weight[:, 0])
        return products + self.read_tensor(f"{name}.bias", x.shape[2])

    def apply_fully_connected(self, name: str, x: Floats, output_count: int) -> Floats:
        weight = self.read_tensor(f"{name}.weight", output_count, x.shape[2])
        products: Floats = x @ weight.T
        return products + self.read_tensor(f"{name}.bias", output_count)

    def relu(self, x: Floats) -> Floats:
        return np.maximum(x, 0)

    def hardsigmoid(self, x: Floats) -> Floats:
        return np.clip(x / 6 + 0.5, 0, 1)

    def hardswish(self, x: Floats) -> Floats:
        return x * self.hardsigmoid(x)

    def average_pixels(self, x: Floats) -> Floats:
        means: Floats = x.mean((0, 1), keepdims=True)
        return means

    def upsample_2x(self, x: Floats) -> Floats:
        return resize(x, (2 * x.shape[0], 2 * x.shape[1]))

    def pixel_shuffle(self, x: Floats) -> Floats:
        """Each four consecutive channels become the 2×2 pixels of one channel."""
        height, width, _ = x.shape
        blocks = x.reshape(height, width, -1, 2, 2)
        return blocks.transpose(0, 3, 1, 4, 2).reshape(2 * height, 2 * width, -1)

    def run_inverted_residual(
        self,
        name: str,
        x: Floats,
        expanded_count: int,
        output_count: int,
        kernel_size: int = 3,
        stride: int = 1,
        squeezed_count: int = 0,
        activate: Callable[[Floats], Floats] | None = None,
    ) -> Floats:
        """MobileNetV3's block. `activate` defaults to ReLU."""
        activate = activate or self.relu
        y = x
        if expanded_count != x.shape[2]:
            y = activate(self.convolve(f"{name}.expand", x, expanded_count))
        y = activate(self.convolve_depthwise(f"{name}.depthwise", y, kernel_size, stride))
        if squeezed_count:
            means = self.average_pixels(y)
            gate = self.relu(self.apply_fully_connected(f"{name}.squeeze", means, squeezed_count))
            gate = self.apply_fully_connected(f"{name}.excite", gate, expanded_count)
            y = y * self.hardsigmoid(gate)
        y = self.convolve(f"{name}.project", y, output_count)
        return x + y if stride == 1 and output_count == x.shape[2] else y

    def run_separable(
        self, name: str, x: Floats, output_count: int, kernel_size: int = 3
    ) -> Floats:
        x = self.relu(self.convolve_depthwise(f"{name}.depthwise", x, kernel_size))
        return self.relu(self.convolve(f"{name}.project", x, output_count))

    def run_merge(
        self, name: str, coarse: Floats, fine: Floats, output_count: int, kernel_size: int = 3
    ) -> Floats:
        merged = self.upsample_2x(coarse) + self.convolve(f"{name}.expand", fine, coarse.shape[2])
        return self.run_separable(name, merged, output_count, kernel_size)


def extract_windows(x: Floats, kernel_size: int, stride: int) -> Floats:
    """Return the zero-padded windows of `x` as H×W×C×kernel_size×kernel_size."""
    padded = np.pad(x, [(kernel_size // 2,) * 2] * 2 + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (kernel_size,) * 2, (0, 1))
    return windows[::stride, ::stride]
