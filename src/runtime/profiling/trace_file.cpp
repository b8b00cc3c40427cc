#include "runtime/profiling/trace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "base/errors.hpp"
#include "base/process.hpp"

namespace reprise::detail {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{64} << 10U;

// Of one length, so that one fits wherever the other did, on a full disk too.
constexpr std::string_view kCompleteEnd = "\n],\"otherData\":{\"lacks_events\":false}}\n";
constexpr std::string_view kIncompleteEnd = "\n],\"otherData\":{\"lacks_events\": true}}\n";
static_assert(kCompleteEnd.size() == kIncompleteEnd.size());

struct OpenFiles {
  std::mutex mutex;
  std::vector<std::weak_ptr<TraceFile>> files;
};

/// Never destroyed, since it is needed while the process exits.
OpenFiles& open_files() {
  static auto* const list = std::make_unique<OpenFiles>().release();
  return *list;
}

bool write_all(int descriptor, std::string_view text, u64 offset_bytes) {
  while (!text.empty()) {
    const ssize_t count = ::pwrite(descriptor, text.data(), text.size(), static_cast<off_t>(offset_bytes));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    text.remove_prefix(static_cast<std::size_t>(count));
    offset_bytes += static_cast<u64>(count);
  }
  return true;
}

/// Exact, where a float would round.
std::string microseconds(std::chrono::nanoseconds time) {
  const i64 count = std::max<i64>(time.count(), 0);
  return fmt::format("{}.{:03}", count / 1000, count % 1000);
}

std::string naming_event(std::string_view what, TraceFile::Track track, std::string_view name) {
  return fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", what, track.group,
                     track.row, json_string(name));
}

}  // namespace

std::shared_ptr<TraceFile> TraceFile::create(std::string path) {
  for (std::size_t at = path.find("%p"); at != std::string::npos; at = path.find("%p", at)) {
    path.replace(at, 2, std::to_string(::getpid()));
  }
  const auto refuse = [&](const std::string& reason) {
    return bad_argument("open", "REPRISE_TRACE", "a regular file that can be written",
                        fmt::format("\"{}\" ({})", path, reason), ErrorCode::bad_file);
  };
  // Without O_NONBLOCK a pipe that nobody reads would hang the call.
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) throw refuse(std::generic_category().message(errno));
  auto file = std::make_shared<TraceFile>(descriptor);
  if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw refuse("another process is writing its trace there; put %p in the name to give each its own");
  }
  if (::ftruncate(descriptor, 0) != 0 || !file->write_buffer()) throw refuse(std::generic_category().message(errno));

  const std::lock_guard lock(open_files().mutex);
  if (open_files().files.empty()) std::atexit(flush_all_at_exit);
  open_files().files.push_back(file);
  return file;
}

TraceFile::TraceFile(int descriptor) : descriptor_(descriptor), host_group_(++last_number_) {
  buffer_ = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n" + naming_event("process", {host_group_}, "host");
}

TraceFile::~TraceFile() {
  if (written_bytes_ > 0) flush();
  ::close(descriptor_);
}

void TraceFile::flush_all_at_exit() {
  if (is_forked()) return;
  const std::lock_guard list_lock(open_files().mutex);
  for (const std::weak_ptr<TraceFile>& weak : open_files().files) {
    const std::shared_ptr<TraceFile> file = weak.lock();
    if (!file) continue;
    const std::lock_guard lock(file->mutex_);
    file->is_exiting_ = true;
    file->write_buffer();
  }
}

u32 TraceFile::add_group(std::string_view name) {
  const std::lock_guard lock(mutex_);
  append(naming_event("process", {++last_number_}, name));
  return last_number_;
}

TraceFile::Track TraceFile::add_track(u32 group, std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Track track{group, ++last_number_};
  append(naming_event("thread", track, name));
  return track;
}

TraceFile::Track TraceFile::thread_track() {
  // Trivial, so it still works in a global's destructor. The origin tells a file from a later one at its address.
  thread_local struct {
    const TraceFile* file = nullptr;
    Clock::time_point origin;
    Track track;
  } own;
  if (own.file != this || own.origin != origin_) {
    own = {this, origin_, add_track(host_group_, fmt::format("thread {}", ::gettid()))};
  }
  return own.track;
}

void TraceFile::add(Track track, const Label& label, Clock::time_point begin, Clock::time_point end) {
  const std::string event = fmt::format(
      R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})", label.category,
      label.name, track.group, track.row, microseconds(begin - origin_), microseconds(end - begin), label.arguments);
  const std::lock_guard lock(mutex_);
  append(event);
}

void TraceFile::note_loss() {
  const std::lock_guard lock(mutex_);
  is_complete_ = false;
}

void TraceFile::flush() {
  if (is_forked()) return;
  const std::lock_guard lock(mutex_);
  write_buffer();
}

void TraceFile::append(std::string_view event) {
  if (is_full_) return;
  buffer_.append(",\n").append(event);
  if (buffer_.size() >= kBatchBytes || is_exiting_) write_buffer();
}

bool TraceFile::write_buffer() {
  if (is_full_) return false;
  const std::size_t event_bytes = buffer_.size();
  buffer_ += is_complete_ ? kCompleteEnd : kIncompleteEnd;
  is_full_ = !write_all(descriptor_, buffer_, written_bytes_);
  buffer_.clear();
  if (!is_full_) {
    written_bytes_ += event_bytes;
  } else if (written_bytes_ > 0 &&
             ::ftruncate(descriptor_, static_cast<off_t>(written_bytes_ + kIncompleteEnd.size())) == 0) {
    // The program's own work must not fail for this, so the file ends at its last whole batch, and says so.
    write_all(descriptor_, kIncompleteEnd, written_bytes_);
  }
  return !is_full_;
}

}  // namespace reprise::detail
