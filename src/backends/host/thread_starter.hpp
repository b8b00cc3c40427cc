#pragma once

#include <sched.h>

#include <functional>
#include <optional>
#include <thread>

namespace reprise::host {

/// Starts threads that run kernels. A thread would inherit its float modes and its cores from whichever thread first
/// needs it. These have the default modes, and the cores of the thread that made the starter.
class ThreadStarter {
 public:
  ThreadStarter();

  /// Debuggers show `name`, of at most 15 characters. Throws `out_of_memory`.
  [[nodiscard]] std::thread start(const char* name, std::function<void()> body) const;

 private:
  std::optional<cpu_set_t> cores_;
};

}  // namespace reprise::host
