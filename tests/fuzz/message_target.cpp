// A real worker, in this process, at the other end of a socket.

#include <poll.h>
#include <sys/socket.h>

#include <thread>

#include "fuzz/targets.hpp"
#include "ir/kernel_state.hpp"
#include "remote/codec/kernel_codec.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/protocol.hpp"
#include "remote/transport/channel.hpp"
#include "remote/transport/handshake.hpp"
#include "remote/worker/worker.hpp"
#include "runtime/recording/optimising.hpp"
#include "runtime/recording/recording_state.hpp"

namespace reprise::fuzz {
namespace {

using namespace detail;
using namespace detail::remote;

/// The decoders that see a message before a worker does, or at the other end.
void decode_as_others(Bytes message) {
  decode_hello(message);
  decode_login(message);
  decode_answer(message);
}

/// Sends `input`, and takes whatever comes back until the worker hangs up.
void play_client(Descriptor socket, Bytes input) {
  const int number = socket.get();
  Channel channel(std::move(socket));
  std::array<std::byte, 4096> replies{};
  try {
    for (bool is_sending = true;; channel.wait(is_sending ? POLLIN | POLLOUT : POLLIN, std::chrono::seconds(1))) {
      if (!input.empty()) input = input.subspan(channel.write(input, {}).bytes);
      if (input.empty() && std::exchange(is_sending, false)) shutdown(number, SHUT_WR);
      channel.read(replies);
    }
  } catch (const Error&) {
    return;
  }
}

bool run(Bytes input) {
  decode_as_others(input.subspan(std::min(input.size(), sizeof(FrameHeader))));
  auto [client_end, worker_end] = socket_pair();
  const std::jthread client(play_client, std::move(client_end), input);
  Connection connection(std::make_unique<Channel>(std::move(worker_end)), {.max_message_bytes = mebibytes(1)});
  WorkClock clock;
  // In the background, optimising would keep the device and its threads alive into the next input.
  const ScopedOptimising optimising(Optimising::at_once);
  try {
    run_worker(connection, {{.memory_limit_bytes = mebibytes(16), .cache_bytes = mebibytes(1)}, kDeviceName}, clock);
  } catch (const Error& error) {
    return std::string_view(error.what()).ends_with("it hung up");
  }
  return false;
}

class Script {
 public:
  Script() { add(protocol::CreateOpen(builder, false, false, false, 1024)); }

  template <class Table>
  void add(flatbuffers::Offset<Table> action, Bytes payload = {}) {
    const std::vector types{protocol::ActionTraits<Table>::enum_value};
    const std::vector actions{action.Union()};
    builder.Finish(protocol::CreateBatchDirect(builder, &types, &actions));
    append_frame(stream, FrameKind::message, bytes_of(builder), payload.size());
    stream.insert(stream.end(), payload.begin(), payload.end());
    builder.Clear();
  }

  void define(u32 id, const AnyKernel& kernel, u32 word_count) {
    const Input bytes = encode_kernel(Handles::state(kernel)->ir);
    add(protocol::CreateDefineKernel(builder, id, word_count, static_cast<u32>(bytes.size())), bytes);
  }

  void run(u8 queue, u32 id, const std::vector<u64>& words) {
    std::vector<u16> positions(words.size());
    for (std::size_t position = 0; position < words.size(); ++position)
      positions[position] = static_cast<u16>(position);
    add(protocol::CreateRunDirect(builder, queue, id, &positions, &words));
  }

  Builder builder;
  Input stream;
};

constexpr u64 kMemory = place_of(1);

Input launching() {
  Script script;
  Builder& builder = script.builder;
  const protocol::Range first(kMemory, 64);
  script.add(protocol::CreateAllocate(builder, 1, 4096));
  script.add(protocol::CreateWrite(builder, 0, &first), Input(64, std::byte{1}));
  script.define(1, sample_kernels()[0], kFirstKernelWord + 5);
  script.run(0, 1, {0, 8, 1, 1, kMemory, kMemory, 16, kMemory + 256, 16, 7});
  script.add(protocol::CreateSignal(builder, 0));
  script.add(protocol::CreateFollow(builder, 1, 0, 1));
  script.add(protocol::CreateCopy(builder, 1, &first, kMemory + 512));
  script.add(protocol::CreateStamp(builder, 1));
  script.add(protocol::CreateRead(builder, 1, &first));
  script.add(protocol::CreateSignal(builder, 1));
  script.add(protocol::CreateEvict(builder, 1));
  script.add(protocol::CreateFree(builder, 1));
  const Input kernel = encode_kernel(Handles::state(sample_kernels()[0])->ir);
  script.add(protocol::CreateSource(builder, static_cast<u32>(kernel.size())), kernel);
  return script.stream;
}

Input replaying(const AnyRecording& recording) {
  const EncodedRecording encoded = encode_recording(recording.parameters(), Handles::state(recording)->commands());
  Script script;
  Builder& builder = script.builder;
  script.add(protocol::CreateAllocate(builder, 1, 16384));
  std::vector<u32> ids;
  for (const AnyKernel& kernel : encoded.kernels) script.define(ids.emplace_back(ids.size() + 2), kernel, 0);
  const std::vector fixed{protocol::Range(kMemory, encoded.fixed.at(0).size())};
  script.add(protocol::CreateDefineRecordingDirect(builder, 1, 5, static_cast<u32>(encoded.bytes.size()), &ids, &fixed),
             encoded.bytes);
  script.run(2, 1, {kMemory + 8192, 8192, kMemory + 256, 32, 3});
  // What was proved for the first must not vouch for these words.
  script.run(2, 1, {kMemory + 8192, 8192, kMemory + 264, 32, 4});
  script.add(protocol::CreateSignal(builder, 2));
  return script.stream;
}

std::vector<Input> seeds() {
  std::vector<Input> inputs{launching()};
  for (const AnyRecording& recording : sample_recordings(Device::open(kDeviceName)))
    inputs.push_back(replaying(recording));
  return inputs;
}

}  // namespace

const Target kMessages{"messages", run, seeds};

}  // namespace reprise::fuzz
