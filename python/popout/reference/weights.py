"""The weights file, whose format docs/network.md defines."""

import struct
from collections.abc import Buffer, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Tensors = Mapping[str, NDArray[Any]]

MAGIC, VERSION = b"POPOUTNN", 1
HEADER = struct.Struct("<8sII")  # magic, version, tensor count
ENTRY = struct.Struct("<40sI4II")  # name, index in DTYPES, shape, byte offset
DTYPES = "<f2", "<f4", "|i1"
ALIGNMENT = 64


def decode_weights(file: Buffer) -> Tensors:
    """Return a read-only view of each tensor in `file`, by name."""
    magic, version, tensor_count = HEADER.unpack_from(file)
    if (magic, version) != (MAGIC, VERSION):
        raise ValueError(f"invalid weights file: it must start with {MAGIC!r}, version {VERSION}")
    tensors = {}
    for index in range(tensor_count):
        name, dtype_index, *shape, offset = ENTRY.unpack_from(
            file, HEADER.size + index * ENTRY.size
        )
        tensor = np.ndarray(
            [length for length in shape if length], DTYPES[dtype_index], file, offset
        )
        tensors[name.rstrip(b"\0").decode()] = tensor
    return tensors


def encode_weights(tensors: Tensors) -> bytes:
    """Return the file for `tensors`, which are float16, float32 or int8 with 1 to 4 dimensions."""
    file = bytearray(HEADER.size + len(tensors) * ENTRY.size)
    HEADER.pack_into(file, 0, MAGIC, VERSION, len(tensors))
    for index, (name, tensor) in enumerate(tensors.items()):
        file += bytes(-len(file) % ALIGNMENT)
        shape = tensor.shape + (0,) * (4 - tensor.ndim)
        entry = name.encode(), DTYPES.index(tensor.dtype.str), *shape, len(file)
        ENTRY.pack_into(file, HEADER.size + index * ENTRY.size, *entry)
        file += tensor.tobytes() + bytes(ALIGNMENT)
    return bytes(file)
