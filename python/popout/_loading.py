"""Loads the core and configures its OpenMP runtime, which reads the environment only once.

The import is eager, because threadpoolctl limits only libraries that are already loaded.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

# By default, idle threads spin for milliseconds, on cores that other processes need. This count is
# about 0.2 ms, which still spans the serial steps between the loops of one call.
_SHORT_SPIN = {"GOMP_SPINCOUNT": "10000", "KMP_BLOCKTIME": "0"}
# With binding, OpenMP pins every calling thread to the first core, and the threads and processes
# that it starts inherit that affinity.
_NO_BINDING = {"OMP_PROC_BIND": "false"}


@contextmanager
def _override_environment(variables: dict[str, str]) -> Iterator[None]:
    original = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(original)


_default_spin = {} if "OMP_WAIT_POLICY" in os.environ else _SHORT_SPIN
with _override_environment(
    {name: os.environ.get(name, value) for name, value in _default_spin.items()} | _NO_BINDING
):
    from ._core import __version__, default_threads

    default_threads()  # LLVM's runtime reads the environment at its first call, not on loading

__all__ = ["__version__"]
