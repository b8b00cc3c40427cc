// A stream's writes from ordinary host memory.

#include "runtime/transfers/upload.hpp"

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "runtime/recording/recorder.hpp"

namespace reprise {
namespace detail {
namespace {

constexpr u64 kChunkBytes = mebibytes(4);

}  // namespace

// The host fills the next chunk while the device copies the last.
void write_chunks(StreamState& stream, std::string_view call, const Storage& target, ByteRange range,
                  const std::byte* from) {
  DeviceState& device = *stream.device;
  for (u64 begin = range.begin; begin < range.end; begin += kChunkBytes) {
    const ByteRange chunk{begin, std::min(begin + kChunkBytes, range.end)};
    const auto staged = std::make_shared<const MemoryPool::Lease>(device.host_pool.allocate(call, chunk.size(), 0));
    device.host_copier.copy(staged->host(), from + (begin - range.begin), chunk.size());
    const Moment moment = issue_upload(stream, target, chunk, staged, 0);
    if (range.size() > kChunkBytes) device.scheduler.flush(stream.queue);
    stream.pace_upload(call, moment, chunk.size());
  }
}

Moment issue_upload(StreamState& stream, const Storage& target, ByteRange range,
                    const std::shared_ptr<const MemoryPool::Lease>& source, u64 source_offset_bytes) {
  return stream.issue(
      {.work = std::make_shared<Work>("write"), .accesses = {whole_write(target, range)}, .held = source},
      [&](Backend& backend, const FaultSlot&) {
        backend.copy(stream.queue, source->place(source_offset_bytes), target.lease.place(range.begin), range.size());
      });
}

void refuse_host_write(StreamState& stream, Recorder& recorder, std::string_view call, std::vector<Access> outputs) {
  if (recorder.form() != Recorder::Form::window) {
    throw Error(ErrorCode::invalid_state, std::string(call) + ": a host write cannot be recorded; write the buffer " +
                                              "before the replay, or use upload for data that never changes");
  }
  const Error cause(ErrorCode::incomplete_recording,
                    std::string(call) + ": a host write inside a capture window can be neither recorded nor run");
  recorder.doom(cause);
  stream.fail(call, std::move(outputs), cause, true);
}

}  // namespace detail

AnyBuffer Stream::upload(ElementType type, std::span<const std::byte> bytes) const {
  AnyBuffer buffer;
  state_->command(
      "upload",
      [&](const detail::CallSite& site, detail::Recorder* recorder) {
        const u64 count = bytes.size() / std::max<u64>(type.size_bytes, 1);
        detail::check_allocation(site, type, count);
        buffer = detail::make_buffer(state_->allocate(site.call, bytes.size(), recorder), type, count);
        detail::check_host_size(site.call, buffer, bytes.size());
        if (recorder != nullptr && recorder->form() == detail::Recorder::Form::window) {
          detail::refuse_host_write(*state_, *recorder, site.call, detail::whole_output(*state_->device, buffer));
        } else {
          detail::write_chunks(*state_, site.call, detail::storage_of(buffer), detail::range_of(buffer), bytes.data());
        }
      },
      [] { return std::vector<detail::Access>(); });
  return buffer;
}

void Stream::write_bytes(const AnyBuffer& buffer, std::span<const std::byte> bytes) const {
  const auto outputs = [&] { return detail::whole_output(*state_->device, buffer); };
  state_->command(
      "write",
      [&](const detail::CallSite& site, detail::Recorder* recorder) {
        detail::check_buffer(site, "buffer", buffer, true);
        if (recorder != nullptr) {
          detail::refuse_host_write(*state_, *recorder, site.call, outputs());
          return;
        }
        detail::check_host_size(site.call, buffer, bytes.size());
        detail::write_chunks(*state_, site.call, detail::storage_of(buffer), detail::range_of(buffer), bytes.data());
      },
      outputs);
}

}  // namespace reprise
