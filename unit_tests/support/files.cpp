#include "support/files.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "hopfuse/io/hdf5/handle.hpp"
#include "support/transfer.hpp"

namespace support {
namespace {

using hopfuse::detail::hdf5::check;
using hopfuse::detail::hdf5::Handle;
using Host = Kokkos::DefaultHostExecutionSpace;

Handle open(const std::string& path) {
  return {H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "open"};
}

Handle space_of(const std::vector<hsize_t>& shape) {
  return {H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), "make a space"};
}

Handle create(const Handle& file, const std::string& name, hid_t type,
              const std::vector<hsize_t>& shape, hid_t creation) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE), "make a list");
  H5Pset_create_intermediate_group(links, 1);
  return {H5Dcreate2(file, name.c_str(), type, space_of(shape), links, creation, H5P_DEFAULT),
          "create"};
}

void write_attribute(const Handle& file, const std::string& object, const std::string& name,
                     hid_t type, hsize_t count, const void* value) {
  const Handle made(H5Acreate_by_name(file, object.c_str(), name.c_str(), type, space_of({count}),
                                      H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                    "create");
  check(H5Awrite(made, type, value), "write");
}

}  // namespace

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "hopfuse-test-XXXXXX";
  hopfuse::detail::require(mkdtemp(name.data()) != nullptr, "cannot make ", name);
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string Scratch::write_gzip(const std::string& name, const std::string& bytes) const {
  gzFile file = gzopen(path(name).c_str(), "wb1");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  return path(name);
}

std::size_t Scratch::file_count() const {
  return std::distance(std::filesystem::directory_iterator(folder_), {});
}

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Hdf5File::Hdf5File(std::string path) : path_(std::move(path)) {
  const Handle file(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "create");
}

Hdf5File& Hdf5File::array(const std::string& name, hid_t type,
                          const std::vector<long double>& values, std::vector<hsize_t> shape,
                          hid_t creation) {
  if (shape.empty()) shape = {values.size()};
  const Handle dataset = create(open(path_), name, type, shape, creation);
  if (!values.empty())
    check(H5Dwrite(dataset, H5T_NATIVE_LDOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()),
          "write");
  return *this;
}

Hdf5File& Hdf5File::strings(const std::string& name, const std::vector<const char*>& values) {
  const Handle type = hopfuse::detail::hdf5::text_type();
  const Handle dataset = create(open(path_), name, type, {values.size()}, H5P_DEFAULT);
  check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), "write");
  return *this;
}

Hdf5File& Hdf5File::attribute(const std::string& object, const std::string& name,
                              const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1), "copy a type");
  H5Tset_size(type, text.size());
  write_attribute(open(path_), object, name, type, 1, text.data());
  return *this;
}

Hdf5File& Hdf5File::integers(const std::string& object, const std::string& name,
                             const std::vector<std::int64_t>& values) {
  write_attribute(open(path_), object, name, H5T_NATIVE_INT64, values.size(), values.data());
  return *this;
}

Hdf5File& Hdf5File::external_link(const std::string& name, const std::string& file,
                                  const std::string& target) {
  check(H5Lcreate_external(file.c_str(), target.c_str(), open(path_), name.c_str(), H5P_DEFAULT,
                           H5P_DEFAULT),
        "link");
  return *this;
}

Stored read_array(const std::string& path, const std::string& name) {
  const Handle dataset(H5Dopen2(open(path), name.c_str(), H5P_DEFAULT), "open");
  const Handle space(H5Dget_space(dataset), "inspect");
  Stored stored{std::vector<hsize_t>(H5Sget_simple_extent_ndims(space)),
                std::vector<double>(H5Sget_simple_extent_npoints(space))};
  H5Sget_simple_extent_dims(space, stored.shape.data(), nullptr);
  check(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored.values.data()),
        "read");
  return stored;
}

HostFile read(const std::string& path, const hopfuse::ReadOptions& options) {
  return hopfuse::read_graph(Host(), path, options);
}

Rows rows_of(const HostFile& file) {
  const hopfuse::detail::Csr& csr = file.graph.csr();
  Rows rows(csr.rows);
  for (int v = 0; v < csr.rows; ++v)
    rows[v].assign(csr.neighbors + csr.offset(v), csr.neighbors + csr.offset(v + 1));
  return rows;
}

std::vector<double> features_of(const HostFile& file) {
  std::vector<double> values;
  file.with_features([&](const auto& x) { values = download_matrix<Host>(x).values; });
  return values;
}

std::optional<std::string> shared_data(const std::string& name) {
  const char* const folder = std::getenv("HOPFUSE_TEST_DATA");
  const auto path = std::filesystem::path(folder != nullptr ? folder : "$HOPFUSE_TEST_DATA") / name;
  if (std::filesystem::exists(path)) return path;
  std::cout << "Skipped: " << path << " is absent\n";
  return std::nullopt;
}

}  // namespace support
