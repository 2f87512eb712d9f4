"""The fast model, layer by layer. Only its weights come from the core."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .layers import Layers
from .resampling import Floats
from .weights import decode_weights


class Logits(NamedTuple):
    subject: Floats  # at stride 2
    gaze: Floats  # this and the rest at stride 8
    heads: Floats
    headlines: Floats


def run_network(rgb: Floats, weights: bytes | None = None) -> Logits:
    """Run the fast model, and return its subject, gaze, head and headline logits.

    Args:
        rgb: H×W×3 in [0, 1], where H and W are multiples of 32.
        weights: The contents of a weights file, to replace the built-in one.
    """
    model = FastModel(decode_weights(_core.get_fast_weights() if weights is None else weights))
    subject, gaze, heads = model.forward(rgb.astype(np.float32) - 0.5)
    return Logits(subject[..., 0], gaze[..., 0], heads[..., 0], heads[..., 1])


class FastModel(Layers):
    """The graph of training/fast_model.py."""

    def forward(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        hardswish, run_block = self.hardswish, self.run_inverted_residual
        x = hardswish(self.convolve("stem", x, 16, 3, 2))
        encoded4 = run_block("stage4.0", x, 16, 16, 3, 2, 8)
        x = run_block("stage8.0", encoded4, 72, 24, 3, 2)
        encoded8 = run_block("stage8.1", x, 88, 24, 3, 1)
        x = run_block("stage16.0", encoded8, 96, 40, 5, 2, 24, hardswish)
        x = run_block("stage16.1", x, 240, 40, 5, 1, 64, hardswish)
        x = run_block("stage16.2", x, 240, 40, 5, 1, 64, hardswish)
        x = run_block("stage16.3", x, 120, 48, 5, 1, 32, hardswish)
        encoded16 = run_block("stage16.4", x, 144, 48, 5, 1, 40, hardswish)
        x = run_block("stage32.0", encoded16, 288, 96, 5, 2, 72, hardswish)
        x = run_block("stage32.1", x, 576, 96, 5, 1, 144, hardswish)
        x = run_block("stage32.2", x, 576, 96, 5, 1, 144, hardswish)
        x = self.relu(self.convolve("top.0", x, 96))
        x = self.run_separable("top.2", self.run_separable("top.1", x, 96, 5), 64, 5)
        decoded16 = self.run_merge("merge16", x, encoded16, 48, 5)
        decoded8 = self.run_merge("merge8", decoded16, encoded8, 32)
        decoded4 = self.run_merge("merge4", decoded8, encoded4, 16)
        return (
            self.pixel_shuffle(self.convolve("subject", decoded4, 4, 3)),
            self.run_branch("gaze", decoded16, decoded8, 1),
            self.run_branch("heads", decoded16, decoded8, 2),
        )

    def run_branch(
        self, name: str, decoded16: Floats, decoded8: Floats, output_count: int
    ) -> Floats:
        x = self.run_separable(f"{name}.coarse", decoded16, 32)
        x = self.run_merge(f"{name}.merge", x, decoded8, 32)
        x = self.run_separable(f"{name}.mix", x, 16)
        return self.convolve(f"{name}.logits", x, output_count)
