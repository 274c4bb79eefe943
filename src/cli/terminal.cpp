#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <iostream>

namespace cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::array<std::array<char, PATH_MAX>, 2> drafts{};

void remove_and_die(int signal) {
  for (const auto& draft : drafts) unlink(draft.data());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Names from files must not move the cursor or break the line.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

}  // namespace

Terminal::Terminal()
    : interactive_(isatty(STDERR_FILENO) != 0), quiet_until_(Clock::now() + 300ms) {}

void Terminal::say(const std::string& message) {
  if (!muted_) say_error(message);
}

void Terminal::say_error(const std::string& message) {
  clear();
  // In one write, so that a launcher's own lines cannot split it.
  std::cerr << "hopfuse: " + printable(message) + '\n';
}

hopfuse::Progress Terminal::progress() {
  if (!interactive_ || muted_) return nullptr;
  return [this](const std::string& task, double fraction) { show(task, fraction); };
}

void Terminal::show(const std::string& task, double fraction) {
  const Clock::time_point now = Clock::now();
  if (now < quiet_until_ || (now < next_update_ && task == task_)) return;
  next_update_ = now + 100ms;
  task_ = task;
  showing_ = true;
  std::cerr << "\r\033[K" << printable(task.substr(0, 60)) << ": "
            << static_cast<int>(100 * fraction) << '%' << std::flush;
}

void Terminal::clear() {
  if (showing_) std::cerr << "\r\033[K" << std::flush;
  showing_ = false;
}

void remove_on_signal(Draft draft, const std::string& path) {
  auto& doomed = drafts[static_cast<int>(draft)];
  if (path.size() >= doomed.size()) return;
  doomed[path.copy(doomed.data(), path.size())] = '\0';
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, remove_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // Past a file size limit, a write then fails as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace cli
