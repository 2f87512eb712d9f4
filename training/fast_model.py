"""The fast model: a MobileNetV3-Small encoder, and a light decoder with three branches."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from layers import InvertedResidual, Merge, make_convolution, make_separable

# The inverted residuals at strides 4, 8, 16 and 32, each as
# (expanded_channels, out_channels, kernel_size, stride, squeezed_channels, activation).
STAGES = (
    ((16, 16, 3, 2, 8, nn.ReLU),),
    ((72, 24, 3, 2, 0, nn.ReLU), (88, 24, 3, 1, 0, nn.ReLU)),
    (
        (96, 40, 5, 2, 24, nn.Hardswish),
        (240, 40, 5, 1, 64, nn.Hardswish),
        (240, 40, 5, 1, 64, nn.Hardswish),
        (120, 48, 5, 1, 32, nn.Hardswish),
        (144, 48, 5, 1, 40, nn.Hardswish),
    ),
    (
        (288, 96, 5, 2, 72, nn.Hardswish),
        (576, 96, 5, 1, 144, nn.Hardswish),
        (576, 96, 5, 1, 144, nn.Hardswish),
    ),
)


class Logits(NamedTuple):
    subject: Tensor  # one channel, at stride 2
    gaze: Tensor  # one channel, at stride 8
    heads: Tensor  # people's heads, then headlines, at stride 8


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = make_convolution(3, 16, 3, 2, activation=nn.Hardswish)
        self.stages = nn.ModuleList()
        channels = 16
        for blocks in STAGES:
            stage = nn.Sequential()
            for block in blocks:
                stage.append(InvertedResidual(channels, *block))
                channels = block[1]
            self.stages.append(stage)

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [self.stem(x)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


class Branch(nn.Module):
    """Logits at stride 8, from the decoder's features at strides 16 and 8."""

    def __init__(self, out_channels: int) -> None:
        super().__init__()
        self.coarse = make_separable(48, 32)
        self.merge = Merge(32, 32, 32)
        self.mix = make_separable(32, 16)
        self.logits = nn.Conv2d(16, out_channels, 1)

    def forward(self, stride16: Tensor, stride8: Tensor) -> Tensor:
        logits: Tensor = self.logits(self.mix(self.merge(self.coarse(stride16), stride8)))
        return logits


class FastModel(nn.Module):
    """Takes N×3×H×W RGB in 0..1, where H and W are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.top = nn.Sequential(
            make_convolution(96, 96), make_separable(96, 96, 5), make_separable(96, 64, 5)
        )
        self.merge16 = Merge(64, 48, 48, 5)
        self.merge8 = Merge(48, 24, 32)
        self.merge4 = Merge(32, 16, 16)
        self.subject = nn.Conv2d(16, 4, 3, padding=1)
        self.gaze = Branch(1)
        self.heads = Branch(2)

    def compute_features(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The encoder's features at stride 32, then the decoder's at strides 16, 8 and 4."""
        stride4, stride8, stride16, stride32 = self.encoder(images - 0.5)
        stride16 = self.merge16(self.top(stride32), stride16)
        stride8 = self.merge8(stride16, stride8)
        return stride32, stride16, stride8, self.merge4(stride8, stride4)

    def compute_logits(self, stride16: Tensor, stride8: Tensor, stride4: Tensor) -> Logits:
        subject = torch.pixel_shuffle(self.subject(stride4), 2)
        return Logits(subject, self.gaze(stride16, stride8), self.heads(stride16, stride8))

    def forward(self, images: Tensor) -> Logits:
        return self.compute_logits(*self.compute_features(images)[1:])
