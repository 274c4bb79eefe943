#include "hopfuse/io/hdf5/object.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <sstream>

#include "hopfuse/io/host.hpp"

namespace hopfuse::detail::hdf5 {
namespace {

constexpr const char* allow_links = "; pass --follow-links if you trust this file";

herr_t refuse_link(const char* /*parent_file*/, const char* /*parent_group*/, const char* file,
                   const char* /*object*/, unsigned* /*flags*/, hid_t /*access*/, void* refused) {
  *static_cast<std::string*>(refused) = file;
  return -1;
}

/// `read(type, buffer)` reads all the strings of an attribute or a dataset.
template <class Read>
std::vector<std::string> read_text(const Handle& type, const Handle& space, const Read& read) {
  const auto count = static_cast<std::size_t>(H5Sget_simple_extent_npoints(space));
  const std::size_t length = H5Tget_size(type);
  require_memory<Kokkos::HostSpace>(
      "strings",
      static_cast<double>(count) * static_cast<double>(2 * length + sizeof(std::string)));
  std::vector<std::string> strings;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    read(type, pointers.data());
    for (char* text : pointers) {
      strings.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return strings;
  }
  std::vector<char> bytes(count * length);
  read(type, bytes.data());
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view padded(bytes.data() + i * length, length);
    strings.emplace_back(padded.substr(0, padded.find('\0')));
  }
  return strings;
}

}  // namespace

bool is_hdf5_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
#if H5_VERSION_GE(1, 12, 0)
  return H5Fis_accessible(path.c_str(), H5P_DEFAULT) > 0;
#else
  return H5Fis_hdf5(path.c_str()) > 0;
#endif
}

Object::Object(Handle handle, std::string path, bool follow_links)
    : handle_(std::move(handle)), path_(std::move(path)), follow_links_(follow_links) {}

Object Object::open_file(const std::string& file, bool follow_links) {
  const Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "open it as HDF5");
  return {Handle(H5Oopen(opened, "/", H5P_DEFAULT), "open its root group"), "/", follow_links};
}

std::optional<Object> Object::find(const std::string& path) const {
  const Handle access(H5Pcreate(H5P_LINK_ACCESS), "make a property list");
  std::string refused;
  if (!follow_links_) H5Pset_elink_cb(access, refuse_link, &refused);
  Object object = *this;
  std::istringstream parts(path);
  for (std::string part; std::getline(parts, part, '/');) {
    if (part.empty()) continue;
    const std::string inner = (object.path_ == "/" ? "" : object.path_) + "/" + part;
    if (!object.is_group()) return std::nullopt;
    const htri_t exists = H5Lexists(object.handle_, part.c_str(), access);
    check(exists, "look up " + inner);
    if (exists == 0) return std::nullopt;
    const hid_t id = H5Oopen(object.handle_, part.c_str(), access);
    require(refused.empty(), inner, " is a link to another file, ", in_quotes(refused),
            allow_links);
    object = Object(Handle(id, "open " + inner), inner, follow_links_);
    if (H5Iget_type(id) == H5I_DATASET) object.check_storage();
  }
  return object;
}

Object Object::get(const std::string& path) const {
  std::optional<Object> object = find(path);
  if (!object) fail("there is no ", in_quotes(path), " in ", path_);
  return *object;
}

// Before anything else is asked of a dataset: even a virtual one's extent opens its sources.
void Object::check_storage() const {
  const Handle creation(H5Dget_create_plist(handle_), "inspect " + path_);
  require(follow_links_ ||
              (H5Pget_external_count(creation) == 0 && H5Pget_layout(creation) != H5D_VIRTUAL),
          path_, " is stored in other files", allow_links);
}

std::vector<std::string> Object::members() const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate(handle_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "list " + path_);
  return names;
}

bool Object::has_attribute(const char* name) const { return H5Aexists(handle_, name) > 0; }

std::optional<std::string> Object::text_attribute(const char* name) const {
  if (!has_attribute(name)) return std::nullopt;
  const std::string action = concat("read the attribute ", name, " of ", path_);
  const Handle attribute(H5Aopen(handle_, name, H5P_DEFAULT), action);
  const Handle stored(H5Aget_type(attribute), action);
  require(H5Tget_class(stored) == H5T_STRING, "the attribute ", name, " of ", path_,
          " is not text");
  const auto strings =
      read_text(stored, Handle(H5Aget_space(attribute), action),
                [&](hid_t as, void* to) { check(H5Aread(attribute, as, to), action); });
  return strings.empty() ? "" : strings[0];
}

std::vector<std::int64_t> Object::integer_attribute(const char* name) const {
  if (!has_attribute(name)) return {};
  const std::string action = concat("read the attribute ", name, " of ", path_);
  const Handle attribute(H5Aopen(handle_, name, H5P_DEFAULT), action);
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), action));
  require(count >= 1 && count <= H5S_MAX_RANK, "the attribute ", name, " of ", path_, " has ",
          count, " values");
  std::vector<std::int64_t> values(count);
  check(H5Aread(attribute, H5T_NATIVE_INT64, values.data()), action);
  return values;
}

Handle Object::type() const {
  require(H5Iget_type(handle_) == H5I_DATASET, path_, " is not an array");
  return {H5Dget_type(handle_), "inspect " + path_};
}

H5T_class_t Object::type_class() const { return H5Tget_class(type()); }
std::size_t Object::type_size() const { return H5Tget_size(type()); }
bool Object::is_unsigned() const { return H5Tget_sign(type()) == H5T_SGN_NONE; }

std::vector<std::int64_t> Object::shape() const {
  type();
  const Handle space(H5Dget_space(handle_), "inspect " + path_);
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  check(rank, "inspect " + path_);
  double elements = 1;
  for (int axis = 0; axis < rank; ++axis) elements *= max(static_cast<double>(extents[axis]), 1.0);
  require(elements < 0x1p62, path_, " claims ", elements, " values");
  return {extents.begin(), extents.begin() + rank};
}

std::int64_t Object::size() const {
  std::int64_t elements = 1;
  for (const std::int64_t extent : shape()) elements *= extent;
  return elements;
}

bool Object::was_written() const {
  const Handle creation(H5Dget_create_plist(handle_), "inspect " + path_);
  return size() == 0 || H5Dget_storage_size(handle_) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL;
}

std::int64_t Object::chunk_extent(int axis) const {
  const Handle creation(H5Dget_create_plist(handle_), "inspect " + path_);
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  if (H5Pget_layout(creation) == H5D_CHUNKED) H5Pget_chunk(creation, H5S_MAX_RANK, extents.data());
  return max<std::int64_t>(static_cast<std::int64_t>(extents[axis]), 1);
}

// HDF5 reads on one thread. A run of bytes that needs no conversion can be read by all of them.
bool Object::read_in_parallel(hid_t memory_type, const std::vector<hsize_t>& first,
                              const std::vector<hsize_t>& count, char* values) const {
  constexpr std::int64_t least_per_thread = 128 << 10;
  const std::vector<std::int64_t> extents = shape();
  auto stride = static_cast<std::int64_t>(H5Tget_size(memory_type));
  std::int64_t bytes = stride;
  std::int64_t start = 0;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= extents[axis]) {
    if (count[axis] > 1 && bytes != stride) return false;
    start += static_cast<std::int64_t>(first[axis]) * stride;
    bytes *= static_cast<std::int64_t>(count[axis]);
  }
  const std::int64_t pieces = min<std::int64_t>(Host().concurrency(), bytes / least_per_thread);
  if (pieces < 2 || type_class() == H5T_STRING || H5Tequal(type(), memory_type) <= 0) return false;
  const haddr_t offset = H5Dget_offset(handle_);
  if (offset == HADDR_UNDEF || !was_written()) return false;
  const Handle file(H5Iget_file_id(handle_), "read " + path_);
  void* descriptor = nullptr;
  if (H5Pget_driver(Handle(H5Fget_access_plist(file), "read " + path_)) != H5FD_SEC2 ||
      H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) < 0) {
    return false;
  }
  std::atomic<bool> complete = true;
  host_for("hopfuse::read_bytes", pieces, [&](std::int64_t piece) {
    const std::int64_t begin = bytes * piece / pieces;
    const std::int64_t size = bytes * (piece + 1) / pieces - begin;
    const auto place = static_cast<off_t>(offset + start + begin);
    if (pread(*static_cast<int*>(descriptor), values + begin, size, place) != size)
      complete = false;
  });
  // After a short read, HDF5 reads it again and finds the reason.
  return complete;
}

void Object::read_as(hid_t memory_type, const std::vector<hsize_t>& first,
                     const std::vector<hsize_t>& count, void* values) const {
  const std::string action = "read " + path_;
  const Handle in_file(H5Dget_space(handle_), action);
  const Handle in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr),
                         action);
  if (H5Sget_simple_extent_npoints(in_memory) == 0) return;
  if (read_in_parallel(memory_type, first, count, static_cast<char*>(values))) return;
  if (!count.empty()) {
    check(
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr),
        action);
  }
  try {
    check(H5Dread(handle_, memory_type, in_memory, in_file, H5P_DEFAULT, values), action);
  } catch (const Error&) {
    const Handle creation(H5Dget_create_plist(handle_), action);
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
      std::array<char, 64> name{};
      const H5Z_filter_t filter =
          H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
      require(H5Zfilter_avail(filter) > 0, path_, " is compressed with filter ", filter, ", ",
              in_quotes(name.data()),
              ", which this HDF5 library lacks: set HDF5_PLUGIN_PATH, or save it with gzip");
    }
    throw;
  }
}

std::vector<std::string> Object::read_strings() const {
  require(type_class() == H5T_STRING, path_, " is not text");
  const std::vector<std::int64_t> extents = shape();
  return read_text(type(), Handle(H5Dget_space(handle_), "read " + path_), [&](hid_t as, void* to) {
    read_as(as, std::vector<hsize_t>(extents.size()), {extents.begin(), extents.end()}, to);
  });
}

}  // namespace hopfuse::detail::hdf5
