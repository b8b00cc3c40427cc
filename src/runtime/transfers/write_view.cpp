#include <fmt/core.h>
#include <reprise/stream.hpp>

#include <cstring>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/process.hpp"
#include "base/store_fence.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/transfers/upload.hpp"
#include "runtime/transfers/written_elements.hpp"

namespace reprise {
namespace detail {
namespace {

constexpr u64 kFillPatternBytes = kibibytes(16);
// A view counts as at most this against its stream's writes in flight, so a commit never waits for its own copy.
constexpr u64 kMostPacedBytes = mebibytes(8);

/// What the parts of one view share.
class Upload {
 public:
  Upload(std::shared_ptr<StreamState> stream, const AnyBuffer& buffer)
      : stream_(std::move(stream)),
        buffer_(buffer),
        is_write_combined_(stream_->device->options.upload_memory == UploadMemory::write_combined) {
    DeviceState& device = *stream_->device;
    const u64 size_bytes = range_of(buffer).size();
    MemoryPool& pool = is_write_combined_ ? device.write_combined_pool : device.host_pool;
    memory_ = std::make_shared<const MemoryPool::Lease>(pool.allocate("write_view", size_bytes, 0));
  }

  [[nodiscard]] u64 element_bytes() const { return buffer_.type().size_bytes; }

  void store(u64 first, const void* elements, u64 count) {
    std::byte* to = memory_->host() + first * element_bytes();
    if (count > 1) {
      stream_->device->host_copier.copy(to, static_cast<const std::byte*>(elements), count * element_bytes());
    } else if (count == 1) {
      std::memcpy(to, elements, element_bytes());
      // Only the writing thread's fence helps, and the view may change threads as soon as this returns.
      if (is_write_combined_) fence_stores();
    }
  }

  void add_part() {
    const std::lock_guard lock(mutex_);
    ++open_parts_;
  }

  /// Marks the part at once if it has a `problem`. The last part to end queues those that were whole.
  void end_part(u64 first, u64 count, const std::string& problem) {
    const u64 begin = range_of(buffer_).begin + first * element_bytes();
    const ByteRange range{begin, begin + count * element_bytes()};
    std::unique_lock lock(mutex_);
    if (problem.empty() && !range.empty()) committed_.push_back(range);
    const bool is_last = --open_parts_ == 0;
    lock.unlock();
    if (!problem.empty() && !range.empty()) {
      stream_->run_pending();
      stream_->fail("write_view", {whole_write(storage_of(buffer_), range)},
                    {ErrorCode::not_computed, "write_view: " + problem}, false);
    }
    if (is_last && !committed_.empty()) queue_committed();
  }

 private:
  void queue_committed() {
    std::ranges::sort(committed_);
    std::vector<Access> runs;
    for (const ByteRange range : committed_) {
      if (!runs.empty() && runs.back().range.end == range.begin) {
        runs.back().range.end = range.end;
      } else {
        runs.push_back(whole_write(storage_of(buffer_), range));
      }
    }
    stream_->command(
        "commit",
        [&](const CallSite& site, Recorder* recorder) {
          if (recorder != nullptr) {
            refuse_host_write(*stream_, *recorder, site.call, runs);
            return;
          }
          Moment last;
          for (const Access& run : runs) {
            last = issue_upload(*stream_, storage_of(buffer_), run.range, memory_,
                                run.range.begin - range_of(buffer_).begin);
          }
          stream_->device->scheduler.flush(stream_->queue);
          stream_->pace_upload(site.call, last, std::min(memory_->size_bytes(), kMostPacedBytes));
        },
        [&] { return runs; });
  }

  std::shared_ptr<StreamState> stream_;
  AnyBuffer buffer_;
  bool is_write_combined_;
  std::shared_ptr<const MemoryPool::Lease> memory_;

  std::mutex mutex_;
  u64 open_parts_ = 1;
  std::vector<ByteRange> committed_;
};

}  // namespace

struct UploadPart::State {
  State(std::shared_ptr<Upload> whole, u64 first_element, WrittenElements elements)
      : upload(std::move(whole)), first(first_element), written(std::move(elements)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (!upload || is_forked() || is_exiting()) return;
    try {
      upload->end_part(first, written.size(), "a view was dropped without a commit");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the bytes are marked, or the device can no longer be read
    }
  }

  std::shared_ptr<Upload> upload;
  u64 first;
  WrittenElements written;
};

namespace {

UploadPart::State& live(const std::unique_ptr<UploadPart::State>& state, const char* call) {
  refuse_if_forked(call);
  if (!state) throw Error(ErrorCode::invalid_state, std::string(call) + ": this view was committed, split or moved");
  return *state;
}

}  // namespace

UploadPart::UploadPart(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
UploadPart::UploadPart(UploadPart&&) noexcept = default;
UploadPart& UploadPart::operator=(UploadPart&&) noexcept = default;
UploadPart::~UploadPart() = default;

std::size_t UploadPart::size() const noexcept { return state_ ? state_->written.size() : 0; }

void UploadPart::copy(std::size_t first, const void* elements, std::size_t count) {
  State& part = live(state_, "WriteView");
  if (first > size() || count > size() - first) {
    throw bad_argument("WriteView", count == 1 ? "index" : "values", fmt::format("within {} elements", size()),
                       count == 1 ? std::to_string(first) : fmt::format("{} elements from {} on", count, first));
  }
  part.upload->store(part.first + first, elements, count);
  part.written.add(first, count);
}

void UploadPart::fill(const void* element) {
  const u64 element_bytes = live(state_, "fill").upload->element_bytes();
  // The pattern is built in ordinary memory, since upload memory must never be read.
  const u64 per_pattern = std::min<u64>(size(), std::max<u64>(kFillPatternBytes / element_bytes, 1));
  std::vector<std::byte> pattern(per_pattern * element_bytes);
  for (u64 index = 0; index < per_pattern; ++index)
    std::memcpy(&pattern[index * element_bytes], element, element_bytes);
  for (u64 first = 0; first < size(); first += per_pattern) {
    copy(first, pattern.data(), std::min<u64>(per_pattern, size() - first));
  }
}

std::pair<UploadPart, UploadPart> UploadPart::split_at(std::size_t index) {
  State& part = live(state_, "split_at");
  if (index > size()) throw bad_argument("split_at", "index", fmt::format("at most {}", size()), std::to_string(index));
  auto back = std::make_unique<State>(part.upload, part.first + index, part.written.part(index, size() - index));
  part.upload->add_part();
  part.written = part.written.part(0, index);
  return {UploadPart(std::move(state_)), UploadPart(std::move(back))};
}

void UploadPart::commit() {
  const std::shared_ptr<Upload> upload = std::move(live(state_, "commit").upload);
  const std::unique_ptr<State> part = std::move(state_);
  const u64 gap = part->written.first_gap();
  const u64 count = part->written.size();
  upload->end_part(part->first, count,
                   gap == count ? "" : fmt::format("a view was committed with element {} of {} unwritten", gap, count));
}

}  // namespace detail

detail::UploadPart Stream::begin_upload(const AnyBuffer& buffer) const {
  std::shared_ptr<detail::Upload> upload;
  const auto outputs = [&] { return detail::whole_output(*state_->device, buffer); };
  state_->command(
      "write_view",
      [&](const detail::CallSite& site, detail::Recorder* recorder) {
        detail::check_buffer(site, "buffer", buffer, true);
        if (recorder != nullptr && recorder->plans_allocations()) {
          throw Error(ErrorCode::invalid_state, "write_view: a host write cannot be recorded");
        }
        upload = std::make_shared<detail::Upload>(state_, buffer);
      },
      outputs);
  return detail::UploadPart(
      std::make_unique<detail::UploadPart::State>(std::move(upload), 0, detail::WrittenElements(buffer.size())));
}

}  // namespace reprise
