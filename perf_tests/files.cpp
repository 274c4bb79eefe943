#include "files.hpp"

#include <malloc.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "hopfuse/core/random.hpp"
#include "hopfuse/hopfuse.hpp"
#include "hopfuse/io.hpp"
#include "hopfuse/io/host.hpp"
#include "register.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using hopfuse::detail::concat;
using hopfuse::detail::Host;
using hopfuse::detail::require;
using File = hopfuse::GraphFile<Kokkos::HostSpace>;

constexpr int repeats = 5;
constexpr std::int64_t edges_per_node = 20;

class BenchFile {
 public:
  explicit BenchFile(const std::string& name) {
    const char* const folder = std::getenv("HOPFUSE_BENCH_DIR");
    keep_ = folder != nullptr;
    path_ = keep_ ? fs::path(folder) / name
                  : fs::temp_directory_path() / concat("hopfuse-", getpid(), '-', name);
  }
  BenchFile(const BenchFile&) = delete;
  BenchFile& operator=(const BenchFile&) = delete;
  ~BenchFile() {
    if (!keep_) unlink(path_.c_str());
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  bool keep_;
};

template <class Call>
double median_seconds(const Call& call) {
  std::vector<double> times;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    [[maybe_unused]] const auto result = call();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[repeats / 2];
}

double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind(key, 0) == 0) return std::stod(line.substr(key.size())) * 1024;
  }
  return 0;
}

double bytes_of(const File& file) {
  double bytes = 4.0 * static_cast<double>(file.graph.num_edges()) + 8.0 * file.graph.num_nodes();
  bytes += 8 * static_cast<double>(file.weights.size() + file.times.size() + file.edge_ids.size() +
                                   file.labels.size());
  file.with_features(
      [&](const auto& x) { bytes += static_cast<double>(x.span() * sizeof(*x.data())); });
  return bytes + static_cast<double>(file.node_names.size() * sizeof(std::string));
}

/// Also checks the result, and reports the rise in resident memory as a multiple of its size.
template <class Check>
void time_reading(benchmark::State& state, const std::string& path, double bytes,
                  const Check& check) {
  hopfuse::ReadOptions options;
  options.parts.edge_ids = false;
  const auto read = [&] { return hopfuse::read_graph(Host(), path, options); };
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  const double before = status_bytes("VmRSS:");
  {
    const File file = read();
    state.counters["peak_over_result"] = (status_bytes("VmHWM:") - before) / bytes_of(file);
    check(file);
  }
  const double seconds = median_seconds(read);
  state.SetIterationTime(seconds);
  state.SetBytesProcessed(static_cast<std::int64_t>(bytes));
  state.counters["MB_per_s_per_core"] = bytes / 1e6 / seconds / Host().concurrency();
  state.counters["raw_read_ms"] =
      1e3 * median_seconds([&] {
        const auto buffer = hopfuse::detail::host_array<char>(
            "raw", static_cast<std::int64_t>(fs::file_size(path)));
        std::ifstream(path, std::ios::binary)
            .read(buffer.data(), static_cast<std::streamsize>(buffer.size()));
        return buffer;
      });
}

void load(benchmark::State& state, const std::string& shape) {
  const BenchFile file(shape + ".h5");
  double squares = 0;
  {
    const auto data = hopfuse::generate(Host(), hopfuse::shape_like(shape));
    hopfuse::write_graph(Host(), file.path(), data);
    squares = data.graph.degrees().sum_of_squares;
  }
  time_reading(state, file.path(), static_cast<double>(fs::file_size(file.path())),
               [&](const File& loaded) {
                 require(loaded.graph.degrees().sum_of_squares == squares,
                         "the degrees differ from those written");
               });
}

struct TextStyle {
  const char* name;
  const char* header;
  /// Takes the two ids, then a weight's thousandths and a time's seconds.
  const char* line;
  bool gzip = false;
};

constexpr std::array<TextStyle, 6> styles{{
    {"snap", "# FromNodeId\tToNodeId\n", "%d\t%d\n"},
    {"gzip", "", "%d %d\n", true},
    {"mtx", nullptr, "%d %d 0.%03d\n"},
    {"timed", "source,target,weight,time\n", "%d,%d,0.%03d,17000000%02d.125\n"},
    {"dated", "source,target,weight,time\n", "%d,%d,0.%03d,2024-02-29T12:00:%02d\n"},
    {"names", "source,target\n", "user_%d,user_%d\n"},
}};

/// Uniformly random edges in random order, the worst case for building rows.
void parse(benchmark::State& state, const TextStyle& style, std::int64_t edges) {
  const BenchFile file(concat(style.name, '_', edges / 1'000'000, "M.txt"));
  const std::int64_t nodes = edges / edges_per_node;
  gzFile out = gzopen(file.path().c_str(), style.gzip ? "wb1" : "wbT");
  require(out != nullptr, "cannot write ", file.path());
  const std::string banner = concat("%%MatrixMarket matrix coordinate real general\n", nodes, ' ',
                                    nodes, ' ', edges, '\n');
  double bytes = gzputs(out, style.header != nullptr ? style.header : banner.c_str());
  std::vector<int> degrees(nodes + 1);
  const hopfuse::detail::RandomStream random(1);
  for (std::int64_t e = 0; e < edges; ++e) {
    const int first = 1 + static_cast<int>(random.below(2 * e, nodes));
    const int second = 1 + static_cast<int>(random.below(2 * e + 1, nodes));
    ++degrees[style.header != nullptr ? second : first];
    bytes += gzprintf(out, style.line, first, second, static_cast<int>(e % 1000),
                      static_cast<int>(e % 60));
  }
  require(gzclose(out) == Z_OK, "cannot write ", file.path());
  double squares = 0;
  for (const double degree : degrees) squares += degree * degree;
  time_reading(state, file.path(), bytes, [&](const File& loaded) {
    require(loaded.graph.num_edges() == edges && loaded.graph.degrees().sum_of_squares == squares,
            "the degrees differ from those written");
  });
}

}  // namespace

void register_file_benchmarks() {
  const auto add = [](const std::string& name, const auto& run) {
    add_benchmark(name, benchmark::kMillisecond, run);
  };
  for (const char* shape : {"arxiv", "reddit", "products"}) {
    add(concat("load/", shape), [shape](benchmark::State& state) { load(state, shape); });
  }
  for (const TextStyle& style : styles) {
    add(concat("parse/", style.name, "/10M"),
        [&style](benchmark::State& state) { parse(state, style, 10'000'000); });
  }
  add("parse/snap/100M", [](benchmark::State& state) { parse(state, styles[0], 100'000'000); });
}

}  // namespace bench
