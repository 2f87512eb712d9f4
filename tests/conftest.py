import os

# Idle BLAS threads spin on the cores that the other test processes need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, which the commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def cat():
    """A 300×451 photo, read-only."""
    return np.asarray(Image.open(EXAMPLES / "cat.jpg"))


@pytest.fixture(scope="session")
def coffee():
    """A 400×600 photo, read-only."""
    return np.asarray(Image.open(EXAMPLES / "coffee.jpg"))


@pytest.fixture
def in_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_collection_modifyitems(items):
    """Schedule the longest tests first, so that no worker is idle at the end."""
    items.sort(key=lambda item: item.path.name != "test_instruction_sets.py")
