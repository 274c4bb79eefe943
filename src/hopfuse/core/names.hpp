#pragma once
// What the program's flags and a checkpoint's settings call the enumerators, in their order.

#include <algorithm>
#include <string>
#include <vector>

namespace hopfuse::detail {

using Names = std::vector<std::string>;

inline const Names reduce_names{"mean", "sum", "max"};
inline const Names time_order_names{"before", "at-or-before", "after", "at-or-after"};
inline const Names norm_names{"none", "mean", "gcn"};
inline const Names order_names{"none",   "degree-desc", "degree-asc", "reverse",
                               "random", "rcm",         "community"};
inline const Names algorithm_names{"auto", "row", "binned", "split", "strassen"};
inline const Names model_names{"nested-mean", "sage", "gcn", "kg"};
inline const Names optimizer_names{"adam", "adamw"};
inline const Names loss_names{"cross-entropy", "logistic"};
inline const Names scaling_names{"auto", "yes", "no"};

template <class Enum>
Enum chosen(const Names& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

inline std::string listed(const Names& names, const char* separator) {
  std::string text;
  for (const std::string& name : names) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

}  // namespace hopfuse::detail
