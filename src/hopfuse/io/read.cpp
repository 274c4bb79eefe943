#include "hopfuse/io/read.hpp"

#include "hopfuse/io/hdf5/handle.hpp"
#include "hopfuse/io/host_file.hpp"
#include "hopfuse/io/load_features.hpp"

namespace hopfuse {
namespace detail {
namespace {

/// Empties `from`.
template <class Exec, class T>
Array<T, Exec> move_to(const Exec& exec, HostArray<T>& from) {
  const auto to = allocate<T*>(exec, "graph data", from.size());
  Kokkos::deep_copy(exec, to, from);
  exec.fence();
  from = {};
  return to;
}

template <class Exec>
GraphFile<typename Exec::memory_space> move_to(const Exec& exec,
                                               GraphFile<Kokkos::HostSpace> from) {
  if constexpr (is_host<Exec>) {
    return from;
  } else {
    GraphFile<typename Exec::memory_space> to;
    const Csr& csr = from.graph.csr();
    HostArray<EdgeId> offsets(static_cast<EdgeId*>(const_cast<void*>(csr.offsets)),
                              csr.rows + std::size_t{1});
    HostArray<NodeId> neighbors(const_cast<NodeId*>(csr.neighbors), csr.edges);
    to.graph = {exec, move_to(exec, offsets), move_to(exec, neighbors), csr.columns};
    to.graph = to.graph.at(from.graph.origin());
    to.weights = move_to(exec, from.weights);
    to.times = move_to(exec, from.times);
    to.edge_ids = move_to(exec, from.edge_ids);
    to.labels = move_to(exec, from.labels);
    to.train_mask = move_to(exec, from.train_mask);
    to.val_mask = move_to(exec, from.val_mask);
    to.test_mask = move_to(exec, from.test_mask);
    if (from.label_values.size() > 0) {
      to.label_values = make_features<double>(exec, "labels", from.label_values.extent(0),
                                              from.label_values.extent(1));
      copy_features(exec, to.label_values, from.label_values);
    }
    to.time_scale = from.time_scale;
    to.dated = from.dated;
    to.node_names = std::move(from.node_names);
    to.layout = from.layout;
    to.feature_width = from.feature_width;
    to.notes = from.notes;
    return to;
  }
}

}  // namespace

template <class Exec>
GraphFile<typename Exec::memory_space> load_into(const Exec& exec, HostFile host,
                                                 const ReadOptions& options) {
  auto file = move_to(exec, std::exchange(host.contents, {}));
  if (host.features && options.parts.features) load_features(exec, *host.features, options, file);
  return file;
}

}  // namespace detail

template <class Exec>
GraphFile<typename Exec::memory_space> read_graph(const Exec& exec, const std::string& path,
                                                  const ReadOptions& options) {
  using namespace detail;
  const hdf5::QuietErrors quiet;
  HostFile host = read_on_host(path, options);
  return at_place(path, [&] { return load_into(exec, std::move(host), options); });
}

#define HOPFUSE_INSTANTIATE(Exec)                                                    \
  template GraphFile<Exec::memory_space> read_graph(const Exec&, const std::string&, \
                                                    const ReadOptions&);             \
  template GraphFile<Exec::memory_space> detail::load_into(const Exec&, HostFile,    \
                                                           const ReadOptions&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
