#pragma once

#include <functional>
#include <string>

namespace hopfuse {

/// Told, during long work, what is being done and how much of that, from 0 to 1, is finished.
using Progress = std::function<void(const std::string& task, double fraction)>;

namespace detail {

inline void report(const Progress& progress, const std::string& task, double done, double total) {
  if (progress) progress(task, total > 0 ? done / total : 1);
}

}  // namespace detail
}  // namespace hopfuse
