#pragma once
// Moving an instance's memory between ranks. What is queued between start() and finish() runs
// while the data travels.

#include "hopfuse/core/kokkos.hpp"
#include "hopfuse/core/ranks.hpp"

namespace hopfuse::detail {

/// Where each rank's items start in an array, and then their total.
using Starts = std::vector<std::int64_t>;

/// How an array that is grouped by rank becomes one on each rank that is grouped by sender.
struct Traffic {
  Starts sent;
  Starts received;

  /// Collective.
  static Traffic of(const Ranks& ranks, const Starts& sent);
  /// For the answers, one to each item.
  Traffic back() const { return {received, sent}; }
};

/// Queues a copy within or between the host's memory and the instance's.
template <class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::int64_t bytes);

template <class Exec>
class Exchange {
 public:
  Exchange(const Exec& exec, const Ranks& ranks) : exec_(exec), ranks_(ranks) {}

  template <class T>
  void send(int peer, const T* data, std::int64_t count) {
    if (count > 0) sent_.push_back({peer, const_cast<T*>(data), count * std::int64_t{sizeof(T)}});
  }
  template <class T>
  void receive(int peer, T* data, std::int64_t count) {
    if (count > 0) received_.push_back({peer, data, count * std::int64_t{sizeof(T)}});
  }

  /// Items of `width` values each. What the rank has for itself is left where it is.
  template <class T>
  void add_others(const Traffic& traffic, const T* from, T* to, std::int64_t width = 1) {
    for (int r = 0; r < ranks_.size(); ++r) {
      if (r == ranks_.rank()) continue;
      send(r, from + traffic.sent[r] * width, (traffic.sent[r + 1] - traffic.sent[r]) * width);
      receive(r, to + traffic.received[r] * width,
              (traffic.received[r + 1] - traffic.received[r]) * width);
    }
  }

  template <class T>
  void add(const Traffic& traffic, const T* from, T* to) {
    add_others(traffic, from, to);
    const int own = ranks_.rank();
    copy_bytes(exec_, to + traffic.received[own], from + traffic.sent[own],
               (traffic.sent[own + 1] - traffic.sent[own]) * std::int64_t{sizeof(T)});
  }

  /// Collective. Waits for the instance.
  void start();
  void finish();
  void run() {
    start();
    finish();
  }

 private:
  const Exec& exec_;
  const Ranks& ranks_;
  std::vector<Message> sent_;
  std::vector<Message> received_;
  /// Empty, or where each of received_ arrives first.
  std::vector<Message> staged_;
  InFlight in_flight_;
};

/// Replaces values by their sums over the ranks. Collective.
template <class Exec>
class SumOverRanks {
 public:
  SumOverRanks(const Ranks& ranks, float* values, std::int64_t count);

  /// Takes the values as the work queued so far leaves them, and calls `meanwhile` as they travel.
  template <class Meanwhile>
  void around(const Exec& exec, const Meanwhile& meanwhile) {
    InFlight in_flight = start(exec);
    meanwhile();
    in_flight.reset();
    finish(exec);
  }

 private:
  InFlight start(const Exec& exec);
  void finish(const Exec& exec);

  Ranks ranks_;
  float* values_;
  std::int64_t count_;
  std::shared_ptr<char> staged_;
  /// A CUDA event.
  std::shared_ptr<void> ready_;
};

}  // namespace hopfuse::detail
