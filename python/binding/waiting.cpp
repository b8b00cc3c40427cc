#include "binding/waiting.hpp"

#include <algorithm>
#include <chrono>

#include "binding/element_types.hpp"

namespace reprise::python {
namespace {

constexpr std::chrono::milliseconds kSignalPeriod{50};

template <class T>
ReadView<T> awaited_view(const Stream& stream, const Buffer<const T>& buffer) {
  ReadView<T> view = stream.read_view(buffer);
  while (!view.wait_for(kSignalPeriod)) heed_signals();
  return view;
}

}  // namespace

void heed_signals() {
  const nanobind::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

void read_heeding_signals(const Stream& stream, const AnyBuffer& buffer, std::span<std::byte> bytes) {
  // A view of more would grow the staging ring, where `read_bytes` goes in chunks but cannot be interrupted.
  if (bytes.size() > stream.device().options().staging_slot_bytes) {
    wait_heeding_signals(stream);
    return stream.read_bytes(buffer, bytes);
  }
  with_type(buffer.type().scalar, [&]<class T>() {
    const ReadView<T> view = awaited_view(stream, Buffer<const T>(buffer));
    std::ranges::copy(std::as_bytes(view.get()), bytes.begin());
  });
}

void wait_heeding_signals(const Stream& stream) { awaited_view<u32>(stream, stream.upload({u32{0}})); }

}  // namespace reprise::python
