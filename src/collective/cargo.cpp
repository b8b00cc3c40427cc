#include "collective/cargo.hpp"

#include <reprise/detail/pending_faults.hpp>

#include <algorithm>
#include <cstdint>

#include "base/handles.hpp"

namespace reprise::collective {

u64 size_bytes_of(const AnyBuffer& buffer) { return u64{buffer.size()} * buffer.type().size_bytes; }

Cargo::Cargo(const Stream& stream, const char* call, bool is_for_nccl, bool goes_before_verdicts)
    : stream_(stream),
      work_{.name = call},
      is_on_host_(native_device(stream.device()) == NativeDevice{MemorySpace::host}),
      is_staged_(!is_on_host_ && !is_for_nccl),
      goes_before_verdicts_(goes_before_verdicts && !is_staged_) {}

std::byte* Cargo::stage(const AnyBuffer& buffer) {
  return staged_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size_bytes_of(buffer))).get();
}

void* Cargo::add_output(const AnyBuffer& buffer) {
  void* const pointer =
      is_staged_ ? stage(buffer) : native_handle(stream_, buffer, {.wait = is_on_host_, .is_output = true});
  work_.writes.push_back(buffer);
  return outputs_.emplace_back(static_cast<std::byte*>(pointer));
}

Cargo::Input Cargo::add_input(const AnyBuffer& buffer, std::optional<InPlace> allowed) {
  if (is_staged_) {
    std::byte* const copy = stage(buffer);
    stream_.read_bytes(buffer, {copy, size_bytes_of(buffer)});
    return {copy};
  }
  // So that it waits for no other reader.
  AnyBuffer input = buffer;
  detail::Handles::read_only(input) = true;
  // In this order: a fault that is found in between is then a known one.
  const bool is_in_doubt = goes_before_verdicts_ && detail::may_yet_fault(stream_);
  void* const pointer = native_handle(stream_, input, {.wait = !goes_before_verdicts_});
  const auto begin = reinterpret_cast<std::uintptr_t>(pointer);
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    const auto output = reinterpret_cast<std::uintptr_t>(outputs_[index]);
    const bool overlaps =
        std::max(begin, output) < std::min(begin + size_bytes_of(input), output + size_bytes_of(work_.writes[index]));
    if (!overlaps || (allowed && begin == output + allowed->offset_bytes)) continue;
    const AnyBuffer copy = stream_.alloc(input.type(), input.size());
    stream_.copy(input, copy);
    return add_input(copy);
  }
  // The other ranks count on this one's part of the call, which a mark must not stop. None of a buffer's bytes give its
  // order without its marks.
  work_.reads.push_back(goes_before_verdicts_ ? input.slice(0, 0) : input);
  return {pointer, is_in_doubt ? witness_of(input) : AnyBuffer()};
}

AnyBuffer Cargo::witness_of(const AnyBuffer& input) const {
  const AnyBuffer witness = stream_.alloc<u8>(1);
  run_foreign(stream_, {.name = work_.name, .reads = {input}, .writes = {witness}}, [](const ForeignCall&) {});
  // A wait is for all that was flushed together.
  stream_.flush();
  return witness;
}

void Cargo::await_verdict(const Input& input) const {
  if (input.witness) static_cast<void>(native_handle(stream_, input.witness));
}

void Cargo::drop_output(const void* pointer) {
  const auto found = std::ranges::find(outputs_, pointer);
  if (found == outputs_.end()) return;
  work_.writes.erase(work_.writes.begin() + (found - outputs_.begin()));
  outputs_.erase(found);
}

void Cargo::carry(detail::FunctionRef<void(CudaStream)> move) {
  if (!is_staged_) return run_foreign(stream_, work_, [&](const ForeignCall& call) { move(call.stream); });
  try {
    move({});
  } catch (const Error& error) {
    for (const AnyBuffer& output : work_.writes) mark_failed(stream_, output, error, {.is_thrown = true});
    throw;
  }
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    stream_.write_bytes(work_.writes[index], {outputs_[index], size_bytes_of(work_.writes[index])});
  }
}

}  // namespace reprise::collective
