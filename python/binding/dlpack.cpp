// Sharing memory with NumPy, PyTorch, CuPy and whatever else speaks DLPack.

#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <reprise/interop.hpp>
#include <reprise/tensor.hpp>
#include <reprise/tensor/strided.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "binding/borrowed.hpp"
#include "binding/devices.hpp"
#include "binding/element_types.hpp"
#include "binding/parts.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

// DLPack's numbers for kinds of memory, and for streams.
enum Space : int { kHost = 1, kCuda = 2, kPinnedHost = 3, kOther = 12, kManaged = 13 };
constexpr std::intptr_t kNoOrder = -1;
constexpr std::intptr_t kLegacyStream = 1;

using Location = std::pair<int, int>;

CudaStream cuda_stream(std::intptr_t handle) { return {reinterpret_cast<void*>(handle)}; }

Location location_of(const Device& device) {
  const std::optional<NativeDevice> native = native_device(device);
  if (!native) return {kOther, 0};
  return native->space == MemorySpace::cuda ? Location(kCuda, native->ordinal) : Location(kHost, 0);
}

// The other code may read it and, if it can, write it.
ForeignWork use_of(const AnyBuffer& buffer) {
  ForeignWork work{.name = "DLPack", .reads = {buffer}};
  if (!buffer.is_read_only()) work.writes = {buffer};
  return work;
}

// ---- Import

nb::object capsule_of(nb::handle source, nb::handle stream) {
  const nb::object give = source.attr("__dlpack__");
  try {
    return give("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return give("stream"_a = stream);
}

// Another library's array, as the elements from its lowest to its highest.
struct Foreign {
  Foreign(nb::handle source, nb::handle stream) {
    const nb::object capsule = capsule_of(source, stream);
    nb::ndarray<> writable;
    is_writable = nb::try_cast(capsule, writable, false);
    array = is_writable ? nb::ndarray<nb::ro>(writable) : nb::cast<nb::ndarray<nb::ro>>(capsule, false);
    const TypeRow* row = row_of(array.dtype());
    if (row == nullptr) {
      throw detail::bad_argument("from_dlpack", "the elements", "bool, integers or floats of 16 to 64 bits",
                                 fmt::format("DLPack's type {} of {} bits", array.dtype().code, array.dtype().bits));
    }
    type = row->element();
    view.shape = std::span(array.shape_ptr(), array.ndim());
    view.strides = std::span(array.stride_ptr(), array.ndim());
    if (array.size() == 0) return;
    count = 1;
    for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
      const i64 span = (view.shape[axis] - 1) * view.strides[axis];
      view.offset -= std::min<i64>(span, 0);
      count += static_cast<std::size_t>(std::abs(span));
    }
    lowest = static_cast<const std::byte*>(array.data()) - view.offset * type.size_bytes;
  }

  nb::ndarray<nb::ro> array;
  bool is_writable = false;
  ElementType type;
  const std::byte* lowest = nullptr;
  std::size_t count = 0;
  /// It has no buffer yet.
  StridedBuffer view;
};

Tensor share(nb::handle source, const Stream& stream) {
  std::optional<CudaStream> ours;
  if (location_of(stream.device()).first == kCuda) {
    // The legacy stream would serve too, but it waits for every blocking stream.
    without_gil([&] { run_foreign(stream, {}, [&](const ForeignCall& call) { ours = call.stream; }); });
  }
  Foreign foreign(source, ours ? nb::cast(reinterpret_cast<std::intptr_t>(ours->handle)) : nb::none());
  if (foreign.count == 0) return zeros(stream, foreign.view.shape, foreign.type.scalar);
  const std::shared_ptr<const void> keep_alive = python::borrow(foreign.array);
  return without_gil([&] {
    const auto wrapped = [&](auto* at) { return wrap(stream.device(), foreign.type, at, foreign.count, keep_alive); };
    foreign.view.buffer = foreign.is_writable ? wrapped(static_cast<void*>(const_cast<std::byte*>(foreign.lowest)))
                                              : wrapped(static_cast<const void*>(foreign.lowest));
    if (ours) order_after(stream, *ours, use_of(foreign.view.buffer));
    return tensor(stream, foreign.view);
  });
}

Tensor upload(nb::handle source, const Stream& stream) {
  Foreign foreign(source, nb::none());
  return without_gil([&] {
    foreign.view.buffer = stream.upload(foreign.type, {foreign.lowest, foreign.count * foreign.type.size_bytes});
    return copy(tensor(stream, foreign.view));
  });
}

Tensor from_dlpack(nb::handle source, const Place& place, std::optional<bool> copies) {
  if (!nb::hasattr(source, "__dlpack_device__")) {
    throw nb::type_error(fmt::format("from_dlpack: {} does not speak DLPack", nb::inst_name(source).c_str()).c_str());
  }
  const nb::object reported = source.attr("__dlpack_device__")();
  const int space = nb::cast<int>(nb::int_(reported[0]));
  const bool is_on_host = space == kHost || space == kPinnedHost;
  if (!is_on_host && space != kCuda && space != kManaged) {
    throw nb::buffer_error(fmt::format("from_dlpack: expected host or CUDA memory, received kind {}", space).c_str());
  }
  const Location from = is_on_host ? Location(kHost, 0) : Location(kCuda, nb::cast<int>(reported[1]));
  const auto home = [&] { return open_device(is_on_host ? "cpu" : fmt::format("cuda:{}", from.second)).stream(); };
  const Stream stream = place.is_none() ? home() : place.stream();
  const bool can_share = location_of(stream.device()) == from;
  if (can_share && copies != true) return share(source, stream);
  if (copies == false) {
    throw nb::buffer_error(
        fmt::format("from_dlpack: {} cannot use this memory without a copy", stream.device().info().name).c_str());
  }
  if (is_on_host) return upload(source, stream);
  const Tensor shared = share(source, can_share ? stream : home());
  return without_gil([&] {
    Tensor own = copy(shared, stream);
    // The owner may change its array as soon as this returns.
    wait_heeding_signals(stream);
    return own;
  });
}

// ---- Export

// What a capsule keeps. A consumer drops its array with kernels still queued, which the pool must not overtake.
struct Loan {
  Loan(const Stream& own, AnyBuffer lent) : stream(own), buffer(std::move(lent)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (!consumer) return;
    try {
      order_after(stream, *consumer, {.name = "DLPack", .reads = {buffer}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that is closed or lost reuses nothing.
    }
  }

  Stream stream;
  AnyBuffer buffer;
  std::optional<CudaStream> consumer;
  /// Keeps the consumer's stream from being destroyed.
  nb::object consumer_owner;
};

nb::object capsule_for(const Tensor& x, std::optional<std::intptr_t> stream, bool waits, nb::handle max_version) {
  const auto [space, ordinal] = location_of(x.stream().device());
  const std::intptr_t handle = stream.value_or(0) == 0 ? kLegacyStream : *stream;
  const bool is_ordered = space == kCuda && handle != kNoOrder;
  if (space == kHost && stream) throw nb::value_error("__dlpack__: host memory takes no stream");
  StridedBuffer elements;
  void* lowest = without_gil([&] {
    elements = strided_buffer(x);
    if (waits) wait_heeding_signals(x.stream());
    void* address = native_handle(x.stream(), elements.buffer, {.wait = waits});
    if (is_ordered) order_before(x.stream(), cuda_stream(handle), use_of(elements.buffer));
    return address;
  });

  auto loan = std::make_unique<Loan>(x.stream(), elements.buffer);
  if (is_ordered) {
    loan->consumer_owner = nb::module_::import_("reprise._cuda_streams").attr("owner_of")(handle, ordinal);
    loan->consumer = cuda_stream(loan->consumer_owner.is_none() ? kLegacyStream : handle);
  }
  const nb::capsule owner(loan.release(), [](void* ended) noexcept { delete static_cast<Loan*>(ended); });
  const TypeRow& row = row_of(x.type());
  const std::vector<std::size_t> shape(elements.shape.begin(), elements.shape.end());
  const auto described = [&, space = space, ordinal = ordinal]<class... ReadOnly>() {
    return nb::cast(nb::ndarray<nb::array_api, ReadOnly...>(
        static_cast<std::byte*>(lowest) + elements.offset * row.size_bytes, shape.size(), shape.data(), owner,
        elements.strides.begin(), row.dlpack(), space, ordinal));
  };
  const nb::object array =
      elements.buffer.is_read_only() ? described.template operator()<nb::ro>() : described.template operator()<>();
  return array.attr("__dlpack__")("max_version"_a = max_version);
}

// PyTorch aborts on a negative stride, and nothing tells us which library is asking.
bool runs_backwards(const Tensor& x) {
  const Shape strides = without_gil([&] { return strided_buffer(x).strides; });
  return std::ranges::any_of(strides, [](i64 stride) { return stride < 0; });
}

nb::object to_dlpack(const Tensor& x, bool waits, std::optional<std::intptr_t> stream, nb::handle max_version,
                     nb::handle wanted, std::optional<bool> copies) {
  const Location own = location_of(x.stream().device());
  const Location to =
      wanted.is_none() ? own : Location(nb::cast<int>(nb::int_(wanted[0])), nb::cast<int>(nb::int_(wanted[1])));
  if (to == own && own.first != kOther) {
    const bool needs_copy = copies == true || (!copies && runs_backwards(x));
    return capsule_for(needs_copy ? copy(x) : x, stream, waits || own.first == kHost, max_version);
  }
  if (to.first != kHost || copies == false) {
    throw nb::buffer_error(
        fmt::format("__dlpack__: the memory of {} can only be copied, to the host: use `numpy()`, or "
                    "ask `from_dlpack` for the device \"cpu\"",
                    x.stream().device().info().name)
            .c_str());
  }
  // It is the one device that every machine has, and it runs no kernel for this.
  const Stream host = open_device("reference").stream();
  return capsule_for(without_gil([&] { return copy(x, host); }), {}, true, max_version);
}

struct Unwaited {
  Tensor tensor;
};

template <class Exporter>
void bind_protocol(nb::class_<Exporter>& exporter, Tensor (*tensor_of)(const Exporter&), bool waits) {
  exporter
      .def(
          "__dlpack__",
          [=](const Exporter& it, std::optional<std::intptr_t> stream, nb::handle max_version, nb::handle device,
              std::optional<bool> copies) {
            return to_dlpack(tensor_of(it), waits, stream, max_version, device, copies);
          },
          nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(), "dl_device"_a = nb::none(),
          "copy"_a = nb::none(),
          nb::sig("def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None, "
                  "dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> typing.Any"))
      .def("__dlpack_device__", [=](const Exporter& it) { return location_of(tensor_of(it).stream().device()); });
}

}  // namespace

void bind_dlpack(nb::module_& module, TensorClass& tensor) {
  stop_returning_at_exit();
  module.def("from_dlpack", from_dlpack, "x"_a, nb::kw_only(), "device"_a = nb::none(), "copy"_a = nb::none(),
             "A tensor over the memory of `x`, on `cpu` or on its card. A device that cannot share it gets a copy.");
  bind_protocol<Tensor>(tensor, [](const Tensor& x) { return x; }, true);

  nb::class_<Unwaited> unwaited(module, "Unwaited", "What `Tensor.without_waiting` gives, for a `from_dlpack`.");
  bind_protocol<Unwaited>(unwaited, [](const Unwaited& it) { return it.tensor; }, false);
  tensor.def(
      "without_waiting", [](const Tensor& x) { return Unwaited{x}; },
      "Exports on CUDA in stream order alone. A failure that the card has yet to find is not raised by the export.");

  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::borrow<nb::class_<Stream>>(nb::type<Stream>())
      .def(
          "order_before", [](const Stream& ours, std::intptr_t theirs) { order_before(ours, cuda_stream(theirs)); },
          "cuda_stream"_a, Released(), "Later work on the CUDA stream with this handle follows ours so far.")
      .def(
          "order_after", [](const Stream& ours, std::intptr_t theirs) { order_after(ours, cuda_stream(theirs)); },
          "cuda_stream"_a, Released(), "Our later work follows what the CUDA stream with this handle has so far.");
}

}  // namespace reprise::python
