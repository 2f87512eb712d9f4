"""Each directory of the C++ core includes only itself and lower layers."""

import re
from pathlib import Path

import pytest

CPP = Path(__file__).parents[2] / "cpp"
LAYERS = [
    {"runtime"},
    {"image"},
    {"compositing", "patches", "inference"},
    {"models", "stages"},
    {"maps"},
    {"masks", "crops"},
    {"video", "drawing", "metrics"},
]


def find_included_directories(file):
    return set(re.findall(r'^#\s*include "([^/"]+)/', file.read_text(encoding="utf-8"), re.M))


@pytest.mark.parametrize("directory", sorted(path.name for path in CPP.glob("src/*/")))
def test_core_directory_includes_only_lower_layers(directory):
    depths = [depth for depth, layer in enumerate(LAYERS) if directory in layer]
    assert depths, f"add {directory}/ to LAYERS and to docs/architecture.md"
    allowed = {"popout", directory}.union(*LAYERS[: depths[0]])
    for file in (CPP / "src" / directory).rglob("*.[ch]pp"):
        assert find_included_directories(file) <= allowed, file


def test_public_headers_include_no_private_header():
    headers = list(CPP.glob("include/popout/*.hpp"))
    assert headers
    for header in headers:
        assert find_included_directories(header) <= {"popout"}, header
        assert "<Eigen" not in header.read_text(encoding="utf-8"), header
