from ... import _core
from ..console import print_result


def command() -> None:
    print_result(f"version: {_core.__version__}")
    print_result(f"instruction set: {_core.instruction_set()}")
    print_result(f"available instruction sets: {', '.join(_core.instruction_sets())}")
    print_result(f"OpenMP: {'yes' if _core.has_openmp() else 'no'}")
    print_result(f"threads: {_core.default_threads()}")
