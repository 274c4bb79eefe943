#include "hopfuse/graph/graph.hpp"

#include "hopfuse/core/search.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec>
EdgeId offset_at(const Exec& exec, const Csr& csr, std::int64_t row) {
  return csr.wide_offsets ? read_value(exec, static_cast<const EdgeId*>(csr.offsets) + row)
                          : read_value(exec, static_cast<const std::uint32_t*>(csr.offsets) + row);
}

template <class Exec>
void check_offsets(const Exec& exec, const Csr& csr) {
  const auto bad = find_first(
      "hopfuse::check_offsets", exec, csr.rows + std::int64_t{1}, KOKKOS_LAMBDA(std::int64_t i) {
        const EdgeId offset = csr.offset(i);
        if (offset < 0 || offset > csr.edges || (i == csr.rows && offset != csr.edges)) return true;
        if (i == 0) return offset != 0;
        const EdgeId before = csr.offset(i - 1);
        return offset < before || before < offset - max_nodes;
      });
  if (!bad) return;
  const EdgeId offset = offset_at(exec, csr, *bad);
  // A negative 32-bit offset was read as a large unsigned one.
  const bool negative = !csr.wide_offsets && offset > max(csr.edges, max_nodes);
  const EdgeId value = negative ? static_cast<std::int32_t>(offset) : offset;
  const std::string place = concat("offsets[", *bad, "] is ", value);
  require(*bad > 0 || value == 0, place, ", but it must be 0");
  const EdgeId before = *bad > 0 ? offset_at(exec, csr, *bad - 1) : 0;
  require(value >= before, place, ", which falls below the ", before, " before it");
  require(value <= csr.edges && (*bad < csr.rows || value == csr.edges), place, ", but there are ",
          csr.edges, " neighbors");
  fail("row ", *bad - 1, " has ", value - before, " edges; the limit is ", max_nodes);
}

template <class Exec>
DegreeStatistics degree_statistics(const Exec& exec, const Csr& csr) {
  DegreeStatistics result;
  if (csr.rows == 0) return result;
  const Range<Exec> rows(exec, 0, csr.rows);
  Kokkos::parallel_reduce(
      "hopfuse::degree_statistics", rows,
      KOKKOS_LAMBDA(std::int64_t v, NodeId & most, NodeId & empty, double& squares) {
        const int degree = csr.degree(v);
        most = max(most, degree);
        empty += degree == 0;
        squares += static_cast<double>(degree) * degree;
      },
      Kokkos::Max<NodeId>(result.max_degree), result.empty_rows, result.sum_of_squares);
  return result;
}

}  // namespace

Csr describe_csr(const List& offsets, bool wide_offsets, const List& neighbors,
                 std::optional<std::int64_t> num_sources) {
  const auto is_contiguous = [](const List& list) { return list.size <= 1 || list.stride == 1; };
  require(is_contiguous(offsets) && is_contiguous(neighbors),
          "offsets and neighbors must be contiguous, but their strides are ", offsets.stride,
          " and ", neighbors.stride);
  const auto rows = max<std::int64_t>(static_cast<std::int64_t>(offsets.size) - 1, 0);
  const std::int64_t columns = num_sources.value_or(rows);
  require(rows <= max_nodes && columns >= 0 && columns <= max_nodes, "a graph has 0 to ", max_nodes,
          " nodes, not ", rows > max_nodes ? rows : columns);
  return {offsets.size > 0 ? offsets.data : nullptr,
          static_cast<const NodeId*>(neighbors.data),
          wide_offsets,
          static_cast<NodeId>(rows),
          static_cast<NodeId>(columns),
          static_cast<EdgeId>(neighbors.size)};
}

template <class Exec>
DegreeStatistics check_csr(const Exec& exec, const Csr& csr) {
  if (csr.offsets == nullptr) {
    require(csr.edges == 0, "offsets is empty, but there are ", csr.edges, " neighbors");
    return {};
  }
  check_offsets(exec, csr);
  require_ids_below(exec, "neighbors", {csr.neighbors, csr.edges}, csr.columns);
  return degree_statistics(exec, csr);
}

#define HOPFUSE_INSTANTIATE(Exec) template DegreeStatistics check_csr(const Exec&, const Csr&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
