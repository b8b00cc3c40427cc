#pragma once

// Waiting while Python's other threads run, in such a way that Ctrl-C is heard.

#include <nanobind/nanobind.h>
#include <reprise/stream.hpp>

#include <span>

namespace reprise::python {

/// `work` may touch no object of Python's.
template <class Work>
auto without_gil(Work&& work) {
  const nanobind::gil_scoped_release released;
  return work();
}

// The rest are called without the GIL. Each throws what a signal's handler raises; the device's work goes on.

void heed_signals();
/// `Stream::read_bytes`, for a buffer of numbers or bool.
void read_heeding_signals(const Stream& stream, const AnyBuffer& buffer, std::span<std::byte> bytes);
/// Waits for what has been issued on the stream, and leaves its failures for a read or a `sync` to throw.
void wait_heeding_signals(const Stream& stream);

}  // namespace reprise::python
