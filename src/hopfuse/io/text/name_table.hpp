#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hopfuse/io/host.hpp"

namespace hopfuse::detail {

/// Numbers names in order of appearance. It is open addressed so that a lookup can be prefetched.
class NameTable {
 public:
  NameTable() = default;
  explicit NameTable(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      // A repeated name keeps its first number, and the later ones keep theirs.
      if (const std::size_t next = names_.size(); number(name) != static_cast<NodeId>(next))
        names_.push_back(name);
    }
  }

  static std::uint32_t hash(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  }

  void prefetch_slot(std::uint32_t hashed) const {
    prefetch(&slots_[hashed & (slots_.size() - 1)]);
  }
  void prefetch_name(std::uint32_t hashed) const {
    const NodeId id = slots_[hashed & (slots_.size() - 1)].id;
    if (id == no_node) return;
    // A short name lies inside its string, which may straddle two cache lines.
    prefetch(&names_[id]);
    prefetch(reinterpret_cast<const char*>(&names_[id] + 1) - 1);
  }

  /// no_node if the name is new.
  NodeId find(std::string_view name) const { return find(name, hash(name)); }
  NodeId find(std::string_view name, std::uint32_t hashed) const {
    return slots_[place_of(name, hashed)].id;
  }

  NodeId number(std::string_view name) { return number(name, hash(name)); }
  NodeId number(std::string_view name, std::uint32_t hashed) {
    Slot& slot = slots_[place_of(name, hashed)];
    if (slot.id != no_node) return slot.id;
    require(size() < max_nodes, "there are more than ", max_nodes, " names");
    slot = {hashed, static_cast<NodeId>(size())};
    names_.emplace_back(name);
    if (2 * names_.size() > slots_.size()) grow();
    return static_cast<NodeId>(size() - 1);
  }

  std::int64_t size() const { return static_cast<std::int64_t>(names_.size()); }
  std::vector<std::string> take_names() { return std::move(names_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    NodeId id = no_node;
  };

  std::size_t place_of(std::string_view name, std::uint32_t hashed) const {
    for (std::size_t place = hashed;; ++place) {
      place &= slots_.size() - 1;
      const Slot& slot = slots_[place];
      if (slot.id == no_node || (slot.hash == hashed && names_[slot.id] == name)) return place;
    }
  }

  void grow() {
    require_memory<Kokkos::HostSpace>("node names", static_cast<double>(slots_.size()) *
                                                        (2 * sizeof(Slot) + sizeof(std::string)));
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.id != no_node) slots_[place_of(names_[slot.id], slot.hash)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::vector<std::string> names_;
};

}  // namespace hopfuse::detail
