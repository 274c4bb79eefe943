#include "hopfuse/io/output_file.hpp"

#include <set>

#include "hopfuse/io/atomic_file.hpp"
#include "hopfuse/io/hdf5/graph_reader.hpp"

namespace hopfuse {

using namespace detail;
using hdf5::Handle;

namespace {

constexpr std::int64_t block_bytes = 8 << 20;

Handle make_space(const std::vector<std::int64_t>& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {shape.empty()
              ? H5Screate(H5S_SCALAR)
              : H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr),
          "make a dataspace"};
}

/// The only bytes that are written are masks, which h5py reads as booleans in this form.
template <class T>
Handle stored_type() {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    Handle type(H5Tenum_create(H5T_NATIVE_INT8), "make a boolean type");
    const std::int8_t no = 0;
    const std::int8_t yes = 1;
    H5Tenum_insert(type, "FALSE", &no);
    H5Tenum_insert(type, "TRUE", &yes);
    return type;
  } else {
    return {H5Tcopy(hdf5::native_type<T>()), "copy a type"};
  }
}

}  // namespace

struct OutputFile::State {
  std::string path;
  Progress progress;
  AtomicFile file;
  Handle root;
  std::set<std::string> written_in_parts;

  State(const std::string& final_path, Progress on_progress)
      : path(final_path), progress(std::move(on_progress)), file(final_path) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS), "make a property list");
    // Without the sieve buffer a write that fails does so at once, not when its dataset is closed.
    H5Pset_sieve_buf_size(access, 0);
    // HDF5 2 defaults to a later format, whose groups record when they were written.
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    root = Handle(H5Fcreate(file.draft().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "create it");
  }

  template <class Body>
  void guarded(const Body& body) const {
    const hdf5::QuietErrors quiet;
    at_place(path, body);
  }

  Handle create(const std::string& name, hid_t type, const Handle& space) const {
    const Handle links(H5Pcreate(H5P_LINK_CREATE), "make a property list");
    H5Pset_create_intermediate_group(links, 1);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), "make a property list");
    // So that equal results are equal files.
    H5Pset_obj_track_times(creation, false);
    return {H5Dcreate2(root, name.c_str(), type, space, links, creation, H5P_DEFAULT),
            "create " + name};
  }

  void attribute(const char* object, const char* name, hid_t type,
                 const std::vector<std::int64_t>& shape, const void* value) const {
    guarded([&] {
      const Handle made(H5Acreate_by_name(root, object, name, type, make_space(shape), H5P_DEFAULT,
                                          H5P_DEFAULT, H5P_DEFAULT),
                        "create an attribute");
      hdf5::check(H5Awrite(made, type, value), "write an attribute");
    });
  }
};

OutputFile::OutputFile(const std::string& path, Progress progress) {
  const hdf5::QuietErrors quiet;
  state_ = at_place(path, [&] { return std::make_unique<State>(path, std::move(progress)); });
}

OutputFile::~OutputFile() {
  const hdf5::QuietErrors quiet;
  state_.reset();
}

const std::string& OutputFile::draft_path() const { return state_->file.draft(); }

template <class Exec, class T>
void OutputFile::write_rows(const Exec& exec, const std::string& name,
                            const MatrixRef<const T>& rows, std::optional<std::int64_t> first_row,
                            const std::vector<std::int64_t>& shape) {
  using Stored = std::conditional_t<std::is_same_v<T, BFloat16>, float, T>;
  state_->guarded([&] {
    double per_row = 1;
    for (std::size_t axis = 1; axis < shape.size(); ++axis)
      per_row *= static_cast<double>(shape[axis]);
    require((first_row ? *first_row + rows.rows <= shape[0] : shape[0] == rows.rows) &&
                per_row == static_cast<double>(rows.columns),
            "the shape given for ", name, " does not match its View");
    const bool is_new = !first_row || state_->written_in_parts.insert(name).second;
    if (is_new)
      state_->file.require_space(static_cast<double>(shape[0]) * per_row * sizeof(Stored));
    const Handle type = stored_type<Stored>();
    const Handle in_file = make_space(shape);
    const Handle dataset =
        is_new ? state_->create(name, type, in_file)
               : Handle(H5Dopen2(state_->root, name.c_str(), H5P_DEFAULT), "open " + name);
    if (rows.empty()) return;
    exec.fence();
    const std::int64_t step =
        min(max<std::int64_t>(block_bytes / (rows.columns * sizeof(T)), 1), rows.rows);
    const bool direct = is_host<Exec> && rows.row_stride == rows.columns && rows.column_stride == 1;
    std::vector<T> staged(direct ? 0 : step * rows.columns);
    std::vector<Stored> widened;
    std::vector<hsize_t> first(shape.size());
    std::vector<std::int64_t> block_shape = shape;
    for (std::int64_t row = 0; row < rows.rows; row += step) {
      const MatrixRef<const T> block = rows.row_block(row, step);
      if (!direct)
        copy_rows(exec, MatrixRef<T>{staged.data(), block.rows, block.columns, block.columns},
                  block);
      const T* const values = direct ? block.data : staged.data();
      if (!std::is_same_v<T, Stored>) widened.assign(values, values + block.rows * block.columns);
      first[0] = first_row.value_or(0) + row;
      block_shape[0] = block.rows;
      const std::vector<hsize_t> count(block_shape.begin(), block_shape.end());
      H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr);
      const Handle in_memory = make_space(block_shape);
      hdf5::check(H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT,
                           widened.empty() ? static_cast<const void*>(values) : widened.data()),
                  "write " + name);
      report(state_->progress, "writing " + name, static_cast<double>(first[0] + block.rows),
             static_cast<double>(shape[0]));
    }
  });
}

void OutputFile::write_strings(const std::string& name, const std::vector<std::string>& strings) {
  state_->guarded([&] {
    std::vector<const char*> pointers;
    pointers.reserve(strings.size());
    for (const std::string& text : strings) pointers.push_back(text.c_str());
    const Handle type = hdf5::text_type();
    const Handle dataset =
        state_->create(name, type, make_space({static_cast<std::int64_t>(strings.size())}));
    if (strings.empty()) return;
    hdf5::check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers.data()),
                "write " + name);
  });
}

template <class Exec>
void OutputFile::write_graph(const Exec& exec, const Dataset<typename Exec::memory_space>& data) {
  const Csr& csr = data.graph.csr();
  const auto write_vector = [&](const std::string& name, const auto* values, std::int64_t size) {
    write_rows(exec, name, MatrixRef<std::remove_pointer_t<decltype(values)>>{values, size, 1, 1},
               std::nullopt, {size});
  };
  const auto write_part = [&](const std::string& name, const auto& view, std::int64_t rows) {
    const auto has = static_cast<std::int64_t>(view.extent(0));
    require(has == 0 || has == rows, state_->path, ": ", name, " has ", has,
            " rows, but must have ", rows);
    if (has > 0) write(exec, name, view);
  };
  const EdgeId zero = 0;
  if (csr.offsets == nullptr) {
    write_rows(Host(), "/adjacency/indptr", MatrixRef<const EdgeId>{&zero, 1, 1, 1}, std::nullopt,
               {1});
  } else if (csr.wide_offsets) {
    write_vector("/adjacency/indptr", static_cast<const EdgeId*>(csr.offsets),
                 csr.rows + EdgeId{1});
  } else {
    write_vector("/adjacency/indptr", static_cast<const std::uint32_t*>(csr.offsets),
                 csr.rows + EdgeId{1});
  }
  write_vector("/adjacency/indices", csr.neighbors, csr.edges);
  write_part("/adjacency/data", data.weights, csr.edges);
  write_part("/adjacency/time", data.times, csr.edges);
  write_part("/adjacency/edge_id", data.edge_ids, csr.edges);
  data.with_features([&](const auto& x) { write_part("/x", x, csr.columns); });
  write_part("/y", data.labels, csr.rows);
  write_part("/y", data.label_values, csr.rows);
  write_part("/train_mask", data.train_mask, csr.rows);
  write_part("/val_mask", data.val_mask, csr.rows);
  write_part("/test_mask", data.test_mask, csr.rows);
  if (!data.node_names.empty()) write_strings("/node_names", data.node_names);

  const std::array<std::int64_t, 2> shape{csr.rows, csr.columns};
  const char* const encoding = "csr_matrix";
  write_attribute("/", "hopfuse_format", hdf5::format_version);
  state_->attribute("/adjacency", "shape", H5T_NATIVE_INT64, {2}, shape.data());
  state_->attribute("/adjacency", "encoding-type", hdf5::text_type(), {},
                    static_cast<const void*>(&encoding));
  if (data.times.size() > 0) describe_times("/adjacency/time", data.time_scale, data.dated);
}

void OutputFile::write_attribute(const std::string& object, const std::string& name,
                                 std::int64_t value) {
  state_->attribute(object.c_str(), name.c_str(), H5T_NATIVE_INT64, {}, &value);
}

void OutputFile::describe_times(const std::string& name, std::int64_t time_scale, bool dated) {
  write_attribute(name, "time_scale", time_scale);
  const char* const unit = "s";
  if (dated) {
    state_->attribute(name.c_str(), "time_unit", hdf5::text_type(), {},
                      static_cast<const void*>(&unit));
  }
}

void OutputFile::close() {
  state_->guarded([&] {
    hdf5::check(H5Fflush(state_->root, H5F_SCOPE_LOCAL), "write it");
    hdf5::check(H5Fclose(state_->root.release()), "write it");
  });
}

void OutputFile::commit() {
  close();
  state_->guarded([&] { state_->file.commit(); });
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, T)                                                          \
  template void OutputFile::write_rows(const Exec&, const std::string&, const MatrixRef<const T>&, \
                                       std::optional<std::int64_t>,                                \
                                       const std::vector<std::int64_t>&);
#define HOPFUSE_INSTANTIATE(Exec)              \
  HOPFUSE_INSTANTIATE_TYPE(Exec, float)        \
  HOPFUSE_INSTANTIATE_TYPE(Exec, double)       \
  HOPFUSE_INSTANTIATE_TYPE(Exec, BFloat16)     \
  HOPFUSE_INSTANTIATE_TYPE(Exec, std::int32_t) \
  HOPFUSE_INSTANTIATE_TYPE(Exec, std::int64_t) \
  template void OutputFile::write_graph(const Exec&, const Dataset<Exec::memory_space>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
