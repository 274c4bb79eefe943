#pragma once
// Moves data between the oracle's containers and Views on any backend.

#include <vector>

#include "hopfuse/hopfuse.hpp"
#include "support/reference.hpp"

namespace support {

template <class T, class Exec>
using Vector = Kokkos::View<T*, typename Exec::memory_space>;
template <class T, class Exec>
using Features = hopfuse::Features<T, typename Exec::memory_space>;

template <class Exec, class T>
std::vector<T> download(const T* data, std::size_t count) {
  std::vector<T> values(count);
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(values.data(), count),
                    Vector<const T, Exec>(data, count));
  return values;
}

template <class Exec, class View, class = typename View::value_type>
auto download(const View& view) {
  return download<Exec>(view.data(), view.size());
}

template <class Exec, class T>
void upload_to(T* data, const std::vector<T>& values) {
  Kokkos::deep_copy(Vector<T, Exec>(data, values.size()),
                    Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
}

template <class Exec, class T>
Vector<T, Exec> upload(const std::vector<T>& values) {
  const Vector<T, Exec> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("test")),
                             values.size());
  upload_to<Exec>(view.data(), values);
  return view;
}

template <class Exec, class Offset = std::int64_t>
hopfuse::Graph<typename Exec::memory_space> upload(const reference::Graph& graph) {
  return {Exec(), upload<Exec>(std::vector<Offset>(graph.offsets.begin(), graph.offsets.end())),
          upload<Exec>(graph.neighbors)};
}

template <class Exec, class Offset = std::int64_t>
hopfuse::Graph<typename Exec::memory_space> upload_indexed(const reference::Graph& graph) {
  return hopfuse::index_edges(Exec(), upload<Exec, Offset>(graph),
                              {upload<Exec>(graph.weights), upload<Exec>(graph.times)});
}

template <class Exec>
reference::Graph download(const hopfuse::Graph<typename Exec::memory_space>& graph) {
  const hopfuse::detail::Csr& csr = graph.csr();
  return {download<Exec>(static_cast<const std::int64_t*>(csr.offsets), csr.rows + std::size_t{1}),
          download<Exec>(csr.neighbors, csr.edges)};
}

template <class Exec, class View>
reference::Matrix download_matrix(const View& view) {
  const auto ref = hopfuse::detail::matrix_ref<const typename View::value_type>(view);
  reference::Matrix matrix(ref.rows, ref.columns);
  if (ref.empty()) return matrix;
  const auto flat = download<Exec>(ref.data, &ref(ref.rows - 1, ref.columns - 1) - ref.data + 1);
  for (std::int64_t i = 0; i < ref.rows; ++i) {
    for (std::int64_t j = 0; j < ref.columns; ++j) {
      matrix(i, j) = flat[i * ref.row_stride + j * ref.column_stride];
    }
  }
  return matrix;
}

template <class Exec>
reference::Padded download(const hopfuse::Samples<typename Exec::memory_space>& samples, int hops) {
  reference::Padded padded;
  for (int hop = 0; hop < hops; ++hop) {
    padded.push_back(download<Exec>(samples.hops[hop]));
  }
  return padded;
}

template <class Exec>
std::vector<reference::Block> download(const hopfuse::Blocks<typename Exec::memory_space>& blocks) {
  std::vector<reference::Block> copies;
  for (const auto& whole : blocks) {
    const auto block = hopfuse::trimmed(Exec(), whole);
    copies.push_back({download<Exec>(block.indptr), download<Exec>(block.indices),
                      download<Exec>(block.edges), download<Exec>(block.nodes),
                      download<Exec>(block.node_times)});
  }
  return copies;
}

/// `root_times` holds the selection's, in the memory of the backend that will use the rule.
template <class View>
hopfuse::TimeRule time_rule(const reference::Selection& selection, const View& root_times) {
  hopfuse::TimeRule rule;
  if (selection.window) rule.window = {selection.window->first, selection.window->second};
  if (root_times.size() > 0) rule.roots = root_times;
  if (selection.order) rule.order = static_cast<hopfuse::TimeOrder>(*selection.order);
  rule.from = selection.from_root ? hopfuse::TimeFrom::root : hopfuse::TimeFrom::edge;
  rule.latest = selection.latest;
  return rule;
}

inline reference::Reduce for_oracle(hopfuse::Reduce reduce) {
  return reduce == hopfuse::Reduce::mean  ? reference::Reduce::mean
         : reduce == hopfuse::Reduce::sum ? reference::Reduce::sum
                                          : reference::Reduce::max;
}

}  // namespace support
