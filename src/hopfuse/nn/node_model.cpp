#include "hopfuse/nn/node_model.hpp"

#include "hopfuse/core/search.hpp"
#include "hopfuse/core/transfer.hpp"
#include "hopfuse/graph/subgraph.hpp"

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
}

/// Each node's Split, or -1.
template <class Exec>
std::vector<int> assign_splits(const Exec& exec, const Dataset<typename Exec::memory_space>& data,
                               const std::vector<int>& labels, std::uint64_t seed) {
  const auto nodes = static_cast<std::int64_t>(labels.size());
  if (lacks_masks(data)) {
    const std::int64_t labelled = nodes - std::count(labels.begin(), labels.end(), -1);
    const RandomPermutation shuffle{stream_for(seed, Purpose::split), labelled};
    std::vector<int> splits(nodes, -1);
    for (std::int64_t v = 0, seen = 0; v < nodes; ++v) {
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
        fail("node ", v, " is in both ", mask_names[splits[v]], " and ", mask_names[split]);
      splits[v] = split;
    }
  }
  return splits;
}

template <class Exec>
void take_labels(const Exec& exec, const Dataset<typename Exec::memory_space>& data, Recipe& recipe,
                 NodeTask<Exec>& task) {
  require(data.label_values.size() == 0, "the labels are not one whole class number for each node");
  require(data.labels.size() > 0, "it has no labels; give them with --labels");
  const std::vector<std::int64_t> given = to_vector(exec, data.labels);
  require(given.size() == task.x.extent(0), "there are ", given.size(), " labels, but ",
          task.x.extent(0), " nodes");
  // More classes than nodes cannot all be in use, so such a label is a code or a mistake.
  const std::int64_t limit =
      recipe.outputs > 0
          ? recipe.outputs
          : min(max_classes, max<std::int64_t>(static_cast<std::int64_t>(given.size()), 16));
  for (std::size_t v = 0; v < given.size(); ++v) {
    require(given[v] >= -1 && given[v] < limit, "the label of node ", v, " is ", given[v],
            ", but must be 0 to ", limit - 1, ", or -1 for none");
  }
  const std::vector<int> labels(given.begin(), given.end());
  if (recipe.outputs == 0) recipe.outputs = *std::max_element(labels.begin(), labels.end()) + 1;
  const std::vector<int> splits = assign_splits(exec, data, labels, recipe.seed);
  std::array<std::vector<NodeId>, 3> members;
  for (std::size_t v = 0; v < labels.size(); ++v) {
    if (splits[v] >= 0 && labels[v] >= 0) members[splits[v]].push_back(static_cast<NodeId>(v));
  }
  require(!members[0].empty(), "no node to train on has a label");
  for (int split = 0; split < 3; ++split)
    task.splits[split] = to_array(exec, "split", members[split]);
  task.labels = to_array(exec, "labels", labels);
}

template <class Exec>
std::int64_t count_right(const Exec& exec, const MatrixRef<float>& scores,
                         const Array<NodeId, Exec>& nodes, const int* labels) {
  std::int64_t right = 0;
  Kokkos::parallel_reduce(
      "hopfuse::count_right", Range<Exec>(exec, 0, nodes.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & count) {
        const float* const row = scores.row(nodes(i));
        int best = 0;
        for (int c = 1; c < scores.columns; ++c) best = row[c] > row[best] ? c : best;
        count += static_cast<int>(best == labels[nodes(i)]);
      },
      right);
  return right;
}

template <class Exec>
void write_batch(const Exec& exec, const Batches& batches, Step* step, const NodeId* nodes,
                 const int* all_labels, NodeId* roots, int* labels) {
  parallel_for(
      "hopfuse::choose_batch", exec, batches.size, KOKKOS_LAMBDA(std::int64_t i) {
        const Batches::Choice choice = batches(*step, i);
        roots[i] = nodes[choice.example];
        labels[i] = choice.is_padding ? -1 : all_labels[roots[i]];
      });
}

}  // namespace

template <class Exec>
Scores NodeModel<Exec>::evaluate(const Exec& exec, const Matrix<Exec>& predicted, Split split) {
  const auto& nodes = task_.splits[static_cast<int>(split)];
  if (nodes.size() == 0) return {};
  const std::int64_t right =
      count_right(exec, matrix_ref<float>(predicted), nodes, task_.labels.data());
  return {{"accuracy", static_cast<double>(right) / static_cast<double>(nodes.size())}};
}

template <class Exec>
void NodeModel<Exec>::choose_batch(const Exec& exec, int slot, NodeId* roots, int* labels) const {
  write_batch(exec, batches_, this->step(slot), task_.splits[0].data(), task_.labels.data(), roots,
              labels);
}

template <class Exec>
ModelPointer<Exec> make_model(const Exec& exec, const Dataset<typename Exec::memory_space>& data,
                              Recipe recipe, Use use) {
  require(recipe.model != ModelKind::kg, "kg needs triples, not a graph with features");
  const auto* const x = std::get_if<Matrix<Exec>>(&data.x);
  require(x != nullptr && x->size() > 0, "a model needs float features");
  const Csr& graph = data.graph.csr();
  require(graph.rows == graph.columns, "the graph is ", graph.rows, " x ", graph.columns,
          ", but a model needs a square one");
  const auto width = static_cast<std::int64_t>(x->extent(1));
  require_shape("x", matrix_ref<float>(*x), graph.rows, "nodes", width);
  require(recipe.inputs == 0 || recipe.inputs == width, "the model takes ", recipe.inputs,
          " features for each node, but the data has ", width);
  recipe.inputs = width;
  NodeTask<Exec> task;
  task.x = *x;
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
                                         Use);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
