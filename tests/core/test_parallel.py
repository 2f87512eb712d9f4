"""`parallel_map`, the ordered thread pool of the Python layer."""

import itertools

import pytest

from popout._parallel import parallel_map


def test_parallel_map_preserves_order_and_propagates_errors():
    assert list(parallel_map(str, range(50), threads=3)) == [str(n) for n in range(50)]
    with pytest.raises(ValueError, match="'x'"):
        list(parallel_map(int, "12x4", threads=2))


def test_parallel_map_reads_a_bounded_number_of_items():
    items = itertools.count()
    results = parallel_map(str, items, threads=2)
    assert next(results) == "0"
    results.close()
    assert next(items) <= 10
