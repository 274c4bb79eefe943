#pragma once
// Scratch files for the tests to read, written without hopfuse's own writer.

#include <hdf5.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hopfuse/io.hpp"

namespace support {

/// A temporary folder that goes away with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return folder_ / name; }
  /// Returns the path.
  std::string write(const std::string& name, const std::string& bytes) const;
  std::string write_gzip(const std::string& name, const std::string& bytes) const;
  std::size_t file_count() const;

 private:
  std::filesystem::path folder_;
};

std::string bytes_of(const std::string& path);

/// Each call opens and closes the file, so that it can be read at any time.
class Hdf5File {
 public:
  explicit Hdf5File(std::string path);

  const std::string& path() const { return path_; }

  /// Stores the values as `type`. The shape defaults to a vector.
  Hdf5File& array(const std::string& name, hid_t type, const std::vector<long double>& values,
                  std::vector<hsize_t> shape = {}, hid_t creation = H5P_DEFAULT);
  Hdf5File& strings(const std::string& name, const std::vector<const char*>& values);
  Hdf5File& attribute(const std::string& object, const std::string& name, const std::string& text);
  Hdf5File& integers(const std::string& object, const std::string& name,
                     const std::vector<std::int64_t>& values);
  Hdf5File& external_link(const std::string& name, const std::string& file,
                          const std::string& target);

 private:
  std::string path_;
};

struct Stored {
  std::vector<hsize_t> shape;
  std::vector<double> values;
};
Stored read_array(const std::string& path, const std::string& name);

using HostFile = hopfuse::GraphFile<Kokkos::HostSpace>;
using Rows = std::vector<std::vector<std::int32_t>>;

HostFile read(const std::string& path, const hopfuse::ReadOptions& options = {});
Rows rows_of(const HostFile& file);
std::vector<double> features_of(const HostFile& file);

template <class View>
std::vector<typename View::non_const_value_type> values_of(const View& view) {
  return {view.data(), view.data() + view.size()};
}

/// The path of a public data set under $HOPFUSE_TEST_DATA. If it is absent, says that the test is
/// skipped.
std::optional<std::string> shared_data(const std::string& name);

}  // namespace support
