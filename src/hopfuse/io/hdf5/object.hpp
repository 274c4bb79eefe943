#pragma once

#include <optional>
#include <vector>

#include "hopfuse/io/hdf5/handle.hpp"

namespace hopfuse::detail::hdf5 {

bool is_hdf5_file(const std::string& path);

/// A group or a dataset of a file that is open for reading. Its users hold a QuietErrors.
class Object {
 public:
  /// The root group. Unless `follow_links` is set, nothing under it reaches another file.
  static Object open_file(const std::string& file, bool follow_links);

  const std::string& path() const { return path_; }
  bool is_group() const { return H5Iget_type(handle_) == H5I_GROUP; }

  /// The path may have several parts, and counts from this group.
  std::optional<Object> find(const std::string& path) const;
  Object get(const std::string& path) const;
  /// The names in a group, without links to other files.
  std::vector<std::string> members() const;

  bool has_attribute(const char* name) const;
  std::optional<std::string> text_attribute(const char* name) const;
  /// Empty if it is absent.
  std::vector<std::int64_t> integer_attribute(const char* name) const;

  // For a dataset.
  std::vector<std::int64_t> shape() const;
  std::int64_t size() const;
  H5T_class_t type_class() const;
  std::size_t type_size() const;
  bool is_unsigned() const;
  bool was_written() const;
  /// The extent of a chunk along an axis, or 1.
  std::int64_t chunk_extent(int axis) const;

  /// Reads the block that starts at `first` and has the extents `count`, converted to T.
  template <class T>
  void read(const std::vector<hsize_t>& first, const std::vector<hsize_t>& count, T* values) const {
    read_as(native_type<T>(), first, count, values);
  }
  std::vector<std::string> read_strings() const;

 private:
  Object(Handle handle, std::string path, bool follow_links);
  Handle type() const;
  void check_storage() const;
  bool read_in_parallel(hid_t memory_type, const std::vector<hsize_t>& first,
                        const std::vector<hsize_t>& count, char* values) const;
  void read_as(hid_t memory_type, const std::vector<hsize_t>& first,
               const std::vector<hsize_t>& count, void* values) const;

  Handle handle_;
  std::string path_;
  bool follow_links_;
};

}  // namespace hopfuse::detail::hdf5
