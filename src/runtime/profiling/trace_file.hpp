#pragma once

// A timeline in the Trace Event Format, which Perfetto and Chrome open.

#include <reprise/types.hpp>

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/json_string.hpp"

namespace reprise::detail {

/// Events are written in batches, each with the document's end behind it, so the file is valid JSON however the
/// process ends. Any thread may add them.
class TraceFile {
 public:
  using Clock = std::chrono::steady_clock;

  /// A row of the timeline. The format calls a group of rows a process, and a row a thread.
  struct Track {
    u32 group = 0;
    u32 row = 0;
  };
  struct Label {
    std::string_view category;
    /// A JSON string.
    std::string name;
    /// The members of a JSON object.
    std::string arguments = {};
  };

  /// `%p` in `path` stands for the process's id. Throws `bad_file`. What is still buffered at exit is written then.
  static std::shared_ptr<TraceFile> create(std::string path);
  /// Takes over the descriptor of an empty file.
  explicit TraceFile(int descriptor);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile();

  u32 add_group(std::string_view name);
  Track add_track(u32 group, std::string_view name);
  /// The calling thread's.
  Track thread_track();

  void add(Track track, const Label& label, Clock::time_point begin, Clock::time_point end);
  /// Makes the file say that it lacks an event.
  void note_loss();
  void flush();

 private:
  static void flush_all_at_exit();

  // These are called with the mutex held.
  void append(std::string_view event);
  bool write_buffer();

  const int descriptor_;
  const Clock::time_point origin_ = Clock::now();

  std::mutex mutex_;
  std::string buffer_;
  /// Where the document's end begins.
  u64 written_bytes_ = 0;
  /// Groups and rows are numbered from one count, since viewers take a row with its group's number for a main thread.
  u32 last_number_ = 0;
  u32 host_group_ = 0;
  bool is_complete_ = true;
  bool is_full_ = false;
  bool is_exiting_ = false;
};

}  // namespace reprise::detail
