"""The convolutional blocks of both models. The core has one implementation of each."""

from torch import Tensor, nn
from torch.nn import functional as F

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def make_convolution(
    in_channels: int,
    out_channels: int,
    kernel_size: int = 1,
    stride: int = 1,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    """A zero-padded convolution, batch normalization and `activation`."""
    convolution = nn.Conv2d(
        in_channels, out_channels, kernel_size, stride, kernel_size // 2, groups=groups, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels), activation())


def make_separable(in_channels: int, out_channels: int, kernel_size: int = 3) -> nn.Sequential:
    """A depthwise convolution, then a pointwise one."""
    depthwise = make_convolution(in_channels, in_channels, kernel_size, groups=in_channels)
    return nn.Sequential(depthwise, make_convolution(in_channels, out_channels))


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int, squeezed_channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(channels, squeezed_channels, 1)
        self.excite = nn.Conv2d(squeezed_channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.excite(F.relu(self.squeeze(x.mean((2, 3), keepdim=True)))))


class InvertedResidual(nn.Sequential):
    """MobileNetV3's block. `squeezed_channels=0` omits the squeeze-and-excitation layer."""

    def __init__(
        self,
        in_channels: int,
        expanded_channels: int,
        out_channels: int,
        kernel_size: int = 3,
        stride: int = 1,
        squeezed_channels: int = 0,
        activation: type[nn.Module] = nn.ReLU,
    ) -> None:
        super().__init__()
        channels = expanded_channels
        if channels != in_channels:
            self.append(make_convolution(in_channels, channels, activation=activation))
        self.append(make_convolution(channels, channels, kernel_size, stride, channels, activation))
        if squeezed_channels:
            self.append(SqueezeExcite(channels, squeezed_channels))
        self.append(make_convolution(channels, out_channels, activation=nn.Identity))
        self.has_residual = stride == 1 and in_channels == out_channels

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = super().forward(x)
        return x + y if self.has_residual else y


class Merge(nn.Module):
    """Upsamples `coarse` by 2, adds a pointwise projection of `fine`, and convolves the sum."""

    def __init__(
        self, coarse_channels: int, fine_channels: int, out_channels: int, kernel_size: int = 3
    ) -> None:
        super().__init__()
        self.lateral = make_convolution(fine_channels, coarse_channels, activation=nn.Identity)
        self.mix = make_separable(coarse_channels, out_channels, kernel_size)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        upsampled = F.interpolate(coarse, scale_factor=2, mode="bilinear").to(fine.dtype)
        mixed: Tensor = self.mix(upsampled + self.lateral(fine))
        return mixed
