#include "hopfuse/core/launch.hpp"

#include <cstddef>
#include <vector>

namespace hopfuse::detail {

char* thread_scratch(std::int64_t bytes) {
  struct alignas(16) Piece {
    char bytes[16];
  };
  thread_local std::vector<Piece> scratch;
  const auto pieces = ceil_div<std::size_t>(bytes, sizeof(Piece));
  if (scratch.size() < pieces) scratch.resize(pieces);
  return reinterpret_cast<char*>(scratch.data());
}

}  // namespace hopfuse::detail
