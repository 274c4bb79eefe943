#include "hopfuse/nn/node_model.hpp"

#include "hopfuse/core/search.hpp"
#include "hopfuse/core/transfer.hpp"
#include "hopfuse/graph/subgraph.hpp"
#include "hopfuse/nn/encoder.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

constexpr std::int64_t max_classes = 1 << 16;
constexpr std::array<const char*, 3> mask_names{"train_mask", "val_mask", "test_mask"};

/// The first tick of the data that is not before a tick of the recipe.
Time rescaled(Time tick, std::int64_t from_scale, std::int64_t to_scale) {
  const __int128_t exact = __int128_t{tick} * to_scale;
  return static_cast<Time>(std::clamp<__int128_t>(exact / from_scale + int{exact % from_scale > 0},
                                                  INT64_MIN, INT64_MAX));
}

template <class Exec>
void choose_edges(const Exec& exec, Dataset<typename Exec::memory_space> data, Recipe& recipe,
                  NodeTask<Exec>& task) {
  const IndexKind kind = recipe.selection({1}, 0).index_kind();
  if (recipe.window) {
    require(data.times.size() > 0 || data.graph.num_edges() == 0,
            "the model has a window, but the graph has no times");
    if (recipe.time_scale == 0) recipe.time_scale = data.time_scale;
    const Window window(rescaled(recipe.window->first, recipe.time_scale, data.time_scale),
                        rescaled(recipe.window->second, recipe.time_scale, data.time_scale));
    data = edges_between(exec, data, window.start(), window.end());
  }
  task.graph = index_edges(exec, data.graph, {data.weights, data.times, data.edge_ids}, kind);
  task.weights = data.weights;
  task.source.graph = task.graph;
  task.source.x = data.x;
  task.source.pinned_x = data.pinned_x;
  task.source.x_cache = data.x_cache;
}

/// Each node's Split, or -1.
template <class Exec>
std::vector<int> assign_splits(const Exec& exec, const Dataset<typename Exec::memory_space>& data,
                               const std::vector<int>& labels, std::uint64_t seed,
                               const Ranks& owners) {
  const auto nodes = static_cast<std::int64_t>(labels.size());
  if (lacks_masks(data, owners)) {
    const auto before = owners.starts(nodes - std::count(labels.begin(), labels.end(), -1));
    const std::int64_t labelled = before.back();
    const RandomPermutation shuffle{stream_for(seed, Purpose::split), labelled};
    std::vector<int> splits(nodes, -1);
    for (std::int64_t v = 0, seen = before[owners.rank()]; v < nodes; ++v) {
      if (labels[v] >= 0)
        splits[v] = static_cast<int>(max<std::int64_t>(shuffle(seen++) * 5 / labelled - 2, 0));
    }
    return splits;
  }
  // Without a mask for training, it has what the others leave.
  const int unmasked = data.train_mask.size() == 0 ? 0 : -1;
  std::vector<int> splits(nodes, unmasked);
  const std::array masks{data.train_mask, data.val_mask, data.test_mask};
  for (int split = 0; split < 3; ++split) {
    const std::vector<std::uint8_t> mask = to_vector(exec, masks[split]);
    require(mask.empty() || mask.size() == labels.size(), mask_names[split], " has ", mask.size(),
            " entries, but there are ", nodes, " nodes");
    for (std::size_t v = 0; v < mask.size(); ++v) {
      if (mask[v] == 0) continue;
      if (splits[v] != unmasked)
        fail("node ", data.graph.origin().node + v, " is in both ", mask_names[splits[v]], " and ",
             mask_names[split]);
      splits[v] = split;
    }
  }
  return splits;
}

template <class Exec>
void take_labels(const Exec& exec, const Dataset<typename Exec::memory_space>& data, Recipe& recipe,
                 NodeTask<Exec>& task) {
  const Ranks owners = task.parallel.owners();
  require(data.label_values.size() == 0, "the labels are not one whole class number for each node");
  require(data.labels.size() > 0 || data.graph.num_nodes() == 0,
          "it has no labels; give them with --labels");
  const std::vector<std::int64_t> given = to_vector(exec, data.labels);
  require(given.size() == task.x.extent(0), "there are ", given.size(), " labels, but ",
          task.x.extent(0), " nodes");
  // More classes than nodes cannot all be in use, so such a label is a code or a mistake.
  const std::int64_t limit =
      recipe.outputs > 0 ? recipe.outputs
                         : min(max_classes, max<std::int64_t>(data.graph.num_sources(), 16));
  for (std::size_t v = 0; v < given.size(); ++v) {
    require(given[v] >= -1 && given[v] < limit, "the label of node ", data.graph.origin().node + v,
            " is ", given[v], ", but must be 0 to ", limit - 1, ", or -1 for none");
  }
  const std::vector<int> labels(given.begin(), given.end());
  const std::int64_t largest =
      owners.max(labels.empty() ? -1 : *std::max_element(labels.begin(), labels.end()));
  if (recipe.outputs == 0) recipe.outputs = largest + 1;
  const std::vector<int> splits = assign_splits(exec, data, labels, recipe.seed, owners);
  std::array<std::vector<NodeId>, 3> members;
  for (std::size_t v = 0; v < labels.size(); ++v) {
    if (splits[v] >= 0 && labels[v] >= 0) members[splits[v]].push_back(static_cast<NodeId>(v));
  }
  const auto before = owners.starts(static_cast<std::int64_t>(members[0].size()));
  task.first_example = before[owners.rank()];
  task.examples = before.back();
  require(task.examples > 0, "no node to train on has a label");
  for (int split = 0; split < 3; ++split)
    task.splits[split] = to_array(exec, "split", members[split]);
  task.labels = to_array(exec, "labels", labels);
}

/// The scores are those of the nodes from `first` on.
template <class Exec>
std::int64_t count_right(const Exec& exec, const MatrixRef<float>& scores, NodeId first,
                         const Array<NodeId, Exec>& nodes, const int* labels) {
  std::int64_t right = 0;
  Kokkos::parallel_reduce(
      "hopfuse::count_right", Range<Exec>(exec, 0, nodes.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & count) {
        if (nodes(i) < first || nodes(i) - first >= scores.rows) return;
        const float* const row = scores.row(nodes(i) - first);
        int best = 0;
        for (int c = 1; c < scores.columns; ++c) best = row[c] > row[best] ? c : best;
        count += static_cast<int>(best == labels[nodes(i)]);
      },
      right);
  return right;
}

template <class Exec>
void write_even_part(const Exec& exec, const Batches& batches, Step* step,
                     const NodeTask<Exec>& task, const BatchPart<Exec>& part) {
  const NodeId* const nodes = task.splits[0].data();
  const int* const labels = task.labels.data();
  const int first = task.parallel.ranks.rank() * part.size;
  parallel_for(
      "hopfuse::choose_batch", exec, part.size, KOKKOS_LAMBDA(std::int64_t i) {
        if (i == 0 && first > 0) batches(*step, 0);
        const Batches::Choice choice = batches(*step, first + i);
        const NodeId root = part.roots(i) = nodes[choice.example];
        part.labels(i) = choice.is_padding || first + i >= batches.size ? -1 : labels[root];
        part.places(i) = static_cast<int>(first + i);
      });
}

/// Takes the roots whose rows the rank has, and returns their number.
template <class Exec>
int write_owned_part(const Exec& exec, const Batches& batches, Step* step,
                     const NodeTask<Exec>& task, const BatchPart<Exec>& part) {
  const auto nodes = task.splits[0];
  const int* const labels = task.labels.data();
  const std::int64_t first = task.first_example;
  int count = 0;
  Kokkos::parallel_scan(
      "hopfuse::choose_batch", Range<Exec>(exec, 0, batches.size),
      KOKKOS_LAMBDA(std::int64_t i, int& before, bool final) {
        const Batches::Choice choice = batches(*step, i);
        const std::int64_t own = choice.example - first;
        if (choice.is_padding || own < 0 || own >= static_cast<std::int64_t>(nodes.size())) return;
        if (final) {
          part.labels(before) = labels[part.roots(before) = nodes(own)];
          part.places(before) = static_cast<int>(i);
        }
        ++before;
      },
      count);
  return count;
}

}  // namespace

template <class Exec>
Scores NodeModel<Exec>::evaluate(const Exec& exec, const Matrix<Exec>& predicted, Split split) {
  const auto& nodes = task_.splits[static_cast<int>(split)];
  const std::int64_t all = task_.parallel.owners().sum(static_cast<std::int64_t>(nodes.size()));
  if (all == 0) return {};
  const std::int64_t right = task_.parallel.ranks.sum(count_right(
      exec, matrix_ref<float>(predicted), predicted_nodes().first, nodes, task_.labels.data()));
  return {{"accuracy", static_cast<double>(right) / static_cast<double>(all)}};
}

template <class Exec>
BatchPart<Exec> NodeModel<Exec>::make_part(const Exec& exec, std::int64_t rows) const {
  return {allocate<NodeId*>(exec, "batch", rows), allocate<int*>(exec, "batch", part_size()),
          allocate<int*>(exec, "batch", rows), part_size()};
}

template <class Exec>
void NodeModel<Exec>::choose_batch(const Exec& exec, int slot, BatchPart<Exec>& part) const {
  if (task_.parallel.is_partitioned()) {
    part.size = write_owned_part(exec, batches_, this->step(slot), task_, part);
  } else {
    write_even_part(exec, batches_, this->step(slot), task_, part);
  }
}

template <class Exec>
std::pair<NodeId, NodeId> NodeModel<Exec>::predicted_nodes() const {
  const NodeId nodes = task_.graph.num_nodes();
  if (task_.parallel.is_partitioned()) return {0, nodes};
  const Ranks& ranks = task_.parallel.ranks;
  return {even_start(nodes, ranks.rank(), ranks.size()),
          even_start(nodes, ranks.rank() + 1, ranks.size())};
}

template <class Exec>
void NodeModel<Exec>::gather_inputs(const Exec& exec, const Array<NodeId, Exec>& roots,
                                    const Selection& selection, const Matrix<Exec>& input) const {
  const Matrix<Exec> means = copy_own_rows(exec, task_.x, roots.data(), input);
  const AggregateOptions options = this->mean_over(selection);
  if (task_.parallel.is_partitioned())
    return task_.parallel.aggregate(exec, task_.source, roots, means, options);
  sample_aggregate(exec, task_.graph, task_.x, roots, means, options,
                   {std::nullopt, std::nullopt, &task_.source.x_cache});
}

template <class Exec>
ModelPointer<Exec> make_model(const Exec& exec, const Dataset<typename Exec::memory_space>& data,
                              Recipe recipe, Use use, const Parallel<Exec>& parallel) {
  require(recipe.model != ModelKind::kg, "kg needs triples, not a graph with features");
  require(recipe.model != ModelKind::gcn || parallel.ranks.size() == 1, "gcn trains on one rank");
  const Csr& graph = data.graph.csr();
  const std::int64_t nodes = parallel.owners().sum(std::int64_t{graph.rows});
  const auto* const x = std::get_if<Matrix<Exec>>(&data.x);
  require(x != nullptr && x->extent(1) > 0 && nodes > 0, "a model needs float features");
  require(nodes == graph.columns, "the graph is ", nodes, " x ", graph.columns,
          ", but a model needs a square one");
  const auto width = static_cast<std::int64_t>(x->extent(1));
  require_shape("x", matrix_ref<float>(*x), graph.rows, "nodes", width);
  require(recipe.inputs == 0 || recipe.inputs == width, "the model takes ", recipe.inputs,
          " features for each node, but the data has ", width);
  recipe.inputs = width;
  NodeTask<Exec> task;
  task.x = *x;
  task.parallel = parallel;
  if (use == Use::training) take_labels(exec, data, recipe, task);
  require(recipe.outputs > 0, "the recipe does not say how many classes there are");
  choose_edges(exec, data, recipe, task);
  if (recipe.model == ModelKind::gcn) return make_gcn(exec, task, recipe);
  return recipe.model == ModelKind::sage ? make_sage(exec, task, recipe)
                                         : make_nested_mean(exec, task, recipe);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                                 \
  template class NodeModel<Exec>;                                                                 \
  template ModelPointer<Exec> make_model(const Exec&, const Dataset<Exec::memory_space>&, Recipe, \
                                         Use, const Parallel<Exec>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
