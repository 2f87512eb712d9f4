"""The accurate model: DINOv2-Small with 16-pixel patches, and a light convolutional decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from layers import InvertedResidual, Merge, make_convolution, make_separable

INPUT_SIZE, PATCH_SIZE = 288, 16
GRID_SIZE = INPUT_SIZE // PATCH_SIZE
EMBEDDING_SIZE, HEAD_SIZE, BLOCK_COUNT = 384, 64, 12
OUTPUT_BLOCK_INDICES = 2, 5, 8, 11
NORM_EPSILON = 1e-6
MAX_DROP_PATH_RATE = 0.1  # of the last block; it rises linearly with depth
# Rounding 16 weights adds at most 8 to this, and 255 × 128 fits in an int16.
MAX_GROUP_SUM = 120


def quantize_rows(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Returns integers of `weight`'s shape (outputs × inputs), and a column of row scales.

    AVX2 multiplies uint8 activations by int8 weights in pairs, and accumulates in int16. One lane
    sums a group of 16 weights: within 32 consecutive inputs, those whose index modulo 4 is 0 or 1,
    or else 2 or 3. Each row's scale keeps the positive weights of every group, and the negative
    ones, from summing past ±128, so that the lane cannot overflow.
    """
    groups = weight.unflatten(1, (-1, 8, 2, 2))
    group_sums = (groups.abs().sum((2, 4)) + groups.sum((2, 4)).abs()) / 2
    scales = group_sums.amax((1, 2))[:, None].clamp(min=1e-12) / MAX_GROUP_SUM
    return (weight / scales).round(), scales


class QuantizedLinear(nn.Linear):
    """Multiplies by the quantized weights. The gradient passes straight through the rounding."""

    def forward(self, x: Tensor) -> Tensor:
        integers, scales = quantize_rows(self.weight.detach())
        return F.linear(x, integers * scales + (self.weight - self.weight.detach()), self.bias)


class TransformerBlock(nn.Module):
    def __init__(self, drop_path_rate: float) -> None:
        super().__init__()
        size = EMBEDDING_SIZE
        self.norm1, self.norm2 = nn.LayerNorm(size, NORM_EPSILON), nn.LayerNorm(size, NORM_EPSILON)
        self.qkv, self.projection = QuantizedLinear(size, 3 * size), QuantizedLinear(size, size)
        self.fc1, self.fc2 = QuantizedLinear(size, 4 * size), QuantizedLinear(4 * size, size)
        self.scale1, self.scale2 = nn.Parameter(torch.ones(size)), nn.Parameter(torch.ones(size))
        self.drop_path_rate = drop_path_rate

    def drop_path(self, residual: Tensor) -> Tensor:
        ones = residual.new_ones(len(residual), 1, 1)
        return residual * F.dropout(ones, self.drop_path_rate, self.training)

    def forward(self, tokens: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(tokens)).unflatten(2, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(*qkv).transpose(1, 2).flatten(2)
        tokens = tokens + self.drop_path(self.scale1 * self.projection(attended))
        hidden = F.gelu(self.fc1(self.norm2(tokens)))
        return tokens + self.drop_path(self.scale2 * self.fc2(hidden))


class VisionTransformer(nn.Module):
    """Returns the normalized patch tokens of four blocks, concatenated: N × 324 × 1536."""

    def __init__(self) -> None:
        super().__init__()
        # A patch's inputs are ordered by channel, row and column.
        self.patch_embedding = QuantizedLinear(3 * PATCH_SIZE**2, EMBEDDING_SIZE)
        self.class_token = nn.Parameter(torch.zeros(1, EMBEDDING_SIZE))
        self.position_embedding = nn.Parameter(torch.zeros(GRID_SIZE**2, EMBEDDING_SIZE))
        self.blocks = nn.ModuleList(
            TransformerBlock(MAX_DROP_PATH_RATE * index / (BLOCK_COUNT - 1))
            for index in range(BLOCK_COUNT)
        )

    def forward(self, images: Tensor) -> Tensor:
        patches = F.pixel_unshuffle(images, PATCH_SIZE).flatten(2).transpose(1, 2)
        tokens = self.patch_embedding(patches) + self.position_embedding
        tokens = torch.cat([self.class_token.expand(len(images), -1, -1), tokens], 1)
        outputs = []
        for index, block in enumerate(self.blocks):
            tokens = block(tokens)
            if index in OUTPUT_BLOCK_INDICES:
                outputs.append(F.layer_norm(tokens[:, 1:], [EMBEDDING_SIZE], eps=NORM_EPSILON))
        return torch.cat(outputs, 2)


class AccurateModel(nn.Module):
    """Takes N×3×288×288 RGB in 0..1, and returns the subject's N×1×288×288 logits."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = VisionTransformer()
        self.neck = QuantizedLinear(len(OUTPUT_BLOCK_INDICES) * EMBEDDING_SIZE, 256)
        self.decode16 = make_separable(256, 384)
        # Tokens locate an edge only roughly, so a shallow branch supplies it at strides 2 and 4.
        self.detail2 = make_convolution(3, 16, 3, 2, activation=nn.Hardswish)
        self.detail4 = nn.Sequential(
            InvertedResidual(16, 48, 32, stride=2), InvertedResidual(32, 64, 32)
        )
        self.decode8 = nn.Sequential(InvertedResidual(96, 192, 64), InvertedResidual(64, 192, 64))
        self.merge4 = Merge(64, 32, 32)
        self.decode4 = nn.Sequential(InvertedResidual(32, 96, 32, 5), InvertedResidual(32, 96, 32))
        self.merge2 = Merge(32, 16, 16)
        self.decode2 = make_separable(16, 16)
        self.subject = nn.Conv2d(16, 4, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        images = images - 0.5
        tokens = F.relu(self.neck(self.encoder(images)))
        stride16 = self.decode16(tokens.unflatten(1, (GRID_SIZE, GRID_SIZE)).permute(0, 3, 1, 2))
        stride8 = self.decode8(F.pixel_shuffle(stride16, 2))
        detail2 = self.detail2(images)
        stride4 = self.decode4(self.merge4(stride8, self.detail4(detail2)))
        stride2 = self.decode2(self.merge2(stride4, detail2))
        return F.pixel_shuffle(self.subject(stride2), 2)
