#include "hopfuse/io/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

#include "hopfuse/core/memory.hpp"

namespace hopfuse::detail {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(const std::string& path) {
  require(!path.empty(), "the output needs a name");
  std::error_code error;
  // Through a symbolic link, it is the target that is replaced.
  final_ = fs::weakly_canonical(fs::absolute(path), error);
  require(!error, "cannot write it: ", error.message());
  const fs::file_status older = fs::status(final_, error);
  if (fs::exists(older)) {
    require(fs::is_regular_file(older), "cannot write it: it is not a regular file");
    require(access(final_.c_str(), W_OK) == 0, "cannot write it: ", std::strerror(errno));
  }
  const std::string name = concat(final_.string(), '.', std::random_device()(), ".partial");
  const mode_t mode = fs::exists(older) ? static_cast<mode_t>(older.permissions()) & 0777 : 0666;
  const int file = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode | 0600);
  if (file < 0) fail("cannot write it: ", std::strerror(errno));
  close(file);
  draft_ = name;
  if (fs::exists(older))
    fs::permissions(draft_, older.permissions() | fs::perms::owner_read | fs::perms::owner_write,
                    error);
}

AtomicFile::~AtomicFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::require_space(double bytes) const {
  std::error_code error;
  const fs::space_info space = fs::space(draft_, error);
  // Some file systems report no capacity at all.
  const auto available = static_cast<double>(space.available);
  require(error || space.capacity == 0 || bytes <= available,
          "not enough disk space: ", format_bytes(bytes), " needed, ", format_bytes(available),
          " available");
}

void AtomicFile::commit() {
  std::error_code error;
  fs::rename(draft_, final_, error);
  require(!error, "cannot rename the finished file: ", error.message());
  draft_.clear();
}

}  // namespace hopfuse::detail
