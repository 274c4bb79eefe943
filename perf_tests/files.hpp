#pragma once

namespace bench {

/// Adds the load/ and parse/ benchmarks. Their files are written to $HOPFUSE_BENCH_DIR and kept, or
/// else to a temporary folder. They are read from the page cache.
void register_file_benchmarks();

}  // namespace bench
