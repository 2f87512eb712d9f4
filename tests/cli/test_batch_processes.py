"""Batches as real processes: terminals, signals, killed workers and a Dask cluster."""

import json
import os
import pty
import resource
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import pytest

from support.files import (
    POPOUT,
    make_linked_copies,
    make_test_image,
    read_directory,
    run_cli,
    save_image,
    wait_until,
)

FILE_COUNT = 100


@pytest.fixture
def photos(tmp_path):
    return make_linked_copies(
        save_image(tmp_path / "photo.png", make_test_image(300, 400)), tmp_path / "in", FILE_COUNT
    )


@contextmanager
def start_process(*command, **popen_options):
    """Start `command` in its own process group, as a shell does, and kill the group afterwards."""
    popen_options = {"stderr": subprocess.PIPE, "text": True} | popen_options
    with subprocess.Popen(list(map(str, command)), process_group=0, **popen_options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def count_outputs(directory):
    return len(list(directory.glob("*.png")))


def assert_resume_completes(photos, output_directory):
    assert 0 < count_outputs(output_directory) < FILE_COUNT
    assert run_cli("map", photos, "-o", output_directory, "--resume") == 0
    written = read_directory(output_directory)
    assert written.keys() == read_directory(photos).keys()
    assert len(set(written.values())) == 1


def test_batch_sigint_exits_silently_with_only_complete_files(photos, tmp_path):
    output_directory = tmp_path / "out"
    with start_process(*POPOUT, "map", photos, "-o", output_directory, "--threads", 2) as process:
        wait_until(lambda: count_outputs(output_directory))
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 130
    assert len(read_directory(output_directory)) == count_outputs(output_directory)
    assert_resume_completes(photos, output_directory)


@pytest.mark.parametrize("file_count", [1, 2])
def test_batch_sigint_does_not_wait_for_current_image(tmp_path, file_count):
    os.mkfifo(tmp_path / "slow.jpg")
    inputs = [tmp_path / "slow.jpg", save_image(tmp_path / "a.png")][:file_count]
    with start_process(*POPOUT, "map", *inputs, "-o", tmp_path / "out", "--threads", 2) as process:
        # Opening returns once the worker is reading, and it then waits for data that never comes.
        with (tmp_path / "slow.jpg").open("wb"):
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60)[1] == ""
        assert process.returncode == 130


# A second thread makes the pool spawn its workers, as it does on macOS and Windows.
THREADED_HOST = [
    sys.executable,
    "-c",
    "import sys, threading, popout.cli; "
    "threading.Thread(target=threading.Event().wait, daemon=True).start(); "
    "sys.exit(popout.cli.main())",
]


def test_batch_sigint_during_worker_startup_prints_no_traceback(photos):
    command = *THREADED_HOST, "regions", photos, "--threads", 2
    with start_process(*command, stdout=subprocess.DEVNULL) as process:
        # The resource tracker and two workers.
        wait_until(lambda: len(psutil.Process(process.pid).children()) == 3)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 130


@pytest.mark.parametrize("with_directory", [False, True])
def test_batch_reads_process_substitutions(photos, tmp_path, with_directory):
    script = '"$@" <(cat photo.png) <(cat photo.png) /dev/fd/7 7<photo.png'
    command = [*THREADED_HOST, "regions", "--threads", "2", *[photos] * with_directory]
    output = subprocess.check_output(["bash", "-c", script, "bash", *command], cwd=tmp_path)
    records = [json.loads(line) for line in output.splitlines()]
    assert len(records) == 3 + FILE_COUNT * with_directory
    assert all(record["regions"] == records[0]["regions"] != [] for record in records)


def test_batch_sigkill_terminates_workers_and_resume_completes(photos, tmp_path):
    output_directory = tmp_path / "out"
    with start_process(*POPOUT, "map", photos, "-o", output_directory, "--threads", 2) as process:
        wait_until(lambda: count_outputs(output_directory))
        process.kill()
        # The pipe closes only when every worker has exited.
        process.communicate(timeout=60)
    assert_resume_completes(photos, output_directory)


def test_batch_killed_worker_fails_with_resume_advice(photos, tmp_path):
    output_directory = tmp_path / "out"
    with start_process(*POPOUT, "map", photos, "-o", output_directory, "--threads", 2) as process:
        wait_until(lambda: count_outputs(output_directory))
        psutil.Process(process.pid).children(recursive=True)[-1].kill()
        (message,) = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 1
    assert "--resume" in message
    assert_resume_completes(photos, output_directory)


@pytest.mark.parametrize("suffix", ["jpg", "bmp"])
def test_batch_full_disk_leaves_no_partial_output(tmp_path, suffix):
    command = ["crop", save_image(tmp_path / "a.png"), "--aspect", 1, "--format", suffix, "-o"]
    assert run_cli(*command, tmp_path / "complete") == 0
    complete = read_directory(tmp_path / "complete")
    max_file_size = len(complete[f"a.{suffix}"]) - 1
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (max_file_size, max_file_size))
    with start_process(*POPOUT, *command, tmp_path / "out", preexec_fn=limit) as process:
        assert "too large" in process.communicate(timeout=60)[1]
    assert (process.returncode, read_directory(tmp_path / "out")) == (1, {})
    assert run_cli(*command, tmp_path / "out", "--resume") == 0
    assert read_directory(tmp_path / "out") == complete


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no affinity masks")
def test_batch_workers_keep_full_affinity_under_omp_proc_bind(photos, tmp_path):
    output_directory, environment = tmp_path / "out", os.environ | {"OMP_PROC_BIND": "true"}
    with start_process(
        *POPOUT, "map", photos, "-o", output_directory, "--threads", 2, env=environment
    ) as process:
        wait_until(lambda: count_outputs(output_directory))
        # The workers are forked, so they are the only descendants: there is no fork server.
        workers = psutil.Process(process.pid).children(recursive=True)
        affinities = [os.sched_getaffinity(worker.pid) for worker in workers]
    assert affinities == 2 * [os.sched_getaffinity(0)]


def test_batch_exits_silently_on_broken_pipe(photos):
    with start_process(*POPOUT, "regions", photos, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
        assert process.wait(60) == 1


def test_progress_bar_goes_to_terminal_and_results_to_pipe(tmp_path):
    for name in ("a.png", "b.png"):
        save_image(tmp_path / name)
    (tmp_path / "[red]:smile:.png").touch()
    terminal_reader, terminal = pty.openpty()
    streams = {"stdout": subprocess.PIPE, "stderr": terminal}
    with start_process(
        *POPOUT, "regions", tmp_path, env=os.environ | {"TERM": "xterm"}, **streams
    ) as job:
        os.close(terminal)
        terminal_output = b""
        with suppress(OSError):
            while chunk := os.read(terminal_reader, 4096):
                terminal_output += chunk
        os.close(terminal_reader)
        assert [json.loads(line)["width"] for line in job.stdout] == [90, 90]
    assert b"3/3" in terminal_output
    assert b"[red]:smile:.png: " in terminal_output


@contextmanager
def start_dask_cluster(directory):
    """Start a scheduler and two workers on loopback. Yields (address, scheduler, first worker)."""
    directory.mkdir()
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", directory / "address.json"]
    worker = [
        *dask,
        "worker",
        *local,
        "--nthreads",
        1,
        "--no-nanny",
        "--local-directory",
        directory,
    ]
    popen_options = {"cwd": directory, "stderr": subprocess.DEVNULL}
    with (
        start_process(*dask, "scheduler", *local, "--port", 0, **popen_options) as scheduler,
        start_process(*worker, **popen_options) as first,
        start_process(*worker, **popen_options),
    ):
        from distributed import Client

        with Client(scheduler_file=str(directory / "address.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, scheduler, first


def test_dask_survives_killed_worker_and_reports_killed_scheduler(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number in range(FILE_COUNT):
        save_image(tmp_path / f"in/{number}.jpg", make_test_image(x=number / FILE_COUNT))
    (tmp_path / "in/corrupt.jpg").write_bytes(b"corrupt")
    assert run_cli("map", "in", "-o", "local") == 1
    crop = ["crop", "in/1.jpg", "in/99.jpg", "--size", "20x20", "--json"]
    assert run_cli(*crop) == 0
    boxes = capsys.readouterr().out

    with start_dask_cluster(tmp_path / "cluster") as (address, scheduler, worker):
        remote = ["in", "--scheduler", address]
        with start_process(*POPOUT, "map", *remote, "-o", "out") as process:
            wait_until(lambda: count_outputs(tmp_path / "out") >= 10)
            worker.kill()
            assert count_outputs(tmp_path / "out") < FILE_COUNT
            (message,) = process.communicate(timeout=120)[1].splitlines()
        assert process.returncode == 1
        assert "corrupt.jpg" in message
        assert read_directory(tmp_path / "out") == read_directory(tmp_path / "local")

        assert run_cli(*crop, "--scheduler", address) == 0
        assert capsys.readouterr().out == boxes

        with start_process(*POPOUT, "map", *remote, "-o", "cut") as process:
            wait_until(lambda: count_outputs(tmp_path / "cut"))
            scheduler.kill()
            (message,) = process.communicate(timeout=120)[1].splitlines()
        assert process.returncode == 1
        assert "lost the scheduler" in message


def test_dask_unreachable_scheduler_prints_one_line(photos, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("popout.cli.batch.dask_pool.CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}"
        assert run_cli("map", photos, "-o", tmp_path / "out", "--scheduler", address) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert address in message


def test_dask_missing_names_dependency(photos, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert run_cli("regions", photos, "--scheduler", "unused") == 1
    assert "dask[distributed]" in capsys.readouterr().err
