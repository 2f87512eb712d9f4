"""The core's minimum cut, against SciPy's maximum flow."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from popout._core import test_hooks as hooks
from support.scenes import make_random_array, seeds

# The last axis of `edge_capacities`: the left, upper left, upper and upper right neighbors.
NEIGHBOR_OFFSETS = ((0, -1), (-1, -1), (-1, 0), (-1, 1))


def compute_scipy_source_side(terminals, edge_capacities):
    """The nodes that the source still reaches under a maximum flow. No choice of flow alters it."""
    height, width = terminals.shape
    source, sink = terminals.size, terminals.size + 1
    edges = []
    for (y, x), terminal in np.ndenumerate(terminals):
        node = y * width + x
        edges.append((source, node, terminal) if terminal > 0 else (node, sink, -terminal))
        for (dy, dx), capacity in zip(NEIGHBOR_OFFSETS, edge_capacities[y, x], strict=True):
            if 0 <= y + dy < height and 0 <= x + dx < width:
                other = node + dy * width + dx
                edges += [(node, other, capacity), (other, node, capacity)]
    tails, heads, capacities = np.array(edges, np.int32).T
    graph = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    residual = graph - maximum_flow(graph, source, sink).flow
    reached = breadth_first_order(residual > 0, source, return_predecessors=False)
    return np.isin(np.arange(terminals.size), reached).reshape(terminals.shape)


def make_random_graph(seed, shape, max_terminal, max_capacity, sparsity):
    random = np.random.default_rng(seed)
    terminals = (
        2 * make_random_array(seed, shape) - 1 + random.normal(0, 0.3, shape)
    ) * max_terminal
    edge_capacities = random.integers(0, max_capacity + 1, (*shape, 4))
    terminals[random.random(shape) < sparsity] = 0
    edge_capacities[random.random(edge_capacities.shape) < sparsity / 2] = 0
    return terminals.round().astype(np.int32), edge_capacities.astype(np.int32)


@settings(max_examples=200)
@given(
    seeds,
    st.tuples(st.integers(1, 24), st.integers(1, 24)),
    st.sampled_from([2, 100, 50_000]),
    st.sampled_from([1, 30, 16_383]),
    st.sampled_from([0, 0.5, 0.95]),
)
def test_min_cut_matches_scipy(seed, shape, max_terminal, max_capacity, sparsity):
    terminals, edge_capacities = make_random_graph(
        seed, shape, max_terminal, max_capacity, sparsity
    )
    np.testing.assert_array_equal(
        hooks.min_cut(terminals, edge_capacities),
        compute_scipy_source_side(terminals, edge_capacities),
    )


@pytest.mark.parametrize("max_terminal", [150, 600])
def test_min_cut_matches_scipy_on_large_grid(max_terminal):
    terminals, edge_capacities = make_random_graph(1, (75, 100), max_terminal, 100, 0.3)
    actual = hooks.min_cut(terminals, edge_capacities)
    assert 0.1 < actual.mean() < 0.9
    assert (actual != (terminals > 0)).mean() > 0.1
    np.testing.assert_array_equal(actual, compute_scipy_source_side(terminals, edge_capacities))
