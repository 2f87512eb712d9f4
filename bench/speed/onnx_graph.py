"""The built-in models as ONNX graphs, traced from the reference."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from popout import _core
from popout.reference.accurate_model import (
    EMBEDDING_SIZE,
    GRID_SIZE,
    HEAD_SIZE,
    INPUT_SIZE,
    NORM_EPSILON,
    PATCH_SIZE,
    AccurateModel,
)
from popout.reference.fast_model import FastModel
from popout.reference.layers import Layers
from popout.reference.weights import decode_weights


class SymbolicTensor:
    """Replaces an array during tracing. The graphs read only its channel count."""

    def __init__(self, tracer, name, channel_count):
        self.tracer, self.name, self.shape = tracer, name, (None, None, channel_count)

    def __add__(self, other):
        if isinstance(other, np.ndarray):
            return self.tracer.add_node("Add", self, self.tracer.add_constant(other))
        return self.tracer.add_node("Add", self, other.name)

    def __mul__(self, other):
        return self.tracer.add_node("Mul", self, other.name)


class LayerTracer(Layers):
    """Records each layer as ONNX nodes on NCHW tensors."""

    def __init__(self, weights):
        super().__init__(decode_weights(weights))
        self.nodes, self.constants = [], []

    def add_node(self, operator, x, *other_names, channel_count=None, **attributes):
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, [x.name, *other_names], [name], **attributes))
        return SymbolicTensor(self, name, channel_count or x.shape[2])

    def add_constant(self, values, dtype=np.float32):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def convolve(self, name, x, output_count, kernel_size=1, stride=1, group=1):
        shape = output_count, x.shape[2] // group, kernel_size, kernel_size
        weight = self.add_constant(self.tensors[f"{name}.weight"].reshape(shape))
        bias = self.add_constant(self.tensors[f"{name}.bias"])
        window = {"pads": [kernel_size // 2] * 4, "strides": [stride] * 2, "group": group}
        return self.add_node("Conv", x, weight, bias, channel_count=output_count, **window)

    def convolve_depthwise(self, name, x, kernel_size, stride=1):
        return self.convolve(name, x, x.shape[2], kernel_size, stride, group=x.shape[2])

    def apply_fully_connected(self, name, x, output_count):
        return self.convolve(name, x, output_count)

    def relu(self, x):
        return self.add_node("Relu", x)

    def hardsigmoid(self, x):
        return self.add_node("HardSigmoid", x, alpha=1 / 6)

    def hardswish(self, x):
        return self.add_node("HardSwish", x)

    def average_pixels(self, x):
        return self.add_node("GlobalAveragePool", x)

    def upsample_2x(self, x):
        return self.add_node("Resize", x, "", self.add_constant([1, 1, 2, 2]), mode="linear")

    def pixel_shuffle(self, x):
        return self.add_node(
            "DepthToSpace", x, channel_count=x.shape[2] // 4, blocksize=2, mode="CRD"
        )

    def trace_forward(self):
        """Return the model's outputs for the input `rgb`, in [0, 1]."""
        rgb = SymbolicTensor(self, "rgb", 3)
        return self.forward(self.add_node("Sub", rgb, self.add_constant(0.5)))

    def serialize_graph(self, side_length, outputs):
        """Return an ONNX model with only the nodes that the tensors `outputs` depend on."""
        shape = [1, 3, side_length, side_length]
        rgb = helper.make_tensor_value_info("rgb", onnx.TensorProto.FLOAT, shape)
        graph = helper.make_graph(self.nodes, "popout", [rgb], [], self.constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
        extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
        return extractor.extract_model(["rgb"], [x.name for x in outputs]).SerializeToString()


class FastTracer(LayerTracer, FastModel):
    pass


class AccurateTracer(LayerTracer, AccurateModel):
    """Tokens are 1×N×C. The weights are float32, which ONNX Runtime quantizes itself."""

    def reshape(self, x, *shape):
        return self.add_node("Reshape", x, self.add_constant(shape, np.int64))

    def transpose(self, x, *permutation):
        return self.add_node("Transpose", x, perm=permutation)

    def extract_patches(self, image):
        patches = self.reshape(image, 3, GRID_SIZE, PATCH_SIZE, GRID_SIZE, PATCH_SIZE)
        return self.reshape(self.transpose(patches, 1, 3, 0, 2, 4), 1, GRID_SIZE**2, -1)

    def tokens_to_grid(self, tokens):
        start_end_axis = [self.add_constant([n], np.int64) for n in (0, GRID_SIZE**2, 1)]
        patches = self.transpose(self.add_node("Slice", tokens, *start_end_axis), 0, 2, 1)
        return self.reshape(patches, 1, -1, GRID_SIZE, GRID_SIZE)

    def concatenate(self, matrices, axis):
        first, *others = matrices
        names = [
            self.add_constant(x[None]) if isinstance(x, np.ndarray) else x.name for x in others
        ]
        return self.add_node("Concat", first, *names, axis=axis + 1)

    def apply_linear(self, name, x, output_count):
        weight = self.add_constant(self.tensors[f"{name}.weight"].T * self.tensors[f"{name}.scale"])
        product = self.add_node("MatMul", x, weight, channel_count=output_count)
        return product + self.tensors[f"{name}.bias"]

    def apply_layer_norm(self, name, x):
        affine = [np.ones(EMBEDDING_SIZE)]
        if name is not None:
            affine = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
        names = map(self.add_constant, affine)
        return self.add_node("LayerNormalization", x, *names, epsilon=NORM_EPSILON)

    def attend(self, qkv):
        heads = self.reshape(qkv, 1, -1, 3, EMBEDDING_SIZE // HEAD_SIZE, HEAD_SIZE)
        heads = self.transpose(heads, 2, 0, 3, 1, 4)
        queries, keys, values = (
            self.add_node("Gather", heads, self.add_constant(i, np.int64)) for i in range(3)
        )
        scores = self.add_node("MatMul", queries, self.transpose(keys, 0, 1, 3, 2).name)
        scores = self.add_node("Mul", scores, self.add_constant(HEAD_SIZE**-0.5))
        attended = self.add_node("MatMul", self.add_node("Softmax", scores), values.name)
        return self.reshape(self.transpose(attended, 0, 2, 1, 3), 1, -1, EMBEDDING_SIZE)

    def gelu(self, x):
        return self.add_node("Gelu", x)


def make_accurate_graph():
    tracer = AccurateTracer(_core.get_accurate_weights())
    return tracer.serialize_graph(INPUT_SIZE, [tracer.trace_forward()])


def make_fast_graph(side_length, output_names):
    tracer = FastTracer(_core.get_fast_weights())
    outputs = dict(zip(("subject", "gaze", "heads"), tracer.trace_forward(), strict=True))
    return tracer.serialize_graph(side_length, [outputs[name] for name in output_names])
