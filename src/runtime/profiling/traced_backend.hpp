#pragma once

#include "runtime/backend.hpp"
#include "runtime/profiling/trace_file.hpp"

namespace reprise::detail {

/// A back end that does what `backend`, which is newly opened, does, and adds it to `file`: each call on its thread's
/// track, and each command on its queue's, once a call has seen it finish. A device with no trace has no such wrapper,
/// and so pays nothing.
std::unique_ptr<Backend> traced(std::unique_ptr<Backend> backend, std::shared_ptr<TraceFile> file);

}  // namespace reprise::detail
