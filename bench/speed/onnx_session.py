"""ONNX Runtime in a subprocess, since it has no build for this project's Python version."""

import pickle
import subprocess
from pathlib import Path


class OnnxSession:
    """One model and one input, loaded by onnx_worker.py under the interpreter `python`.

    `model` is a serialized graph with one input, and `values` is that input. With `int8`, the
    worker first applies ONNX Runtime's dynamic quantization to the graph's matrix products.
    """

    def __init__(self, python, model, values, thread_count=1, int8=False):
        self._process = subprocess.Popen(
            [python, "-I", Path(__file__).with_name("onnx_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.outputs = self._send_request((model, values, thread_count, int8))

    def measure_seconds(self):
        """Run the model once, and return the time that the worker measured."""
        return self._send_request(None)

    def close(self):
        self._process.communicate()

    def _send_request(self, request):
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)
