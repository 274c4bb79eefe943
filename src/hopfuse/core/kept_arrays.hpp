#pragma once

#include <memory>
#include <vector>

namespace hopfuse::detail {

/// Keeps Views of any type alive for the plain pointers that kernels take.
class KeptArrays {
 public:
  template <class View>
  auto* keep(const View& view) {
    views_.push_back(std::make_shared<View>(view));
    return view.data();
  }

 private:
  std::vector<std::shared_ptr<const void>> views_;
};

}  // namespace hopfuse::detail
