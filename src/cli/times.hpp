#pragma once
// The time flags, which need the graph to become ticks.

#include "cli/commands.hpp"
#include "hopfuse/sample/time_rule.hpp"

namespace cli {

/// Refuses flags that cannot go together, and a window that cannot be read, before any file is.
void check_rule(const SelectionFlags& flags);

/// The first flag that needs the graph to have times, or null.
const char* time_flag(const SelectionFlags& flags);

/// Refuses time flags, and times of roots, that cannot apply to the file.
template <class Exec>
hopfuse::TimeScale time_scale_for(const Exec& exec, const Context& context, const Input& input,
                                  const SelectionFlags& flags,
                                  const hopfuse::GraphFile<typename Exec::memory_space>& file,
                                  const std::vector<hopfuse::WrittenTime>& root_times);

std::optional<hopfuse::Window> window_of(const SelectionFlags& flags,
                                         const hopfuse::TimeScale& scale);

/// Times in another unit would otherwise pass in silence, and admit every edge or none.
template <class Exec>
void note_if_far(const Exec& exec, const Context& context,
                 const hopfuse::GraphFile<typename Exec::memory_space>& file,
                 const std::optional<hopfuse::Window>& window,
                 const std::vector<hopfuse::Time>& root_times);

}  // namespace cli
