#pragma once

#include <sys/wait.h>

#include <cstdlib>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace support {

struct Run {
  int status;
  std::string out;
  std::string errors;
};

/// Runs the program, which lies beside the tests, in the scratch folder.
inline Run run(const Scratch& scratch, const std::string& arguments,
               const std::string& prelude = "true", const std::string& launcher = "") {
  const Scratch logs;
  const auto program = std::filesystem::canonical("/proc/self/exe").replace_filename("hopfuse");
  const int status =
      std::system(hopfuse::detail::concat("cd '", scratch.path(""), "' && ", prelude, " && ",
                                          launcher, ' ', program, ' ', arguments, " >'",
                                          logs.path("out"), "' 2>'", logs.path("errors"), "'")
                      .c_str());
  return {WEXITSTATUS(status), bytes_of(logs.path("out")), bytes_of(logs.path("errors"))};
}

inline void check_refused(const Run& refused, const std::string& cause) {
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.errors, cause);
  CHECK(std::count(refused.errors.begin(), refused.errors.end(), '\n') == 1);
}

}  // namespace support
