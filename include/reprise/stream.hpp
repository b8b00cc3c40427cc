#pragma once

#include <reprise/any_kernel.hpp>
#include <reprise/detail/durations.hpp>
#include <reprise/detail/function_ref.hpp>
#include <reprise/device.hpp>
#include <reprise/error.hpp>
#include <reprise/grid.hpp>
#include <reprise/message.hpp>
#include <reprise/readback.hpp>
#include <reprise/recording.hpp>
#include <reprise/write_view.hpp>

#include <concepts>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#pragma GCC visibility push(default)

namespace reprise {

class Stream;

/// `prepared` lasts from `prepare_capture` to `begin_capture`, and `recording` from there to `end_capture`.
enum class CaptureStatus : u8 { idle, prepared, recording };

/// What `repeat_while` does when it has taken `max_turns` and the flag is still set.
enum class AtCap : u8 { fail, stop };

/// Pairs of buffers that change places after each turn of a loop. Made by `swapping`.
class Swapping {
 public:
  /// No pairs.
  Swapping() = default;
  /// `swapping`, with the types checked at run time.
  explicit Swapping(std::initializer_list<AnyBuffer> pairs) : buffers_(pairs) {}

 private:
  friend struct detail::Handles;
  std::vector<AnyBuffer> buffers_;
};

/// Double buffering for a loop whose body reads `a` and writes `b`: the last result ends in `a`, and `b` is scratch.
/// More pairs may follow. The two of a pair have one size and do not overlap.
template <class T, class... More>
  requires(!std::is_const_v<T> && sizeof...(More) % 2 == 0)
Swapping swapping(const Buffer<T>& a, const Buffer<T>& b, const Buffer<More>&... more) {
  return Swapping({a, b, more...});
}

namespace detail {

template <class Range>
using ElementOf = std::remove_const_t<typename decltype(std::span(std::declval<const Range&>()))::element_type>;

template <class Body>
concept LoopBody = std::is_invocable_v<Body&> || std::is_invocable_v<Body&, Stream&>;

}  // namespace detail

/// A handle to a queue of commands that behave as if run in the order of their calls. Across streams, a command
/// follows those whose calls returned before it, where their bytes overlap and one of them writes.
///
/// A command that fails marks what it would have written, and reading that throws the cause. A call that is wrong on
/// its face also throws at once.
class Stream {
 public:
  // A move copies, so no handle is ever empty.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;

  /// The one that its commands run on.
  [[nodiscard]] Device device() const;

  /// Unwritten memory. Throws `too_large` past the device's largest buffer, and `out_of_memory`.
  template <class T>
  [[nodiscard]] Buffer<T> alloc(const Count& count) const {
    return Buffer<T>(alloc(element_type_of<T>(), count));
  }
  [[nodiscard]] AnyBuffer alloc(ElementType type, const Count& count) const;

  /// A new buffer with the elements of a contiguous range, which may change once this returns.
  template <class Range, class T = detail::ElementOf<Range>>
  [[nodiscard]] Buffer<T> upload(const Range& values) const {
    return Buffer<T>(upload(element_type_of<T>(), std::as_bytes(std::span(values))));
  }
  template <class T>
  [[nodiscard]] Buffer<T> upload(std::initializer_list<T> values) const {
    return upload(std::span(values));
  }
  [[nodiscard]] AnyBuffer upload(ElementType type, std::span<const std::byte> bytes) const;

  /// Replaces the buffer's elements with as many `values`, which may change once this returns.
  template <class T>
    requires(!std::is_const_v<T>)
  void write(const Buffer<T>& buffer, std::type_identity_t<std::span<const T>> values) const {
    write_bytes(buffer, std::as_bytes(values));
  }
  template <class T>
    requires(!std::is_const_v<T>)
  void write(const Buffer<T>& buffer, std::initializer_list<std::type_identity_t<T>> values) const {
    write_bytes(buffer, std::as_bytes(std::span(values)));
  }
  /// `write`, for any type: as many bytes as the buffer has.
  void write_bytes(const AnyBuffer& buffer, std::span<const std::byte> bytes) const;

  /// Upload memory for all of `buffer`, to fill in place and commit.
  template <class T>
    requires(!std::is_const_v<T>)
  [[nodiscard]] WriteView<T> write_view(const Buffer<T>& buffer) const {
    return WriteView<T>(begin_upload(buffer));
  }

  /// Sets every element to `value`, converted as a kernel's argument would be.
  template <class T, detail::ArgumentFor<Scalar<T>> Value = T>
  void fill(const Buffer<T>& buffer, const Value& value) const {
    fill(static_cast<const AnyBuffer&>(buffer), AnyScalar(value));
  }
  template <std::same_as<AnyBuffer> Untyped>
  void fill(const Untyped& buffer, const AnyScalar& value) const {
    fill_any(buffer, value);
  }

  /// The two have one type and one size, and either are the same bytes or do not overlap.
  template <class From, class To>
    requires std::is_same_v<std::remove_const_t<From>, To>
  void copy(const Buffer<From>& from, const Buffer<To>& to) const {
    copy_any(from, to);
  }
  template <std::same_as<AnyBuffer> Untyped>
  void copy(const Untyped& from, const Untyped& to) const {
    copy_any(from, to);
  }

  /// Throws the kernel's tracing error, `invalid_argument`, or `too_large` for a kernel past the device's limits.
  template <class... Params, class... Args>
    requires(sizeof...(Params) == sizeof...(Args)) && (detail::ArgumentFor<Args, Params> && ...)
  void launch(const Kernel<Params...>& kernel, const Grid& grid, const Args&... arguments) const {
    const std::initializer_list<Argument> list{Argument(arguments)...};
    launch(static_cast<const AnyKernel&>(kernel), grid, std::span(list));
  }
  void launch(const AnyKernel& kernel, const Grid& grid, std::span<const Argument> arguments) const;

  /// Runs a recording as one command, without waiting for the device. Inside `record` it is inlined; inside a capture
  /// window it is `invalid_state`. An overflow or a bad slice is `invalid_argument`, before anything runs.
  template <class... Params, class... Args>
    requires(sizeof...(Params) == sizeof...(Args)) && (detail::ArgumentFor<Args, Params> && ...)
  void replay(const Recording<Params...>& recording, const Args&... arguments) const {
    const std::initializer_list<Argument> list{Argument(arguments)...};
    replay(static_cast<const AnyRecording&>(recording), std::span(list));
  }
  void replay(const AnyRecording& recording, std::span<const Argument> arguments) const;

  /// Runs the commands of `body` `count` times on the device. `body` is called once, and may take the stream.
  template <detail::LoopBody Body>
  void repeat(const Count& count, const Swapping& swaps, Body&& body) const {
    repeat_any(count, swaps, [&](Stream& stream) { call(body, stream); });
  }
  template <detail::LoopBody Body>
  void repeat(const Count& count, Body&& body) const {
    repeat(count, Swapping(), body);
  }

  /// Runs the commands of `body` while `flag[0]`, tested before each turn, is not zero, and returns a buffer with the
  /// turns taken. A fault ends the loop. Reaching `max_turns` with the flag set is `not_converged`, unless `stop`.
  template <detail::LoopBody Body>
  Buffer<u32> repeat_while(const Buffer<const u32>& flag, const Count& max_turns, const Swapping& swaps, Body&& body,
                           AtCap at_cap = AtCap::fail) const {
    return repeat_while_any(flag, max_turns, swaps, at_cap, [&](Stream& stream) { call(body, stream); });
  }
  template <detail::LoopBody Body>
  Buffer<u32> repeat_while(const Buffer<const u32>& flag, const Count& max_turns, Body&& body,
                           AtCap at_cap = AtCap::fail) const {
    return repeat_while(flag, max_turns, Swapping(), body, at_cap);
  }

  /// Waits for the commands that the elements depend on. Throws the first cause if any of them was never computed.
  template <class T>
  [[nodiscard]] std::vector<std::remove_const_t<T>> read(const Buffer<T>& buffer) const {
    return detail::read_vector<std::remove_const_t<T>>(readable_size(buffer),
                                                       [&](std::span<std::byte> to) { read_bytes(buffer, to); });
  }
  /// `read` into as many `values`, which stay as they were if the elements were never computed.
  template <class T>
  void read_into(const Buffer<T>& buffer, std::span<std::remove_const_t<T>> values) const {
    read_bytes(buffer, std::as_writable_bytes(values));
  }
  /// `read_into`, for any type: as many bytes as the buffer has.
  void read_bytes(const AnyBuffer& buffer, std::span<std::byte> bytes) const;
  /// `read` of one element. Throws `invalid_argument` for an index past the end.
  template <class T>
  [[nodiscard]] std::remove_const_t<T> read_value(const Buffer<T>& buffer, std::size_t index = 0) const {
    std::remove_const_t<T> value;
    read_element(buffer, index, &value);
    return value;
  }
  /// Starts a `read` of the elements as they are at this call, and does not wait.
  template <class T>
  [[nodiscard]] Future<std::remove_const_t<T>> read_async(const Buffer<T>& buffer) const {
    return Future<std::remove_const_t<T>>(begin_read(buffer, "read_async"));
  }
  /// `read_async`, for looking at the elements where they arrive, with no further copy.
  template <class T>
  [[nodiscard]] ReadView<std::remove_const_t<T>> read_view(const Buffer<T>& buffer) const {
    return ReadView<std::remove_const_t<T>>(begin_read(buffer, "read_view"));
  }

  /// Hands what is queued to the device, without waiting.
  void flush() const;
  /// Waits, and throws this stream's first failure since the last `sync`, unless a call has already thrown it.
  void sync() const;

  /// Calls `body`, which may take the stream, waits for the commands that it issued here, and gives the time by the
  /// device's clock from before the first to after the last. Throws the first of their failures, and `invalid_state`
  /// inside a recording.
  template <detail::LoopBody Body>
  std::chrono::nanoseconds time(Body&& body) const {
    return time_any([&](Stream& stream) { call(body, stream); });
  }

  /// Sends the prints and warnings of this stream's later launches and replays to `sink`; if it is empty, to stdout
  /// and stderr again. They arrive in order, before any `sync`, read or future that covers their launch returns. A
  /// device calls one sink at a time, on a thread that is using it. What a sink throws, the stream's `sync` throws.
  void on_message(std::function<void(const Message&)> sink) const;

  /// Starts a warm-up, whose peak of allocated memory is reserved for the window. Out of order, these three calls are
  /// `invalid_state`.
  void prepare_capture() const;
  /// From here to `end_capture`, commands are recorded and not run, and reads and `sync` are `invalid_state`.
  void begin_capture() const;
  /// Throws `incomplete_recording`, and marks what the window would have written, if it lacks a command.
  Recording<> end_capture() const;
  /// Where this stream stands in the three calls above.
  [[nodiscard]] CaptureStatus capture_status() const;

  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  friend struct detail::Handles;
  explicit Stream(std::shared_ptr<detail::StreamState> state) noexcept : state_(std::move(state)) {}

  template <class Body>
  static void call(Body& body, Stream& stream) {
    if constexpr (std::is_invocable_v<Body&>) {
      body();
    } else {
      body(stream);
    }
  }

  void fill_any(const AnyBuffer& buffer, const AnyScalar& value) const;
  void copy_any(const AnyBuffer& from, const AnyBuffer& to) const;
  void repeat_any(const Count& count, const Swapping& swaps, detail::FunctionRef<void(Stream&)> body) const;
  Buffer<u32> repeat_while_any(const AnyBuffer& flag, const Count& max_turns, const Swapping& swaps, AtCap at_cap,
                               detail::FunctionRef<void(Stream&)> body) const;
  [[nodiscard]] std::chrono::nanoseconds time_any(detail::FunctionRef<void(Stream&)> body) const;
  [[nodiscard]] detail::UploadPart begin_upload(const AnyBuffer& buffer) const;
  [[nodiscard]] std::size_t readable_size(const AnyBuffer& buffer) const;
  void read_element(const AnyBuffer& buffer, std::size_t index, void* value) const;
  [[nodiscard]] detail::Readback begin_read(const AnyBuffer& buffer, const char* call) const;

  std::shared_ptr<detail::StreamState> state_;
};

}  // namespace reprise

#pragma GCC visibility pop
