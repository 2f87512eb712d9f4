"""The tests marked `simd` pass on every instruction set that this machine has."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from popout import _core

OTHER_INSTRUCTION_SETS = [
    name for name in _core.instruction_sets() if name != _core.instruction_set()
]


@pytest.mark.parametrize("name", OTHER_INSTRUCTION_SETS)
def test_simd_tests_pass_on_instruction_set(name):
    def run_module(*arguments):
        environment = os.environ | {"POPOUT_ISA": name}
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert f"instruction set: {name}" in run_module("popout", "info").stdout
    process = run_module(
        "pytest", "-q", "-p", "no:cacheprovider", "-m", "simd", Path(__file__).parents[1]
    )
    assert process.returncode == 0, process.stdout + process.stderr
