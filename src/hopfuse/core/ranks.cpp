#include "hopfuse/core/ranks.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "hopfuse/core/memory.hpp"

namespace hopfuse {

using namespace detail;

namespace {

enum class Failure : std::int64_t { none, bad_input, out_of_memory, other };

struct Envelope {
  Note note;
  Failure failure;
};

constexpr int longest_message = 4096;

Failure kind_of(const std::exception* error) {
  if (error == nullptr) return Failure::none;
  if (dynamic_cast<const OutOfMemory*>(error) != nullptr) return Failure::out_of_memory;
  return dynamic_cast<const Error*>(error) != nullptr ? Failure::bad_input : Failure::other;
}

}  // namespace

char* Staging::reserve(std::int64_t bytes) {
  if (bytes > bytes_) {
    data_.reset();
    bytes_ = 0;
    data_ = allocate_pinned("messages", bytes + bytes / 4);
    bytes_ = bytes + bytes / 4;
  }
  return data_.get();
}

Ranks::Ranks(std::unique_ptr<Transport> transport) : state_(std::make_shared<State>()) {
  state_->transport = std::move(transport);
}

std::vector<Note> Ranks::meet(const std::vector<Note>& notes, const std::exception* error) const {
  std::vector<Envelope> sent(size());
  std::vector<Envelope> received(size());
  for (int r = 0; r < size(); ++r) sent[r] = {notes[r], kind_of(error)};
  state_->transport->all_to_all(sent.data(), received.data(), sizeof(Envelope));
  state_->bytes_sent += (size() - 1) * std::int64_t{sizeof(Envelope)};
  const auto failed = std::find_if(received.begin(), received.end(),
                                   [](const Envelope& e) { return e.failure != Failure::none; });
  state_->failed_rank = failed == received.end() ? -1 : static_cast<int>(failed - received.begin());
  if (failed == received.end()) {
    std::vector<Note> told(size());
    for (int r = 0; r < size(); ++r) told[r] = received[r].note;
    return told;
  }

  std::array<char, longest_message + 1> text{};
  std::vector<Message> copies;
  if (state_->failed_rank == rank()) {
    std::strncpy(text.data(), error->what(), longest_message);
    for (int r = 0; r < size(); ++r) {
      if (r != rank()) copies.push_back({r, text.data(), longest_message});
    }
    state_->transport->start(copies, {});
    return {};
  }
  state_->transport->start({}, {{state_->failed_rank, text.data(), longest_message}});
  if (failed->failure == Failure::out_of_memory) fail<OutOfMemory>(text.data());
  if (failed->failure == Failure::bad_input) fail(text.data());
  fail<std::runtime_error>(text.data());
}

void Ranks::spread(const std::exception& error) const { meet(std::vector<Note>(size()), &error); }

std::vector<Note> Ranks::tell(const std::vector<Note>& notes) const {
  return size() == 1 ? notes : meet(notes, nullptr);
}

std::vector<Note> Ranks::tell_all(const Note& note) const {
  return tell(std::vector<Note>(size(), note));
}

std::vector<std::int64_t> Ranks::gather(std::int64_t value) const {
  std::vector<std::int64_t> values;
  for (const Note& note : tell_all({value})) values.push_back(note[0]);
  return values;
}

std::vector<std::int64_t> Ranks::starts(std::int64_t count) const {
  std::vector<std::int64_t> before = gather(count);
  before.push_back(0);
  std::exclusive_scan(before.begin(), before.end(), before.begin(), std::int64_t{0});
  return before;
}

std::int64_t Ranks::sum(std::int64_t value) const { return starts(value).back(); }

double Ranks::sum(double value) const {
  std::int64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  double total = 0;
  for (const std::int64_t other : gather(bits)) {
    std::memcpy(&value, &other, sizeof value);
    total += value;
  }
  return total;
}

std::int64_t Ranks::max(std::int64_t value) const {
  const std::vector<std::int64_t> values = gather(value);
  return *std::max_element(values.begin(), values.end());
}

std::int64_t Ranks::min(std::int64_t value) const { return ~max(~value); }

InFlight Ranks::start(const std::vector<Message>& sent,
                      const std::vector<Message>& received) const {
  if (size() == 1) return nullptr;
  agree();
  for (const Message& message : sent) state_->bytes_sent += message.bytes;
  return state_->transport->start(sent, received);
}

InFlight Ranks::start_sum(float* values, std::int64_t count) const {
  if (size() == 1) return nullptr;
  agree();
  state_->bytes_sent += count * std::int64_t{sizeof(float)};
  return state_->transport->start_sum(values, count);
}

}  // namespace hopfuse
