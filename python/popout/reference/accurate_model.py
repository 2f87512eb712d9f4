"""The accurate model, layer by layer. Only its weights come from the core.

The activations stay float32, so this also measures the error of the core's integer arithmetic.
"""

import math

import numpy as np

from .. import _core
from .layers import Layers
from .resampling import Floats
from .weights import decode_weights

INPUT_SIZE, PATCH_SIZE = 288, 16
GRID_SIZE = INPUT_SIZE // PATCH_SIZE
EMBEDDING_SIZE, HEAD_SIZE, BLOCK_COUNT = 384, 64, 12
OUTPUT_BLOCK_INDICES = 2, 5, 8, 11
NORM_EPSILON = 1e-6
# NumPy has no erf. Linear interpolation in this table of the normal CDF is accurate to 1e-7.
CDF_LIMIT, CDF_STEP = 6, 1 / 1024
CDF_TABLE = np.array(
    [math.erfc(-x / math.sqrt(2)) / 2 for x in np.arange(-CDF_LIMIT, CDF_LIMIT + 1, CDF_STEP)],
    np.float32,
)


def run_accurate_network(rgb: Floats, weights: bytes | None = None) -> Floats:
    """Run the accurate model, and return the subject's 288×288 logits.

    Args:
        rgb: 288×288×3 in [0, 1].
        weights: The contents of a weights file, to replace the built-in one.
    """
    tensors = decode_weights(_core.get_accurate_weights() if weights is None else weights)
    return AccurateModel(tensors).forward(rgb.astype(np.float32) - 0.5)[..., 0]


class AccurateModel(Layers):
    """The graph of training/accurate_model.py. Tokens are a matrix with one row for each."""

    def forward(self, image: Floats) -> Floats:
        run_block = self.run_inverted_residual
        x = self.tokens_to_grid(self.relu(self.apply_linear("neck", self.encode(image), 256)))
        x = self.pixel_shuffle(self.run_separable("decode16", x, 384))
        x = run_block("decode8.1", run_block("decode8.0", x, 192, 64), 192, 64)
        detail2 = self.hardswish(self.convolve("detail2", image, 16, 3, 2))
        detail4 = run_block("detail4.1", run_block("detail4.0", detail2, 48, 32, stride=2), 64, 32)
        x = self.run_merge("merge4", x, detail4, 32)
        x = run_block("decode4.1", run_block("decode4.0", x, 96, 32, kernel_size=5), 96, 32)
        x = self.run_separable("decode2", self.run_merge("merge2", x, detail2, 16), 16)
        return self.pixel_shuffle(self.convolve("subject", x, 4, 3))

    def encode(self, image: Floats) -> Floats:
        patches = self.apply_linear("patch_embedding", self.extract_patches(image), EMBEDDING_SIZE)
        patches = patches + self.read_tensor("position_embedding", GRID_SIZE**2, EMBEDDING_SIZE)
        tokens = self.concatenate([patches, self.read_tensor("class_token", 1, EMBEDDING_SIZE)], 0)
        outputs = []
        for index in range(BLOCK_COUNT):
            tokens = self.run_transformer_block(f"blocks.{index}", tokens)
            if index in OUTPUT_BLOCK_INDICES:
                outputs.append(self.apply_layer_norm(None, tokens))
        return self.concatenate(outputs, 1)

    def run_transformer_block(self, name: str, tokens: Floats) -> Floats:
        """DINOv2's layer scales are folded into `projection` and `fc2`."""
        x = self.apply_layer_norm(f"{name}.norm1", tokens)
        x = self.attend(self.apply_linear(f"{name}.qkv", x, 3 * EMBEDDING_SIZE))
        tokens = tokens + self.apply_linear(f"{name}.projection", x, EMBEDDING_SIZE)
        x = self.apply_layer_norm(f"{name}.norm2", tokens)
        x = self.gelu(self.apply_linear(f"{name}.fc1", x, 4 * EMBEDDING_SIZE))
        return tokens + self.apply_linear(f"{name}.fc2", x, EMBEDDING_SIZE)

    def extract_patches(self, image: Floats) -> Floats:
        """A patch's values are ordered by channel, row and column."""
        patches = image.reshape(GRID_SIZE, PATCH_SIZE, GRID_SIZE, PATCH_SIZE, 3)
        return patches.transpose(0, 2, 4, 1, 3).reshape(GRID_SIZE**2, -1)

    def tokens_to_grid(self, tokens: Floats) -> Floats:
        """Drop the class token, which is the last."""
        return tokens[:-1].reshape(GRID_SIZE, GRID_SIZE, -1)

    def concatenate(self, matrices: list[Floats], axis: int) -> Floats:
        return np.concatenate(matrices, axis)

    def apply_linear(self, name: str, x: Floats, output_count: int) -> Floats:
        weight = self.read_tensor(f"{name}.weight", output_count, x.shape[-1])
        scale = self.read_tensor(f"{name}.scale", output_count)
        products: Floats = x @ weight.T
        return products * scale + self.read_tensor(f"{name}.bias", output_count)

    def apply_layer_norm(self, name: str | None, x: Floats) -> Floats:
        """With no `name`, there is no affine transform."""
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + NORM_EPSILON)
        if name is None:
            return x
        weight = self.read_tensor(f"{name}.weight", EMBEDDING_SIZE)
        return x * weight + self.read_tensor(f"{name}.bias", EMBEDDING_SIZE)

    def attend(self, qkv: Floats) -> Floats:
        queries, keys, values = qkv.reshape(len(qkv), 3, -1, HEAD_SIZE).transpose(1, 2, 0, 3)
        scores = queries @ keys.mT / math.sqrt(HEAD_SIZE)
        weights = np.exp(scores - scores.max(2, keepdims=True))
        attended: Floats = weights @ values / weights.sum(2, keepdims=True)
        return attended.swapaxes(0, 1).reshape(len(qkv), -1)

    def gelu(self, x: Floats) -> Floats:
        fraction, position = np.modf((x.clip(-CDF_LIMIT, CDF_LIMIT) + CDF_LIMIT) / CDF_STEP)
        index = position.astype(np.intp)
        activated: Floats = x * (CDF_TABLE[index] + fraction * np.diff(CDF_TABLE)[index])
        return activated
