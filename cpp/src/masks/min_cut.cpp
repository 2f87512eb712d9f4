#include "masks/min_cut.hpp"

#include <algorithm>

#include "runtime/cancellation.hpp"

namespace popout::detail {

namespace {

template <class Visit>
void for_each_bit(unsigned bits, Visit visit) {
  for (; bits; bits &= bits - 1) visit(__builtin_ctz(bits));
}

}  // namespace

// Flips the `deficit` bit that each neighbor keeps for node `id`.
void MinCut::toggle_deficit_bits(Id id) {
  for (int d = 0; d < direction_count; ++d) masks_[nodes_[id].neighbor[d]].deficit ^= 1 << (d ^ 4);
}

void MinCut::solve() {
  // An unreachable node stays unreachable, so later sweeps skip it.
  std::vector<Id> candidate_nodes, active_nodes;
  for (Id id = 1; id < static_cast<Id>(nodes_.size()); ++id) {
    if (nodes_[id].excess < 0) {
      distance_labels_[id] = 0;
      toggle_deficit_bits(id);
    } else {
      candidate_nodes.push_back(id);
    }
  }
  for (bool has_pushed = true; has_pushed;) {
    throw_if_cancelled();
    relabel(candidate_nodes, active_nodes);
    candidate_nodes = active_nodes;
    has_pushed = push_excess(active_nodes, candidate_nodes);
  }
}

// Computes the distance labels of `candidate_nodes`, and lists the reachable ones in `active_nodes`
// by increasing label.
void MinCut::relabel(const std::vector<Id>& candidate_nodes, std::vector<Id>& active_nodes) {
  active_nodes.resize(candidate_nodes.size() + 1);
  std::size_t count = 0;
  for (const Id id : candidate_nodes) {
    const bool is_next_to_deficit = masks_[id].outgoing & masks_[id].deficit;
    distance_labels_[id] = is_next_to_deficit ? 1 : unreachable;
    active_nodes[count] = id;
    count += is_next_to_deficit;
  }
  for (std::size_t i = 0; i < count && count < candidate_nodes.size(); ++i) {
    const Id id = active_nodes[i];
    const int next_label = distance_labels_[id] + 1;
    unsigned unvisited = 0;
    for (int d = 0; d < direction_count; ++d)
      unvisited |= (distance_labels_[nodes_[id].neighbor[d]] == unreachable) << d;
    for_each_bit(unvisited & masks_[id].incoming, [&](int d) {
      distance_labels_[active_nodes[count++] = nodes_[id].neighbor[d]] = next_label;
    });
  }
  active_nodes.resize(count);
}

// Pushes each node's excess along residual edges to neighbors with a lower or equal distance label.
// Appends nodes whose deficit reaches 0 to `saturated_nodes`. Returns true if any node in
// `active_nodes` had excess.
bool MinCut::push_excess(const std::vector<Id>& active_nodes, std::vector<Id>& saturated_nodes) {
  bool has_pushed = false;
  for (auto id = active_nodes.rbegin(); id != active_nodes.rend(); ++id) {
    Node& node = nodes_[*id];
    if (node.excess == 0) continue;
    has_pushed = true;
    const auto push_along = [&](int d) {
      const int flow = std::min(node.excess, int{node.residual[d]});
      if (flow == 0) return;
      const Id to = node.neighbor[d];
      Node& next = nodes_[to];
      if (next.excess < 0 && next.excess + flow >= 0) {
        saturated_nodes.push_back(to);
        toggle_deficit_bits(to);
      }
      node.excess -= flow;
      next.excess += flow;
      node.residual[d] = static_cast<std::int16_t>(node.residual[d] - flow);
      next.residual[d ^ 4] = static_cast<std::int16_t>(next.residual[d ^ 4] + flow);
      mark_residual_edge(to, d ^ 4, *id);
      const int is_saturated = node.residual[d] == 0;
      masks_[*id].outgoing ^= is_saturated << d;
      masks_[to].incoming ^= is_saturated << (d ^ 4);
    };
    unsigned lower = 0, equal = 0;
    for (int d = 0; d < direction_count; ++d) {
      lower |= (distance_labels_[node.neighbor[d]] < distance_labels_[*id]) << d;
      equal |= (distance_labels_[node.neighbor[d]] == distance_labels_[*id]) << d;
    }
    for_each_bit(masks_[*id].outgoing & lower, push_along);
    // A neighbor with an equal label may pass the remaining excess on within this sweep.
    if (node.excess > 0) for_each_bit(masks_[*id].outgoing & equal, push_along);
  }
  return has_pushed;
}

}  // namespace popout::detail
