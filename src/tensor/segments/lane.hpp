#pragma once

#include <atomic>
#include <mutex>

#include "runtime/pending_work.hpp"
#include "tensor/segments/early_start.hpp"
#include "tensor/segments/segment.hpp"

namespace reprise::lazy {

/// A stream's pending tensor ops. No thread holds the locks of two lanes, so none of these is called with another's.
class Lane final : public detail::PendingWork {
 public:
  static Lane& of(const Stream& stream);

  /// `stream` is this lane's own, here and below. The op's results are arrays of this lane.
  void append(const Stream& stream, const Op& op);
  void run(const Stream& stream) noexcept override { close(stream, Reason::other); }

  /// The array's memory, with the ops that write it issued. Throws its failure. With `exposes`, the user gets it.
  AnyBuffer buffer_of(Array& array, bool exposes);
  void drop(Array& array) noexcept;
  void note_failed_read();

  void set_options(const Stream& stream, const TensorOptions& options);
  [[nodiscard]] TensorOptions options() const;
  [[nodiscard]] TensorStats stats() const;

 private:
  enum class Reason : u8 { read, early_start, other };

  void close(const Stream& stream, Reason reason) noexcept;
  Import lend(Array& array, const Stream& reader);
  void run_readers(Array& array);
  [[nodiscard]] bool may_write(const Array& array) const;

  // Recursive because running a segment calls the stream, which calls `run`. Only `close` calls the stream with it
  // held.
  mutable std::recursive_mutex mutex_;
  // Lets the stream's other commands pass without the lock.
  std::atomic<bool> has_ops_{false};
  bool is_running_ = false;
  Segment segment_;
  EarlyStart early_start_;
  // The body of a loop or a recording that the segment's ops were called in. Whichever thread runs them, they go there.
  std::shared_ptr<detail::Recorder> recorder_;
  TensorOptions options_;
  TensorStats stats_;
};

}  // namespace reprise::lazy
