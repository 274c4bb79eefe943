#pragma once

#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>

namespace hopfuse {

/// Bad input. The message names the argument or file, the place and the value.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The job needs more memory than the machine, or the workspace budget, allows.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// Anything that can be printed. Messages are put together in the library, so that users' files
/// compile faster.
struct Printable {
  template <class T>
  Printable(const T& part) : value(&part), print(print_as<T>) {}
  Printable(const char* text) : value(text) {}

  template <class T>
  static void print_as(std::ostream& stream, const void* part) {
    stream << *static_cast<const T*>(part);
  }

  const void* value;
  /// Null for plain text.
  void (*print)(std::ostream&, const void*) = nullptr;
};

std::string printed(std::initializer_list<Printable> parts);

template <class... Parts>
std::string concat(const Parts&... parts) {
  return printed({Printable(parts)...});
}

template <class Exception = Error, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Exception(concat(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace detail
}  // namespace hopfuse
