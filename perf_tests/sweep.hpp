#pragma once
// Every operation on inputs that nothing was tuned on, beside the time that its bytes would take.

#include <string>
#include <vector>

#include "matrices.hpp"

namespace bench {

enum class Layout { row_major, column_major, every_other_column };

/// One point of the sweep. Most differ from the default in one way.
struct Point {
  std::string name = "usual";
  int width = 64;
  int batch = 1024;
  std::vector<int> fanouts{15, 10};
  Layout layout = Layout::row_major;
  bool doubles = false;
  bool narrow_offsets = false;
  bool weighted = false;
  bool windowed = false;
};

enum class Operation { fused, backward, padded, blocks, propagate, plan, check, index };

struct Timed {
  double seconds;
  /// What the operation must move. A random read moves at least a sector.
  double bytes;
};

/// Throws if the result differs from the oracle's, and OutOfMemory if the point does not fit.
Timed time_point(const NamedMatrix& matrix, Operation operation, const Point& point);

void register_sweep_benchmarks();

}  // namespace bench
