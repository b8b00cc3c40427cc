#pragma once

#include <reprise/graph/run.hpp>

#include <chrono>

namespace reprise::cli {

/// One line on standard error, if that is a terminal, that says how far a command is. Quick commands never show it.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void show(const graph::Progress& progress);
  void clear();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace reprise::cli
