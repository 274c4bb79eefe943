#include "hopfuse/core/error.hpp"

#include <sstream>

namespace hopfuse::detail {

std::string printed(std::initializer_list<Printable> parts) {
  std::ostringstream text;
  for (const Printable& part : parts) {
    if (part.print != nullptr) {
      part.print(text, part.value);
    } else {
      text << static_cast<const char*>(part.value);
    }
  }
  return text.str();
}

}  // namespace hopfuse::detail
