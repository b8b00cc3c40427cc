#include <reprise/recording.hpp>

#include "base/errors.hpp"
#include "base/whole_file.hpp"
#include "remote/codec/flat.hpp"
#include "remote/codec/kernel_codec.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/saved/file_layout.hpp"
#include "remote/schema/recording_generated.h"
#include "remote/transport/crypto.hpp"
#include "runtime/recording/recording_state.hpp"

namespace reprise {
namespace detail::remote {
namespace {

/// The bytes of fixed buffers that a replay can reach and that something has written.
std::vector<wire::Run> runs_of(Scheduler& scheduler, const EncodedRecording& recording) {
  std::vector<wire::Run> runs;
  for (u64 index = 0; index < recording.fixed.size(); ++index) {
    ByteRange rest = recording.reach[index];
    const Marks marks = scheduler.marks_of(*storage_of(recording.fixed[index]).contents, rest);
    if (const FailurePtr failure = marks.first_failure(rest)) {
      scheduler.note_thrown(*failure);
      throw failure->report("save: a fixed buffer was never computed");
    }
    while (!rest.empty()) {
      ByteRange unwritten = marks.first_marked(rest);
      if (unwritten.empty()) unwritten = {rest.end, rest.end};
      if (unwritten.begin > rest.begin) runs.emplace_back(index, rest.begin, unwritten.begin - rest.begin);
      rest.begin = unwritten.end;
    }
  }
  return runs;
}

std::vector<std::byte> index_of(const EncodedRecording& recording, const std::vector<wire::Run>& runs) {
  flatbuffers::FlatBufferBuilder builder;
  const Reader limits("the recording, with its kernels,");
  const auto encoded = [&](const std::vector<std::byte>& bytes) {
    limits.limit(builder.GetSize() + bytes.size() + runs.size() * sizeof(wire::Run), kMaxIndexBytes / 2, "bytes");
    return wire::CreateEncoded(builder, builder.CreateVector(reinterpret_cast<const u8*>(bytes.data()), bytes.size()));
  };
  const auto commands = encoded(recording.bytes);
  std::vector<flatbuffers::Offset<wire::Encoded>> kernels;
  kernels.reserve(recording.kernels.size());
  for (const AnyKernel& kernel : recording.kernels)
    kernels.push_back(encoded(encode_kernel(Handles::state(kernel)->ir)));
  std::vector<u64> sizes(recording.fixed.size());
  std::ranges::transform(recording.fixed, sizes.begin(), &AnyBuffer::size);
  return finished(builder, wire::CreateFileIndexDirect(builder, commands, &kernels, &sizes, &runs));
}

void save(const RecordingState& state, const std::string& path) {
  state.device->scheduler.require_usable("save");
  const EncodedRecording recording = encode_recording(state.parameters, state.commands());
  const std::vector<wire::Run> runs = runs_of(state.device->scheduler, recording);
  const std::vector<std::byte> index = index_of(recording, runs);

  AtomicFile file(path);
  Sha256 checksum;
  const auto write = [&](std::span<const std::byte> bytes) {
    checksum.add(bytes);
    file.write(bytes);
  };
  const FileHeader header{.index_bytes = index.size()};
  write(std::as_bytes(std::span(&header, 1)));
  write(index);
  file.write(std::exchange(checksum, {}).finish());

  const Stream stream = Handles::make<Device>(state.device).new_stream();
  std::vector<std::byte> piece;
  for (const wire::Run& run : runs) {
    for (u64 done = 0; done < run.size_bytes(); done += piece.size()) {
      piece.resize(std::min(kPieceBytes, run.size_bytes() - done));
      stream.read_bytes(recording.fixed[run.buffer()].slice(run.offset_bytes() + done, piece.size()), piece);
      write(piece);
    }
  }
  file.write(checksum.finish());
  file.commit();
}

}  // namespace
}  // namespace detail::remote

void AnyRecording::save(const std::string& path) const { detail::remote::save(*state_, path); }

}  // namespace reprise
