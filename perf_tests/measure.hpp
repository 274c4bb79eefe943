#pragma once

#include <string>
#include <vector>

#include "hopfuse/aggregate/options.hpp"

namespace bench {

enum class Method { hopfuse, floor, paper };

/// One thing to time.
struct Case {
  std::string shape;
  /// 0 means every node.
  int batch = 1024;
  bool backward = false;
  Method method = Method::hopfuse;
  std::vector<int> fanouts{15, 10};
  /// 0 means the shape's own.
  int width = 0;
  bool bfloat16 = false;
  bool deterministic = false;
  bool saved_samples = false;
  bool weighted = false;
  /// By last_year().
  bool temporal = false;
  hopfuse::Reduce reduce = hopfuse::Reduce::mean;
  hopfuse::Sharing sharing = hopfuse::Sharing::automatic;
  hopfuse::KernelPath path = hopfuse::KernelPath::fastest;
};

struct Measurement {
  double seconds = 0;
  /// Of the leaves' rows, each counted every time that it is picked, and of the roots' rows.
  double bytes = 0;
  double workspace_bytes = 0;
};

/// Throws if the result differs from the oracle's.
Measurement measure(const Case& timed);

}  // namespace bench
