// The minimum cut of an 8-connected graph of pixels.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

namespace popout::detail {

// Push-relabel (Goldberg and Tarjan, 1988) in sweeps: a breadth-first search labels each node with
// its distance to a node that has a deficit, and excess is then pushed along decreasing labels. On
// a thin band this is faster than augmenting paths. Capacities are integers, so the cut is exact
// and identical on every machine.
class MinCut {
 public:
  using Id = std::int32_t;
  // A node has one edge in each direction; direction d is the reverse of d ^ 4.
  static constexpr int direction_count = 8;

  // Node ids are 1..node_count.
  explicit MinCut(std::size_t node_count)
      : nodes_(node_count + 1),
        masks_(node_count + 1),
        distance_labels_(node_count + 1, unreachable) {}
  // `capacity` is the energy that node `id` saves on the source side; it may be negative.
  void set_terminal_capacity(Id id, int capacity) { nodes_[id].excess = -capacity; }
  // Adds an undirected edge from `from` to its neighbor `to` in `direction`. `capacity` must be in
  // [0, 2^14).
  void add_edge(Id from, int direction, Id to, int capacity) {
    nodes_[from].neighbor[direction] = to;
    nodes_[to].neighbor[direction ^ 4] = from;
    nodes_[from].residual[direction] = static_cast<std::int16_t>(capacity);
    nodes_[to].residual[direction ^ 4] = static_cast<std::int16_t>(capacity);
    if (capacity == 0) return;
    mark_residual_edge(from, direction, to);
    mark_residual_edge(to, direction ^ 4, from);
  }
  void solve();
  // Valid after solve(). Describes the minimum cut with the fewest nodes on the source side.
  bool is_on_source_side(Id id) const { return distance_labels_[id] != unreachable; }

 private:
  // The distance label of a node with no residual path to a deficit.
  static constexpr int unreachable = std::numeric_limits<int>::max();

  // Absent edges lead to node 0 and have no capacity. A negative `excess` is a deficit.
  struct Node {
    std::array<Id, direction_count> neighbor{};
    std::array<std::int16_t, direction_count> residual{};
    std::int32_t excess = 0;
  };

  // One bit for each direction: edges with residual capacity, and neighbors with a deficit. Most of
  // the search reads only these.
  struct ResidualMasks {
    std::uint8_t outgoing, incoming, deficit;
  };

  void mark_residual_edge(Id from, int direction, Id to) {
    masks_[from].outgoing |= 1 << direction;
    masks_[to].incoming |= 1 << (direction ^ 4);
  }
  void toggle_deficit_bits(Id id);
  void relabel(const std::vector<Id>& candidate_nodes, std::vector<Id>& active_nodes);
  bool push_excess(const std::vector<Id>& active_nodes, std::vector<Id>& saturated_nodes);

  std::vector<Node> nodes_;
  std::vector<ResidualMasks> masks_;
  std::vector<int> distance_labels_;  // 0 for a node with a deficit.
};

}  // namespace popout::detail
