#include "backends/host/thread_starter.hpp"

#include <pthread.h>
#include <reprise/error.hpp>

#include <cfenv>
#include <system_error>

namespace reprise::host {

ThreadStarter::ThreadStarter() {
  if (cpu_set_t cores; sched_getaffinity(0, sizeof(cores), &cores) == 0) cores_ = cores;
}

std::thread ThreadStarter::start(const char* name, std::function<void()> body) const {
  try {
    std::thread thread([body = std::move(body)] {
      std::fesetenv(FE_DFL_ENV);
      body();
    });
    // A refusal of either leaves a thread that works.
    pthread_setname_np(thread.native_handle(), name);
    if (cores_) pthread_setaffinity_np(thread.native_handle(), sizeof(*cores_), &*cores_);
    return thread;
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::out_of_memory, std::string("could not start a thread: ") + error.what());
  }
}

}  // namespace reprise::host
