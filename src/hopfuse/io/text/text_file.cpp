#include "hopfuse/io/text/text_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

namespace hopfuse::detail {

TextFile::TextFile(const std::string& path, Progress progress)
    : file_(gzopen(path.c_str(), "rb"), gzclose), progress_(std::move(progress)) {
  if (!file_) fail("cannot open it: ", std::strerror(errno));
  gzbuffer(file_.get(), 128 << 10);
  std::error_code unknown;
  const auto bytes = std::filesystem::file_size(path, unknown);
  file_bytes_ = unknown ? 0 : static_cast<double>(bytes);
  start();
}

TextFile::~TextFile() {
  if (filling_.valid()) filling_.wait();
}

void TextFile::start() {
  tail_.clear();
  line_number_ = 1;
  filling_ = std::async(std::launch::deferred, [this] { fill(ahead_); });
  next_block();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (block_.substr(0, byte_order_mark.size()) == byte_order_mark)
    block_.remove_prefix(byte_order_mark.size());
}

void TextFile::rewind() {
  if (filling_.valid()) filling_.wait();
  require(
      file_bytes_ > 0 && gzrewind(file_.get()) == 0,
      "its ids are too sparse to be node numbers, and a pipe cannot be read again: pass --names");
  start();
}

void TextFile::fill(Block& block) {
  const std::size_t step = static_cast<std::size_t>(std::clamp(Host().concurrency(), 2, 128)) << 19;
  block.bytes.resize(max(block.bytes.size(), tail_.size() + step));
  block.size = tail_.copy(block.bytes.data(), tail_.size());
  tail_.clear();
  for (;;) {
    block.bytes.resize(max(block.bytes.size(), block.size + step));
    char* const fresh = block.bytes.data() + block.size;
    const int count = gzread(file_.get(), fresh, static_cast<unsigned>(step));
    int status = Z_OK;
    const std::string_view reason = gzerror(file_.get(), &status);
    if (count < 0 || status != Z_OK)
      fail("cannot read it: ", reason.substr(reason.rfind(": ") + 2));
    const std::string_view added(fresh, count);
    require(added.find('\0') == std::string_view::npos,
            "it is neither HDF5 nor UTF-8 text: it holds NUL bytes, as UTF-16 and binary files do");
    if (!ends_lines_with_cr_ && added.find_first_of("\r\n") != std::string_view::npos) {
      ends_lines_with_cr_ =
          added.find('\n') == std::string_view::npos && added.find('\r') + 1 < added.size();
    }
    if (ends_lines_with_cr_.value_or(false)) std::replace(fresh, fresh + count, '\r', '\n');
    block.size += count;
    block.fraction = 1;
    if (added.size() < step) return;
    if (file_bytes_ > 0) block.fraction = static_cast<double>(gzoffset(file_.get())) / file_bytes_;
    if (const std::size_t last = added.rfind('\n'); last != std::string_view::npos) {
      tail_ = added.substr(last + 1);
      block.size -= tail_.size();
      return;
    }
    require(block.size <= max_line_bytes, "it has a line of more than ", max_line_bytes, " bytes");
  }
}

bool TextFile::next_block() {
  block_ = {};
  if (!filling_.valid()) return false;
  filling_.get();
  std::swap(current_, ahead_);
  block_ = {current_.bytes.data(), current_.size};
  fraction_ = current_.fraction;
  report(progress_, "reading text", fraction_, 1);
  if (gzeof(file_.get()) == 0) filling_ = std::async(std::launch::async, [this] { fill(ahead_); });
  return true;
}

std::optional<std::string_view> TextFile::next_line() {
  while (block_.empty()) {
    if (!next_block()) return std::nullopt;
  }
  ++line_number_;
  return take_line(block_);
}

std::string_view TextFile::piece(std::size_t index, std::size_t count) const {
  const auto boundary = [&](std::size_t i) {
    return i == 0 ? 0
                  : min(min(block_.find('\n', block_.size() * i / count), block_.size()) + 1,
                        block_.size());
  };
  return block_.substr(boundary(index), boundary(index + 1) - boundary(index));
}

}  // namespace hopfuse::detail
