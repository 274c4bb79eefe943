#pragma once

#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "hopfuse/core/progress.hpp"
#include "hopfuse/io/host.hpp"

struct gzFile_s;

namespace hopfuse::detail {

/// Removes the first line from `text` and returns it, without its line end.
inline std::string_view take_line(std::string_view& text) {
  const std::size_t end = min(text.find('\n'), text.size());
  std::string_view line = text.substr(0, end);
  text.remove_prefix(min(end + 1, text.size()));
  if (!line.empty() && line.back() == '\r') line.remove_suffix(1);
  return line;
}

/// A plain or gzip file in blocks of whole lines. The next block is read while this one is parsed.
class TextFile {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

  explicit TextFile(const std::string& path, Progress progress = nullptr);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;
  ~TextFile();

  /// What is left of the current block, and the number of its first line.
  std::string_view block() const { return block_; }
  std::int64_t line_number() const { return line_number_; }
  /// The share of the file up to the current block's end, or 1 if its size is unknown.
  double fraction_read() const { return fraction_; }

  bool next_block();
  /// Returns the next line and moves past it. Empty at the end of the file.
  std::optional<std::string_view> next_line();
  void rewind();

  /// Calls parse(chunk, line) for each line that is left, in parallel over `chunks`, and merge()
  /// after each block. An Error from `parse` gets its line number.
  template <class Chunk, class Parse, class Merge>
  void parse_lines(std::vector<Chunk>& chunks, const Parse& parse, const Merge& merge) {
    chunks.resize(Host().concurrency());
    std::vector<std::int64_t> lines(chunks.size());
    std::vector<std::exception_ptr> errors(chunks.size());
    do {
      host_for("hopfuse::parse_text", static_cast<std::int64_t>(chunks.size()), [&](std::size_t c) {
        std::int64_t line = 0;
        try {
          for (std::string_view rest = piece(c, chunks.size()); !rest.empty(); ++line)
            parse(chunks[c], take_line(rest));
        } catch (...) {
          errors[c] = std::current_exception();
        }
        lines[c] = line;
      });
      for (std::size_t c = 0; c < chunks.size(); ++c) {
        line_number_ += lines[c];
        if (errors[c])
          at_place(concat("line ", line_number_), [&] { std::rethrow_exception(errors[c]); });
      }
      merge();
    } while (next_block());
  }

 private:
  struct Block {
    std::vector<char> bytes;
    std::size_t size = 0;
    double fraction = 1;
  };

  void start();
  void fill(Block& block);
  std::string_view piece(std::size_t index, std::size_t count) const;

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  Progress progress_;
  double file_bytes_ = 0;
  Block current_;
  Block ahead_;
  /// The unfinished line at the end of the block last filled.
  std::string tail_;
  std::optional<bool> ends_lines_with_cr_;
  std::future<void> filling_;
  std::string_view block_;
  std::int64_t line_number_ = 1;
  double fraction_ = 0;
};

}  // namespace hopfuse::detail
