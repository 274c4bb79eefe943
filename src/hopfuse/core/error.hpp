#pragma once

#include <sstream>
#include <stdexcept>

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

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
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
