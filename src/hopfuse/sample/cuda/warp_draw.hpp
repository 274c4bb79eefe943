#pragma once
// The usual forest, of one or two hops with fanouts up to 32, drawn with a pick to each lane. It
// gives the lists of DrawnLists::open with a quarter of the instructions and two barriers.

#include "hopfuse/core/cuda/block_team.hpp"
#include "hopfuse/sample/forest.hpp"

namespace hopfuse::detail {

template <class Real>
class WarpDraw {
 public:
  using Forest = typename DrawnLists<Real>::Forest;

  __device__ __forceinline__ static bool suits(const DrawnLists<Real>& source) {
    const Hops& hops = source.hops;
    // Weights are set before the leaves are known, so no leaf may turn out to be missing.
    return hops.depth <= 2 && hops.fanouts[0] >= 1 &&
           max(hops.fanouts[0], hops.fanouts[1]) <= warp_size &&
           (source.slots == nullptr || !source.weighted);
  }

  __device__ __forceinline__ explicit WarpDraw(const Forest& forest)
      : forest_(forest),
        source_(forest.source),
        last_(source_.hops.depth - 1),
        parents_(forest.template at<Candidates>(0)),
        starts_(forest.template at<int>(source_.layout.first_child[last_])),
        spans_(forest.template at<Span>(source_.layout.spans)) {}

  __device__ __forceinline__ void draw(const BlockTeam& team) const {
    const int first_fanout = source_.hops.fanouts[0];
    if (last_ == 0) {
      team.for_each(forest_.row_count, [&](int row) {
        const Candidates root = parents_[row] = open_root(row);
        starts_[row] = row * first_fanout;
        spans_[row] = {row * first_fanout, root.size < 0 ? PickList<Real>::bad_root : root.picks};
      });
    } else {
#pragma unroll 1
      for (int row = warp(); row < forest_.row_count; row += warps) open_children(row);
    }
    team.barrier();
    pick_leaves(team, forest_.row_count * (last_ == 0 ? 1 : first_fanout));
  }

 private:
  static constexpr int warps = gpu_team_size / warp_size;
  __device__ __forceinline__ static int warp() { return threadIdx.x / warp_size; }
  __device__ __forceinline__ static int lane() { return threadIdx.x % warp_size; }

  /// A root out of range has a negative size and no picks.
  __device__ __forceinline__ Candidates open_root(int row) const {
    const NodeId node = source_.rows.node(forest_.first_row + row);
    const RandomStream hop = source_.rule.stream(source_.hops.first);
    return node == no_node ? Candidates{0, hop, -1, 0}
                           : source_.rule.open(hop, node, source_.hops.fanouts[0]);
  }

  /// One warp draws a row's first hop, and its lanes open the nodes that they picked.
  __device__ __forceinline__ void open_children(int row) const {
    const UniformRule& rule = source_.rule;
    const Hops& hops = source_.hops;
    const Candidates root = open_root(row);
    const int position = rule.draw.pick_in_warp(root, lane());
    Candidates child{};
    if (lane() < root.picks) {
      const NodeId node = rule.graph.neighbors[root.first + position];
      child = rule.open(rule.stream(hops.first + 1), node, hops.fanouts[1]);
    }
    const int leaves_so_far = warp_inclusive_sum(child.picks);
    const int present = __popc(__ballot_sync(full_warp, child.picks > 0));
    const int begin = row * hops.fanouts[0] * hops.fanouts[1];
    if (lane() < hops.fanouts[0]) {
      const int parent = row * hops.fanouts[0] + lane();
      parents_[parent] = child;
      starts_[parent] = begin + leaves_so_far - child.picks;
      if (source_.weighted)
        forest_.shares(1)[parent] = 1 / static_cast<Real>(max(present * child.picks, 1));
    }
    if (lane() == warp_size - 1) {
      spans_[row] = {begin, root.size < 0 ? PickList<Real>::bad_root : leaves_so_far};
    }
  }

  /// A warp draws for as many parents at once as its lanes allow.
  __device__ __forceinline__ void pick_leaves(const BlockTeam& team, int parent_count) const {
    NodeId* const leaves = forest_.template at<NodeId>(source_.layout.nodes);
    Real* const weights = forest_.template at<Real>(source_.layout.proposals);
    const int fanout = source_.hops.fanouts[last_];
    const int at_once = small_quotient(warp_size, fanout);
    const int own = small_quotient(lane(), fanout);
    const int j = lane() - own * fanout;
#pragma unroll 1
    for (int first = warp() * at_once; first < parent_count; first += warps * at_once) {
      const int p = first + own;
      const Candidates parent = own < at_once && p < parent_count ? parents_[p] : Candidates{};
      const int position = source_.rule.draw.pick_in_warp(parent, j);
      if (j >= parent.picks) continue;
      const NodeId* const picked = source_.rule.graph.neighbors + parent.first + position;
      const int leaf = starts_[p] + j;
      if (source_.slots != nullptr) {
        leaves[leaf] = source_.slots[*picked];
      } else {
        team.fetch(leaves + leaf, picked);
      }
      if (source_.weighted) weights[leaf] = forest_.shares(1)[p];
    }
    team.finish_fetches();
  }

  const Forest& forest_;
  const DrawnLists<Real>& source_;
  int last_;
  Candidates* parents_;
  int* starts_;
  Span* spans_;
};

template <class Real>
__device__ __forceinline__ typename DrawnLists<Real>::Forest open_lists(
    const BlockTeam& team, const DrawnLists<Real>& source, char* scratch, std::int64_t first_row,
    int row_count) {
  if (!WarpDraw<Real>::suits(source)) return source.open(team, scratch, first_row, row_count);
  const typename DrawnLists<Real>::Forest forest{source, scratch, first_row, row_count};
  WarpDraw<Real>(forest).draw(team);
  return forest;
}

}  // namespace hopfuse::detail
