#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hopfuse::detail::hdf5 {

/// What the JSON in a Binsparse group's attribute says.
struct BinsparseHeader {
  std::string format;
  std::vector<std::int64_t> shape;
  std::string value_type;
  std::string structure;
};

BinsparseHeader parse_binsparse(const std::string& json);

}  // namespace hopfuse::detail::hdf5
