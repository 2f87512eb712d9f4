"""Fixtures and the report of the speed benchmarks: `make bench` and `make bench-peers`."""

import statistics
from functools import partial
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import pytest
from onnx_session import OnnxSession
from PIL import Image, ImageOps
from stage_inputs import StageInputs
from threadpoolctl import threadpool_limits
from timing import compute_speedup, measure_interleaved

import popout
from popout import _core

ROOT = Path(__file__).parents[2]
IMAGE_SIZES = {
    "64x64": (64, 64),
    "400x300": (400, 300),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "12MP": (4000, 3000),
}
REPORT_ROWS = []


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="the directory that contains ECSSD and Toronto")
    parser.addoption(
        "--photo",
        type=Path,
        default=ROOT / "examples/coffee.jpg",
        help="the photo to resize to each image size; use 12 megapixels or more",
    )
    parser.addoption("--u2netp", type=Path, help="a 320×320 ONNX file in place of u2netp_graph.py")
    parser.addoption(
        "--onnx-python",
        type=Path,
        default=ROOT / "build/onnx-peer/bin/python",
        help="a Python interpreter that has onnxruntime and onnx",
    )
    parser.addoption("--seconds", type=float, default=0.5, help="the approximate time per row")
    parser.addoption("--tiny", action="store_true", help="run test_papers.py on tiny inputs")


@pytest.fixture(scope="session")
def data_directory(request):
    return request.config.getoption("data") or pytest.skip("requires --data")


@pytest.fixture(scope="session")
def photo(request):
    return Image.open(request.config.getoption("photo")).convert("RGB")


@pytest.fixture(scope="session")
def photos(photo):
    """The photo as a uint8 array for each name in IMAGE_SIZES."""
    return {name: np.asarray(ImageOps.fit(photo, size)) for name, size in IMAGE_SIZES.items()}


@pytest.fixture(scope="session")
def inputs(photo, request):
    return StageInputs(photo, request.config.getoption("tiny"))


@pytest.fixture(params=["64x64", "400x300", "1080p", "12MP"])
def image(request, photos):
    return photos[request.param]


@pytest.fixture(params=[1, _core.default_threads()], ids=["one_thread", "all_threads"])
def threads(request):
    """A thread count, which is also set for OpenCV and BLAS."""
    cv2.setNumThreads(request.param)
    with threadpool_limits(request.param, "blas"):
        yield request.param


@pytest.fixture
def pyvips(threads):
    """The pyvips module, limited to `threads` and with its operation cache disabled."""
    module = pytest.importorskip("pyvips", reason="requires pyvips")
    module.concurrency_set(threads)
    module.cache_set_max(0)
    return module


@pytest.fixture
def open_onnx_session(request):
    """A factory with the arguments of `OnnxSession` after `python`; it closes the sessions."""
    python = request.config.getoption("onnx_python")
    if not python.exists():
        pytest.skip(f"requires ONNX Runtime in {python}")

    def open_session(*args, **kwargs):
        session = OnnxSession(python, *args, **kwargs)
        request.addfinalizer(session.close)
        return session

    return open_session


@pytest.fixture
def measure_times(benchmark, request):
    """`measure_interleaved`, with this test's benchmark fixture and time budget."""
    return partial(measure_interleaved, benchmark, request.config.getoption("seconds"))


@pytest.fixture
def report_row(request):
    """A function that adds a row, given as {column: text}, to the table of this test's title."""
    return lambda cells, title=request.function.__doc__: REPORT_ROWS.append((title, cells))


@pytest.fixture
def compare_speed(measure_times, report_row, request):
    """A function that times `function` against `peer` and reports their ratio."""

    def compare(function, peer_name, peer, inputs=None):
        times, peer_times = measure_times(function, [peer], inputs)
        case = request.node.callspec.id if hasattr(request.node, "callspec") else ""
        report_row(
            {
                "case": case.replace("-", ", "),
                "popout, ms": f"{1e3 * statistics.median(times):.2f}",
                "peer": peer_name,
                "peer, ms": f"{1e3 * statistics.median(peer_times):.2f}",
                "ratio": f"{compute_speedup(times, peer_times):.2f}×",
            }
        )

    return compare


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    result = yield  # The tables come after every other summary.
    write = terminalreporter.write_line
    write(f"\npopout {popout.__version__} on {_core.instruction_set()}; medians; over 1× is faster")
    for title, group in groupby(REPORT_ROWS, key=lambda row: row[0]):
        rows = [cells for _, cells in group]
        widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
        header = {name: name for name in widths}
        rule = {name: "-" * width for name, width in widths.items()}
        write(f"\n{title}\n")
        for row in (header, rule, *rows):
            write("| " + " | ".join(row[name].ljust(widths[name]) for name in widths) + " |")
    return result
