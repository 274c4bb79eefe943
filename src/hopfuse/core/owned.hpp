#pragma once

#include <array>
#include <cstdint>

namespace hopfuse::detail {

/// CPU threads avoid atomics, and keep the input's order, by each reading all the items and taking
/// only those that it owns. This queue collects them without a branch, which would be mispredicted,
/// and passes them to flush(items, count) in batches whose cache misses can overlap.
template <class Item, class Flush>
class OwnedQueue {
 public:
  static constexpr int capacity = 256;

  explicit OwnedQueue(const Flush& flush) : flush_(flush) {}

  void offer(const Item& item, bool owned) {
    items_[size_] = item;
    size_ += static_cast<int>(owned);
    if (size_ == capacity) drain();
  }

  void drain() {
    flush_(items_.data(), size_);
    size_ = 0;
  }

 private:
  std::array<Item, capacity> items_;
  // Not an int, so that stores of node ids cannot alias it.
  std::ptrdiff_t size_ = 0;
  const Flush& flush_;
};

}  // namespace hopfuse::detail
