#pragma once

#include <array>
#include <exception>
#include <type_traits>

#include "hopfuse/core/transport.hpp"

namespace hopfuse {
namespace detail {

/// The few numbers that a rank tells another.
using Note = std::array<std::int64_t, 4>;

/// Page-locked memory that only grows, through which a GPU's data reaches the network.
class Staging {
 public:
  char* reserve(std::int64_t bytes);

 private:
  std::shared_ptr<char> data_;
  std::int64_t bytes_ = 0;
};

}  // namespace detail

/// The processes that share a job: dist::Communicator makes them from MPI's. Copies are shallow,
/// and are for one thread at a time. A call that is marked collective must be made by every rank,
/// in the same order.
class Ranks {
 public:
  /// This process alone.
  Ranks() = default;
  explicit Ranks(std::unique_ptr<detail::Transport> transport);

  int rank() const { return state_ ? state_->transport->rank : 0; }
  int size() const { return state_ ? state_->transport->size : 1; }
  /// What this rank has sent to the others so far. A sum counts its values once.
  std::int64_t bytes_sent() const { return state_ ? state_->bytes_sent : 0; }

  /// Collective. Returns body(). If that throws on any rank, every rank throws with its message:
  /// here, or from the collective call of hopfuse that it makes next within the body.
  template <class Body>
  auto together(const Body& body) const {
    if (size() == 1) return body();
    state_->failed_rank = -1;
    try {
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        agree();
      } else {
        auto result = body();
        agree();
        return result;
      }
    } catch (const std::exception& error) {
      if (state_->failed_rank < 0) spread(error);
      throw;
    }
  }

  /// After together() has thrown: the first rank on which the error arose.
  int failed_rank() const { return size() == 1 ? 0 : state_->failed_rank; }

  /// All collective: each rank gives a value, and all get the same result.
  std::vector<std::int64_t> gather(std::int64_t value) const;
  std::int64_t sum(std::int64_t value) const;
  double sum(double value) const;
  std::int64_t max(std::int64_t value) const;
  std::int64_t min(std::int64_t value) const;
  bool any(bool value) const { return max(value ? 1 : 0) > 0; }
  /// For each rank, the sum over those before it; and then the total.
  std::vector<std::int64_t> starts(std::int64_t count) const;

  // The rest is for hopfuse's own use.

  /// Gives notes[r] to rank r, and returns what each gave this one. All communication begins with
  /// this, so a rank that has failed always meets the others here.
  std::vector<detail::Note> tell(const std::vector<detail::Note>& notes) const;
  std::vector<detail::Note> tell_all(const detail::Note& note) const;

  bool reaches_gpu_memory() const { return size() > 1 && state_->transport->reaches_gpu_memory; }
  detail::Staging& staging() const { return state_->staging; }
  detail::InFlight start(const std::vector<detail::Message>& sent,
                         const std::vector<detail::Message>& received) const;
  detail::InFlight start_sum(float* values, std::int64_t count) const;

 private:
  struct State {
    std::unique_ptr<detail::Transport> transport;
    std::int64_t bytes_sent = 0;
    int failed_rank = -1;
    detail::Staging staging;
  };

  void agree() const { tell_all({}); }
  void spread(const std::exception& error) const;
  std::vector<detail::Note> meet(const std::vector<detail::Note>& notes,
                                 const std::exception* error) const;

  std::shared_ptr<State> state_;
};

}  // namespace hopfuse
