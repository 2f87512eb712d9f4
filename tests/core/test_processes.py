"""The library inside a host process: threads, OpenMP, forks, signals and memory."""

import os
import re
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import popout
from popout import _core

METHODS = ["subject", "attention", "density", "contrast"]

# ru_maxrss would include the parent's peak, which a child inherits.
PRELUDE = """
import os, resource, sys, numpy as np, popout
def read_status(field):
    return 1024 * int(open("/proc/self/status").read().split(field + ":")[1].split()[0])
def count_threads():
    return len(os.listdir("/proc/self/task"))
rng = np.random.default_rng(0)
"""

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
requires_openmp = pytest.mark.skipif(not _core.has_openmp(), reason="built without OpenMP")


def run_script(script, cwd=None, prelude=PRELUDE, **environment):
    process = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(script)],
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def test_saliency_is_deterministic_with_concurrent_callers(cat):
    expected = {method: popout.saliency(cat, method) for method in METHODS}
    with ThreadPoolExecutor(8) as pool:
        maps = pool.map(lambda method: popout.saliency(cat, method), METHODS * 10)
        for method, saliency in zip(METHODS * 10, maps, strict=True):
            assert np.array_equal(saliency, expected[method])


@pytest.mark.parametrize("method", METHODS)
def test_saliency_releases_gil(coffee, method):
    """With thread switching disabled, this thread resumes only if the call releases the GIL."""
    popout.saliency(coffee, method)
    calls = []

    def run_calls():
        while len(calls) < 200 and "stop" not in calls:
            calls.append(popout.saliency(coffee, method, threads=1, shape=(1, 1)).shape)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=run_calls)
        worker.start()
        time.sleep(0.001)
        calls.append("stop")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert calls.index("stop") < 200


@requires_linux
@requires_openmp
def test_fork_restarts_team_in_child_and_parent():
    output = run_script(
        """
        import signal
        image = rng.random((300, 400), np.float32)
        expected = popout.density(image, threads=1)
        def check_team():
            before = count_threads()
            is_equal = np.array_equal(popout.density(image, threads=3), expected)
            print(is_equal, count_threads() - before, flush=True)
        check_team()
        if os.fork() == 0:
            signal.alarm(60)
            check_team()
            os._exit(0)
        assert os.wait()[1] == 0
        check_team()
    """,
        OPENBLAS_NUM_THREADS="1",
        PYTHONWARNINGS="ignore::DeprecationWarning",
    )
    assert output.splitlines() == ["True 2"] * 3


@requires_linux
@requires_openmp
def test_fork_works_when_another_library_started_the_team():
    script = """
        import ctypes
        runtime = ctypes.CDLL("libgomp.so.1")
        runtime.GOMP_parallel(runtime.omp_get_thread_num, None, 2, 0)
        import os, signal, numpy as np, popout
        image = np.random.default_rng(0).random((300, 400))
        if os.fork() == 0:
            signal.alarm(60)
            expected = popout.density(image, threads=1)
            os._exit(not np.array_equal(popout.density(image, threads=2), expected))
        print(os.wait()[1])
    """
    assert run_script(script, prelude="", PYTHONWARNINGS="ignore::DeprecationWarning") == "0\n"


@requires_linux
@requires_openmp
@pytest.mark.parametrize(
    ("environment", "expected_spin_count"),
    [
        ({"OMP_PROC_BIND": "true"}, "10000"),
        ({"GOMP_SPINCOUNT": "77"}, "77"),
        ({"OMP_WAIT_POLICY": "passive"}, "0"),
    ],
)
def test_import_sets_default_spin_count_and_restores_environment(environment, expected_spin_count):
    script = "import os; old = dict(os.environ); import popout; assert dict(os.environ) == old"
    inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    process = subprocess.run(
        [sys.executable, "-c", script],
        env=inherited | environment | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"GOMP_SPINCOUNT = '{expected_spin_count}'" in process.stderr


@requires_linux
def test_memory_is_constant_over_ten_thousand_calls():
    output = run_script(f"""
        image = np.kron(rng.integers(0, 256, (9, 9, 3), np.uint8), np.ones((10, 10, 1), np.uint8))
        for call in range(10_000):
            height, width = rng.integers(1, 90, 2)
            options = {{"patch_size": 5}} if call % 4 == 2 else {{}}
            popout.saliency(image[:height, :width], {METHODS}[call % 4], **options)
            if call in (1999, 9999):
                print(read_status("VmRSS"))
    """)
    early, late = map(int, output.split())
    assert late - early < 4e6


@requires_linux
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("density", {}),
        ("contrast", {}),
        ("contrast", {"patch_sizes": [2]}),
        ("contrast", {"patch_sizes": [2, 3], "variance": 1, "clusters": 48, "threads": 4}),
    ],
)
def test_peak_memory_is_under_60_bytes_per_pixel(method, options):
    output = run_script(f"""
        from PIL import Image
        photo = np.asarray(Image.open({str(Path(__file__).parents[2] / "examples/coffee.jpg")!r}))
        image = np.tile(photo[:375, :500], (4, 8, 1))
        before = read_status("VmRSS")
        popout.{method}(image, work_pixels=None, **{options})
        print((read_status("VmHWM") - before) / 6e6)
    """)
    assert 4 < float(output) < 60


@requires_linux
def test_attention_does_not_copy_strided_input():
    """Measures the resident set, which includes the core's allocations, unlike tracemalloc."""
    output = run_script("""
        values = rng.random(12_000_000, np.float32)
        packed = values.reshape(2000, 2000, 3)
        popout.attention(packed[:400, :400], shape=(4, 6))
        before = read_status("VmRSS")
        for image in (
            packed[::-1, ::-1, ::-1],
            packed[:, ::2],
            packed.swapaxes(0, 1),
            values.reshape(3, 2000, 2000),
            values.reshape(2000, 1500, 4)[..., :3],
            values.view(np.uint8)[1:-3].view(np.int32)[:9_000_000].reshape(2000, 1500, 3),
        ):
            popout.attention(image, shape=(4, 6), threads=2)
        print((read_status("VmHWM") - before) / values.nbytes)
    """)
    assert float(output) < 0.2


def test_library_writes_no_output_or_files(tmp_path):
    script = f"""
        image = rng.random((80, 100, 3))
        for method in {METHODS}:
            popout.saliency(image, method)
        popout.cutout(image), popout.crop_box(image, 1), popout.Stream().update(image)
    """
    paths = os.pathsep.join(sys.path)
    directories = dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path))
    assert run_script(script, tmp_path, PYTHONPATH=paths, **directories) == ""
    assert list(tmp_path.iterdir()) == []


def test_subject_of_array_imports_only_numpy():
    output = run_script("""
        popout.subject(np.eye(40))
        print(*{"PIL", "click", "rich", "av", "matplotlib", "dask", "scipy"} & set(sys.modules))
    """)
    assert output.split() == []


def test_default_threads_follows_omp_num_threads():
    assert run_script("print(popout._core.default_threads())", OMP_NUM_THREADS="3") == "3\n"


@requires_openmp
def test_default_threads_follows_threadpoolctl_before_first_call():
    script = """
        from threadpoolctl import threadpool_limits
        with threadpool_limits(1):
            from popout import _core
            print(_core.default_threads())
        print(_core.default_threads())
    """
    assert run_script(script, OMP_NUM_THREADS="3").split() == ["1", "3"]


@requires_linux
def test_omp_proc_bind_pins_no_thread():
    script = """
        print(sorted(os.sched_getaffinity(0)), popout._core.default_threads())
        popout.density(rng.random((300, 400)), threads=2)
        for thread in os.listdir("/proc/self/task"):
            assert os.sched_getaffinity(int(thread)) == os.sched_getaffinity(0)
    """
    expected = f"{sorted(os.sched_getaffinity(0))} {_core.default_threads()}\n"
    assert run_script(script, OMP_PROC_BIND="true") == expected


@requires_linux
@pytest.mark.parametrize("thread_limit", [0, 2])
def test_team_shrinks_to_system_thread_limit(thread_limit):
    """RLIMIT_NPROC does not bind root, so this limits the address space for thread stacks."""
    script = f"""
        from popout._parallel import parallel_map
        image = rng.random((300, 400))
        expected = popout.density(image, threads=1)
        before = count_threads()
        max_bytes = read_status("VmSize") + ({thread_limit} * 2 + 1 << 29)
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, resource.RLIM_INFINITY))
        print(np.array_equal(popout.density(image, threads=8), expected))
        print(count_threads() - before)
        print(*parallel_map(abs, range(-3, 0), threads=8))
    """
    launcher = f"""
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, 1 << 30))
        os.execv(sys.executable, [sys.executable, "-c", {PRELUDE + textwrap.dedent(script)!r}])
    """
    output = run_script(launcher, OPENBLAS_NUM_THREADS="1")
    assert output.split() == ["True", str(thread_limit * _core.has_openmp()), "3", "2", "1"]


@pytest.mark.parametrize("side_length", [40, 700], ids=["short calls", "long calls"])
def test_interpreter_exits_with_daemon_threads_in_calls(side_length):
    run_script(f"""
        import threading, time
        image = rng.random(({side_length}, {side_length}, 3), np.float32)
        started = threading.Semaphore(0)
        def run_calls(call):
            call(image[:40, :40])
            started.release()
            while True:
                call(image)
        slow_density = lambda image: popout.density(image, variance=1, work_pixels=None)
        for call in (slow_density, popout.subject, popout.mask):
            threading.Thread(target=run_calls, args=[call], daemon=True).start()
            started.acquire()
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.25)
        sys.modules["slow_exit"] = SlowExit()
    """)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("variance", [1, 0.999999], ids=["Cholesky", "Eigen's solver"])
def test_signal_cancels_long_call(variance, threads):
    """A signal that waited for the call to return would be handled only once."""
    output = run_script(f"""
        import signal
        image, handled = rng.random((60, 60), np.float32), []
        expected = popout.density(image)
        def interrupt_on_third_signal(*_):
            handled.append(None)
            if len(handled) == 3:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.02)
        signal.signal(signal.SIGALRM, interrupt_on_third_signal)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        try:
            popout.density(
                image, patch_size=25, variance={variance}, scales=[1] * 32, threads={threads}
            )
        except KeyboardInterrupt:
            signal.setitimer(signal.ITIMER_REAL, 0)
            print("stopped", np.array_equal(popout.density(image), expected))
    """)
    assert output.split() == ["stopped", "True"]


def test_popout_isa_rejects_unknown_name():
    script = """
        try:
            popout.density(np.eye(40))
        except ValueError as error:
            print(error)
    """
    assert re.match("POPOUT_ISA must be .*got 'mmx'", run_script(script, POPOUT_ISA="mmx"))
