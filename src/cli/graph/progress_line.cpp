#include "cli/graph/progress_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace reprise::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kInterval{200};
constexpr const char* kEraseLine = "\r\x1B[K";

}  // namespace

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0), next_(Clock::now() + kInterval) {}

void ProgressLine::show(const graph::Progress& progress) {
  if (!is_terminal_ || Clock::now() < next_) return;
  next_ = Clock::now() + kInterval;
  const auto done = static_cast<f64>(progress.done);
  const std::string amount = progress.total > 0 ? fmt::format("{:.0f}%", 100 * done / static_cast<f64>(progress.total))
                             : progress.stage == "read" ? fmt::format("{:.0f} MB", done / 1e6)
                                                        : fmt::format("step {}", progress.done);
  std::fputs(fmt::format("{}{}: {}", kEraseLine, progress.stage, amount).c_str(), stderr);
  is_shown_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(is_shown_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace reprise::cli
