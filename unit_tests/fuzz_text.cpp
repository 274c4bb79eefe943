// A libFuzzer target for the text parsers; docs/architecture.md says how to run it.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "hopfuse/io.hpp"

namespace {

template <class Read>
void may_refuse(const Read& read) {
  try {
    read();
  } catch (const hopfuse::Error&) {
    // Refusing is right for most inputs. Any other exception, or a sanitizer's report, is a fault.
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::filesystem::path folder = [] {
    Kokkos::initialize();
    auto made =
        std::filesystem::temp_directory_path() / ("hopfuse-fuzz-" + std::to_string(getpid()));
    std::filesystem::create_directory(made);
    std::ofstream(made / "numbers") << "0 1\n";
    std::ofstream(made / "names") << "a b\nb a\n";
    return made;
  }();
  if (size == 0) return 0;
  const std::string input = folder / "train.txt";
  std::ofstream(input, std::ios::binary)
      .write(reinterpret_cast<const char*>(data) + 1, static_cast<std::streamsize>(size - 1));
  const unsigned choice = data[0] % 8U;
  hopfuse::ReadOptions options;
  options.undirected = (data[0] & 8U) != 0;
  options.reverse = (data[0] & 16U) != 0;
  const bool variant = (data[0] & 32U) != 0;
  if (choice == 1) options.columns = {"source", "target", "weight", "time"};
  if (choice == 2) options.columns = {"target", "source", "time", "-"};
  if (choice <= 2) options.header = variant;
  if (choice == 3) options.features = input;
  if (choice == 4) options.labels = input;
  const std::string graph = choice == 3 || choice == 4 ? folder / (variant ? "names" : "numbers")
                            : choice == 5              ? folder
                                                       : folder / "train.txt";
  may_refuse([&] {
    if (choice == 6) {
      hopfuse::read_roots(
          input, 2, variant ? std::vector<std::string>{"a", "b"} : std::vector<std::string>());
    } else {
      hopfuse::read_graph(Kokkos::DefaultHostExecutionSpace(), graph, options);
    }
  });
  return 0;
}
