"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

# The message names the dependency, not "popout[extra]": on PyPI, "popout" may be another package.
_REQUIREMENTS = {
    "dask": "'dask[distributed]'",
    "heif": "pillow-heif",
    "plot": "matplotlib",
    "psd": "psd-tools",
}


def import_extra(module: str, extra: str, feature: str) -> ModuleType:
    """Import `module` of the extra `extra`, or raise ImportError that names `feature` and a fix."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{feature} needs {module}: pip install {_REQUIREMENTS[extra]}"
        ) from error
