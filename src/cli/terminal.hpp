#pragma once

#include <chrono>
#include <string>

#include "hopfuse/core/progress.hpp"

namespace cli {

/// Standard error: messages, and on a terminal one line of progress once the work has taken a
/// while.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { clear(); }

  /// Prints one line.
  void say(const std::string& message);
  /// The same, even if it is muted.
  void say_error(const std::string& message);
  /// For all ranks but the first.
  void mute() { muted_ = true; }
  hopfuse::Progress progress();
  void clear();

 private:
  void show(const std::string& task, double fraction);

  bool interactive_;
  bool muted_ = false;
  bool showing_ = false;
  std::string task_;
  std::chrono::steady_clock::time_point quiet_until_;
  std::chrono::steady_clock::time_point next_update_;
};

enum class Draft { output, converted_graph };

/// Removes the file if the program is interrupted or terminated.
void remove_on_signal(Draft draft, const std::string& path);

}  // namespace cli
