#include "hopfuse/io/node_table.hpp"

#include <algorithm>
#include <map>

namespace hopfuse::detail {
namespace {

/// `fill(row, values)` writes one row in either precision.
template <class Fill>
class ComputedTable final : public TableReadAs<ComputedTable<Fill>> {
 public:
  ComputedTable(const std::string& place, std::int64_t row_count, std::int64_t column_count,
                Fill fill)
      : fill_(std::move(fill)) {
    this->name = place;
    this->rows = row_count;
    this->columns = column_count;
  }

  template <class T>
  void read_as(std::int64_t first, const MatrixRef<T>& block) const {
    host_for("hopfuse::read_table", block.rows,
             [&](std::int64_t i) { fill_(first + i, block.row(i)); });
  }

 private:
  Fill fill_;
};

template <class Fill>
NodeTablePtr computed_table(const std::string& name, std::int64_t rows, std::int64_t columns,
                            Fill fill) {
  return std::make_unique<ComputedTable<Fill>>(name, rows, columns, std::move(fill));
}

}  // namespace

NodeTablePtr sparse_table(const std::string& name, RawGraph matrix) {
  const auto sparse = assemble(matrix, {});
  const Csr csr = sparse.graph.csr();
  return computed_table(name, csr.rows, csr.columns, [sparse, csr](std::int64_t row, auto* values) {
    std::fill_n(values, csr.columns, 0);
    for (EdgeId e = csr.offset(row); e < csr.offset(row + 1); ++e) {
      values[csr.neighbors[e]] += sparse.weights.size() > 0 ? sparse.weights(e) : 1;
    }
  });
}

NodeTablePtr dense_table(const std::string& name, std::int64_t rows, std::int64_t columns,
                         std::vector<double> values) {
  return computed_table(name, rows, columns,
                        [all = std::move(values), columns](std::int64_t row, auto* to) {
                          std::copy_n(all.begin() + row * columns, columns, to);
                        });
}

NodeTablePtr class_table(const std::string& name, const std::vector<std::string>& classes) {
  std::map<std::string_view, double> numbers;
  for (const std::string& label : classes) numbers[label] = -1;
  double next = 0;
  for (auto& [label, number] : numbers) number = label.empty() ? -1 : next++;
  std::vector<double> values;
  values.reserve(classes.size());
  for (const std::string& label : classes) values.push_back(numbers[label]);
  return dense_table(name, static_cast<std::int64_t>(classes.size()), 1, std::move(values));
}

}  // namespace hopfuse::detail
