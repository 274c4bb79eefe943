#pragma once
// Files are decoded on the host, whatever backend they are read for.

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

using Host = Kokkos::DefaultHostExecutionSpace;
template <class T>
using HostArray = Array<T, Host>;

template <class T>
HostArray<T> host_array(const std::string& label, std::int64_t size) {
  return allocate<T*>(Host(), label, size);
}

template <class T>
std::int64_t size_of(const HostArray<T>& array) {
  return static_cast<std::int64_t>(array.size());
}

template <class Body>
void host_for(const char* label, std::int64_t count, const Body& body) {
  parallel_for(label, Host(), count, body);
  Host().fence();
}

/// Runs the body, and puts `place` before the message of any Error.
template <class Body>
auto at_place(const std::string& place, const Body& body) {
  try {
    return body();
  } catch (const OutOfMemory& error) {
    fail<OutOfMemory>(place, ": ", error.what());
  } catch (const Error& error) {
    fail(place, ": ", error.what());
  }
}

/// Users' text as a message may show it: quoted, short and on one line.
inline std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  for (char& c : shown) c = static_cast<unsigned char>(c) < ' ' || c == '\x7F' ? '?' : c;
  return concat("'", shown, text.size() > longest ? "...'" : "'");
}

}  // namespace hopfuse::detail
