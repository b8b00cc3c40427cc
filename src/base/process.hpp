#pragma once

// The two times when drivers must not be called: in a forked child, and once the process has begun to exit.

#include <memory>
#include <string_view>
#include <utility>

namespace reprise::detail {

/// Call after a driver was loaded, so that exit is noticed before that driver's own handlers run.
void watch_process();

/// True in a child that was forked after `watch_process`. Locks that other threads held stay held there for ever.
bool is_forked() noexcept;
bool is_exiting() noexcept;

/// Throws `invalid_state` if `is_forked()`.
void refuse_if_forked(std::string_view call);

/// Keeps `object` reachable for ever, so that a leak checker knows that it was meant to stay.
void leave_to_the_system(const void* object) noexcept;

/// A shared object that is left to the operating system where its destructor could reach a driver that is gone.
template <class T>
std::shared_ptr<T> share_while_drivers_live(std::unique_ptr<T> object) {
  return {object.release(), [](T* unused) {
            if (is_forked() || is_exiting()) {
              leave_to_the_system(unused);
            } else {
              std::default_delete<T>()(unused);
            }
          }};
}

}  // namespace reprise::detail
