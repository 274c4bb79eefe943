#include "hopfuse/dist/files.hpp"

#include "hopfuse/core/exchange.hpp"
#include "hopfuse/io/hdf5/part_reader.hpp"
#include "hopfuse/io/host_file.hpp"

namespace hopfuse::dist {

using namespace detail;

namespace {

std::string from_first_rank(const Ranks& ranks, std::string text) {
  text.resize(ranks.gather(static_cast<std::int64_t>(text.size()))[0]);
  const auto size = static_cast<std::int64_t>(text.size());
  const Host host;
  Exchange<Host> exchange(host, ranks);
  if (ranks.rank() > 0) exchange.receive(0, text.data(), size);
  for (int r = 1; ranks.rank() == 0 && r < ranks.size(); ++r) exchange.send(r, text.data(), size);
  exchange.run();
  return text;
}

template <class Exec>
GraphFile<typename Exec::memory_space> read_own_rows(const Exec& exec, const Ranks& ranks,
                                                     const std::string& path,
                                                     const std::string& name,
                                                     const ReadOptions& options) {
  const hdf5::QuietErrors quiet;
  return at_place(name, [&] {
    return load_into(exec, read_part_on_host(path, options, ranks.rank(), ranks.size()), options);
  });
}

}  // namespace

template <class Exec>
GraphFile<typename Exec::memory_space> read_partition(const Exec& exec, const Ranks& ranks,
                                                      const std::string& path,
                                                      const ReadOptions& options,
                                                      const Conversion& conversion) {
  if (ranks.size() == 1) return read_graph(exec, path, options);
  return ranks.together([&] {
    const bool is_first = ranks.rank() == 0;
    if (ranks.any(is_first && hdf5::can_read_in_parts(path, options))) {
      return read_own_rows(exec, ranks, path, path, options);
    }
    std::optional<OutputFile> copy;
    std::vector<std::string> notes;
    if (is_first) {
      copy.emplace(conversion.beside + ".graph", options.progress);
      if (conversion.on_start) conversion.on_start(copy->draft_path());
      ReadOptions whole = options;
      whole.parts.names = true;
      const auto file = read_graph(Host(), path, whole);
      copy->write_graph(Host(), file);
      copy->close();
      notes = file.notes;
    }
    auto file = read_own_rows(
        exec, ranks, from_first_rank(ranks, is_first ? copy->draft_path() : ""), path, options);
    file.notes = notes;
    // The copy stays until all have read it.
    ranks.any(false);
    return file;
  });
}

SharedOutput::SharedOutput(const Ranks& ranks, const std::string& path, const Progress& progress)
    : ranks_(ranks) {
  ranks_.together([&] {
    if (ranks_.rank() == 0) file_ = std::make_unique<OutputFile>(path, progress);
  });
}

template <class Exec, class T>
void SharedOutput::write_rows(const Exec& exec, const std::string& name,
                              const MatrixRef<const T>& rows, std::int64_t first_row,
                              const std::vector<std::int64_t>& shape) {
  const std::vector<Note> parts = ranks_.tell_all(Note{first_row, rows.rows, rows.columns});
  if (file_) file_->write_rows(exec, name, rows, first_row, shape);
  constexpr std::int64_t block_bytes = 4 << 20;
  const std::int64_t columns = parts[0][2];
  const std::int64_t step =
      max<std::int64_t>(block_bytes / max<std::int64_t>(columns * sizeof(T), 1), 1);
  const Host host;
  for (int r = 1; r < ranks_.size(); ++r) {
    const std::int64_t count = parts[r][1];
    require(parts[r][2] == columns, "rank ", r, " has another width of ", name, " than rank 0");
    const bool sends = ranks_.rank() == r;
    const bool in_place = is_host<Exec> && rows.row_stride == columns && rows.column_stride == 1;
    const auto staged = host_array<T>(
        "a block of rows", file_ || (sends && !in_place) ? min(step, count) * columns : 0);
    for (std::int64_t row = 0; row < count && columns > 0; row += step) {
      const MatrixRef<T> block{staged.data(), min(step, count - row), columns, columns};
      Exchange<Host> exchange(host, ranks_);
      if (sends) {
        exec.fence();
        if (!in_place) copy_rows(exec, block, rows.row_block(row, step));
        exchange.send<T>(0, in_place ? rows.row(row) : block.data, block.rows * columns);
      }
      if (file_) exchange.receive(r, block.data, block.rows * columns);
      exchange.run();
      if (file_) file_->write_rows(host, name, block.as_const(), parts[r][0] + row, shape);
    }
  }
}

void SharedOutput::commit() {
  ranks_.together([&] {
    // No rank may have failed since the last write.
    ranks_.any(false);
    if (file_) file_->commit();
  });
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, T)                                         \
  template void SharedOutput::write_rows(const Exec&, const std::string&,         \
                                         const MatrixRef<const T>&, std::int64_t, \
                                         const std::vector<std::int64_t>&);
#define HOPFUSE_INSTANTIATE(Exec)                        \
  HOPFUSE_INSTANTIATE_TYPE(Exec, float)                  \
  HOPFUSE_INSTANTIATE_TYPE(Exec, double)                 \
  HOPFUSE_INSTANTIATE_TYPE(Exec, std::int32_t)           \
  HOPFUSE_INSTANTIATE_TYPE(Exec, std::int64_t)           \
  template GraphFile<Exec::memory_space> read_partition( \
      const Exec&, const Ranks&, const std::string&, const ReadOptions&, const Conversion&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::dist
