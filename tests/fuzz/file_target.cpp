#include <sys/mman.h>
#include <reprise/load_recording.hpp>

#include <cstring>

#include "base/descriptor.hpp"
#include "fuzz/targets.hpp"
#include "remote/saved/file_layout.hpp"
#include "remote/transport/crypto.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::fuzz {
namespace {

using namespace detail::remote;

// A checksum stops damage, but not whoever writes the file.
Input with_right_checksums(Bytes input) {
  Input file(input.begin(), input.end());
  FileHeader header;
  constexpr u64 kLeastBytes = sizeof header + 2 * sizeof(Digest);
  if (file.size() < kLeastBytes) return file;
  std::memcpy(&header, file.data(), sizeof header);
  if (header.index_bytes > file.size() - kLeastBytes) return file;
  const u64 front_bytes = sizeof header + header.index_bytes + sizeof(Digest);
  for (const std::span<std::byte> part : {std::span(file).first(front_bytes), std::span(file).subspan(front_bytes)}) {
    std::ranges::copy(Sha256().add(part.first(part.size() - sizeof(Digest))).finish(),
                      part.last(sizeof(Digest)).begin());
  }
  return file;
}

bool run(Bytes input) {
  const Input file = with_right_checksums(input);
  const detail::Descriptor memory(memfd_create("input", MFD_CLOEXEC));
  if (write(memory.get(), file.data(), file.size()) != std::ssize(file)) report_finding("cannot hold the input");
  try {
    const Device device = Device::open(kDeviceName);
    const AnyRecording recording = load_any_recording(device, "/proc/self/fd/" + std::to_string(memory.get()));
    const Stream stream = device.new_stream();
    stream.on_message([](const Message&) {});
    stream.replay(recording, arguments_for(stream, recording.parameters()));
    stream.sync();
  } catch (const Error&) {
    return false;
  }
  return true;
}

std::vector<Input> seeds() {
  const test::ScratchFolder folder;
  std::vector<Input> inputs;
  for (const AnyRecording& recording : sample_recordings(Device::open(kDeviceName))) {
    recording.save(folder.path() + "/seed");
    const std::string text = folder.read("seed");
    const Bytes bytes = std::as_bytes(std::span(text));
    inputs.emplace_back(bytes.begin(), bytes.end());
  }
  return inputs;
}

}  // namespace

const Target kFiles{"files", run, seeds};

}  // namespace reprise::fuzz
