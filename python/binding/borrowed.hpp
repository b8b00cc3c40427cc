#pragma once

#include <nanobind/ndarray.h>

#include <memory>

namespace reprise::python {

/// Keeps another library's array alive. The result may be dropped on any thread and under any lock, since that does not
/// take the GIL: the array goes when Python's main thread next runs, or at the next call of this, which needs the GIL.
std::shared_ptr<const void> borrow(const nanobind::ndarray<nanobind::ro>& array);

/// Call once. Arrays that are dropped after Python has begun to exit are left to the operating system.
void stop_returning_at_exit();

}  // namespace reprise::python
