#pragma once

#include <filesystem>

namespace hopfuse::detail {

/// A file that is written beside its final name and then renamed, so that an older one stays whole.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Removes the draft unless it was committed.
  ~AtomicFile();

  const std::string& draft() const { return draft_; }
  /// Throws Error unless the file system has room for that much more.
  void require_space(double bytes) const;
  void commit();

 private:
  std::filesystem::path final_;
  std::string draft_;
};

}  // namespace hopfuse::detail
