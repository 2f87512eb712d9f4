"""U²-Net-P (Qin et al., 2020) as an untrained ONNX graph: a forward pass's time needs no weights.

Batch normalization is folded into the convolutions, as an export in inference mode does.
"""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

INPUT_SIZE = 320
MID_CHANNELS, OUT_CHANNELS = 16, 64
# The depth of each encoder stage's residual U-block, and whether it dilates instead of pooling.
STAGES = [(7, False), (6, False), (5, False), (4, False), (4, True), (4, True)]


class Tensor(NamedTuple):
    name: str
    channel_count: int
    size: int


class GraphBuilder:
    def __init__(self):
        self.nodes, self.initializers = [], []
        self.random = np.random.default_rng(0)

    def add_constant(self, values):
        self.initializers.append(numpy_helper.from_array(values, f"c{len(self.initializers)}"))
        return self.initializers[-1].name

    def add_node(self, operator, x, *other_inputs, **attributes):
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, [x.name, *other_inputs], [name], **attributes))
        return x._replace(name=name)

    def convolve(self, x, channel_count, kernel_size=3, dilation=1):
        shape = channel_count, x.channel_count, kernel_size, kernel_size
        # He initialization keeps the activations away from slow subnormal values.
        weights = self.random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).astype(np.float32)
        inputs = self.add_constant(weights), self.add_constant(np.zeros(channel_count, np.float32))
        window = {"pads": [kernel_size // 2 * dilation] * 4, "dilations": [dilation] * 2}
        return self.add_node("Conv", x, *inputs, **window)._replace(channel_count=channel_count)

    def convolve_relu(self, x, channel_count, dilation=1):
        return self.add_node("Relu", self.convolve(x, channel_count, dilation=dilation))

    def max_pool(self, x):
        pooled = self.add_node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
        return pooled._replace(size=(x.size + 1) // 2)

    def upsample(self, x, size):
        if x.size == size:
            return x
        shape = self.add_constant(np.int64([1, x.channel_count, size, size]))
        return self.add_node("Resize", x, "", "", shape, mode="linear")._replace(size=size)

    def concatenate(self, tensors):
        """Upsample `tensors` to the size of the last one, and join their channels."""
        first, *others = (self.upsample(x, tensors[-1].size) for x in tensors)
        joined = self.add_node("Concat", first, *(x.name for x in others), axis=1)
        return joined._replace(channel_count=sum(x.channel_count for x in tensors))

    def add_residual_u_block(self, x, depth, is_dilated):
        residual = x = self.convolve_relu(x, OUT_CHANNELS)
        dilations = [2**level if is_dilated else 1 for level in range(depth - 1)]
        skips = []
        for dilation in dilations:
            x = self.max_pool(x) if skips and not is_dilated else x
            x = self.convolve_relu(x, MID_CHANNELS, dilation)
            skips.append(x)
        x = self.convolve_relu(x, MID_CHANNELS, 2 * dilations[-1])
        for dilation in reversed(dilations):
            x = self.concatenate([x, skips.pop()])
            x = self.convolve_relu(x, MID_CHANNELS if skips else OUT_CHANNELS, dilation)
        return self.add_node("Add", x, residual.name)


def build_u2netp_graph():
    """Return the serialized model, whose input is 1×3×320×320 and whose output is the map."""
    builder = GraphBuilder()
    x, skips = Tensor("rgb", 3, INPUT_SIZE), []
    for stage in STAGES:
        x = builder.add_residual_u_block(builder.max_pool(x) if skips else x, *stage)
        skips.append(x)
    side_outputs = [builder.convolve(skips.pop(), 1)]
    for stage in reversed(STAGES[:-1]):
        x = builder.add_residual_u_block(builder.concatenate([x, skips.pop()]), *stage)
        side_outputs.append(builder.convolve(x, 1))
    output = builder.add_node("Sigmoid", builder.convolve(builder.concatenate(side_outputs), 1, 1))
    shape = [INPUT_SIZE, INPUT_SIZE]
    graph = helper.make_graph(
        builder.nodes,
        "u2netp",
        [helper.make_tensor_value_info("rgb", TensorProto.FLOAT, [1, 3, *shape])],
        [helper.make_tensor_value_info(output.name, TensorProto.FLOAT, [1, 1, *shape])],
        builder.initializers,
    )
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString()
