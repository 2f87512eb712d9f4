"""The subprocess of onnx_session.py. Requests and replies are pickles on stdin and stdout.

The first request loads a model and returns its outputs. Each later one returns a run's time.
"""

import pickle
import sys
import tempfile
import time
from pathlib import Path

import onnxruntime
from onnxruntime.quantization import QuantType, quantize_dynamic


def quantize_model(model):
    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "float.onnx"), Path(directory, "int8.onnx")
        source.write_bytes(model)
        # Dynamically quantized convolutions are slower than float ones.
        quantize_dynamic(source, target, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8)
        return target.read_bytes()


def send_reply(reply):
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main():
    model, values, thread_count, int8 = pickle.load(sys.stdin.buffer)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    session = onnxruntime.InferenceSession(
        quantize_model(model) if int8 else model, options, providers=["CPUExecutionProvider"]
    )
    inputs = {session.get_inputs()[0].name: values}
    send_reply(session.run(None, inputs))
    while sys.stdin.buffer.peek(1):
        pickle.load(sys.stdin.buffer)
        start = time.perf_counter()
        session.run(None, inputs)
        send_reply(time.perf_counter() - start)


if __name__ == "__main__":
    main()
