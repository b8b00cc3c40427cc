// The back end of a remote device. Its calls become actions, and only `wait` and `source` wait for the server.

#include <fmt/core.h>

#include <cstring>
#include <limits>

#include "base/errors.hpp"
#include "remote/client/inbox.hpp"
#include "remote/client/memory.hpp"
#include "remote/client/open.hpp"
#include "remote/client/server_cache.hpp"
#include "remote/codec/kernel_codec.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/transport/dial.hpp"
#include "remote/transport/spin.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/memory_checker.hpp"
#include "runtime/moment.hpp"

namespace reprise::detail::remote {
namespace {

// A write up to this size is copied into its batch. A larger one ends the batch, and goes from where it lies.
constexpr u64 kLargestCopiedWriteBytes = kibibytes(16);
constexpr u64 kNoElement = std::numeric_limits<u64>::max();

struct RemoteExecutable final : Executable {
  std::shared_ptr<Definition> recording;
};

u64 word_count_of(std::span<const Parameter> parameters) {
  u64 count = 0;
  for (const Parameter& parameter : parameters) count += ir::word_count(parameter);
  return count;
}

u64 place_at(Place place) { return place.memory->address + place.offset_bytes; }

/// Counts a wait as a round trip unless its signal was already under way during the last wait that counted.
class RoundTrips {
 public:
  void note_signal(QueueIndex queue) {
    const std::lock_guard lock(mutex_);
    ++signalled_[queue];
  }
  void note_wait(QueueIndex queue, Point point) {
    const std::lock_guard lock(mutex_);
    if (point <= counted_[queue]) return;
    counted_ = signalled_;
    ++count_;
  }
  void note_question() { ++count_; }

  [[nodiscard]] Points signalled() const {
    const std::lock_guard lock(mutex_);
    return signalled_;
  }
  [[nodiscard]] u64 count() const { return count_; }

 private:
  mutable std::mutex mutex_;
  Points signalled_{};
  Points counted_{};
  std::atomic<u64> count_{0};
};

class RemoteBackend final : public Backend, Forwarder, MemoryChecker {
 public:
  RemoteBackend(std::unique_ptr<Connection> connection, Grant grant)
      : connection_(std::move(connection)),
        grant_(std::move(grant)),
        outbox_(*connection_, has_cores_to_spin()),
        inbox_(*connection_),
        cache_(outbox_, grant_.cache_bytes),
        memory_(outbox_, grant_.info.memory_bytes) {}
  RemoteBackend(const RemoteBackend&) = delete;
  RemoteBackend& operator=(const RemoteBackend&) = delete;
  ~RemoteBackend() override { disconnect(); }

  void disconnect() final { connection_->close("the client is done with the device"); }

  [[nodiscard]] const DeviceInfo& info() const override { return grant_.info; }
  // The runtime lowers a kernel here only to learn how much it can print.
  [[nodiscard]] ir::LoweringOptions lowering() const override { return {.optimise = false}; }
  MemoryChecker* check_memory() override { return grant_.checks_memory ? this : nullptr; }
  Forwarder* forwarder() override { return this; }

  std::unique_ptr<Memory> allocate(MemoryKind kind, u64 size_bytes) override {
    inbox_.require_connected();
    if (kind == MemoryKind::device) return memory_.allocate(size_bytes);
    return std::make_unique<LocalMemory>(size_bytes);
  }

  std::shared_ptr<Program> compile(const ir::Kernel& kernel, Variant /*variant*/) override {
    return std::make_shared<Definition>(
        cache_, Definition::Content{.bytes = encode_kernel(kernel),
                                    .word_count = kFirstKernelWord + word_count_of(kernel.parameters)});
  }

  std::shared_ptr<Program> describe(std::span<const Parameter> parameters, std::span<const Command> commands,
                                    FunctionRef<std::shared_ptr<Program>(const AnyKernel&)> program_of) override {
    EncodedRecording encoded = encode_recording(parameters, commands);
    Definition::Content content{.is_recording = true,
                                .bytes = std::move(encoded.bytes),
                                .word_count = kFirstArgumentWord + word_count_of(parameters)};
    for (const AnyKernel& kernel : encoded.kernels) {
      content.kernels.push_back(std::static_pointer_cast<Definition>(program_of(kernel)));
    }
    for (const AnyBuffer& fixed : encoded.fixed) content.fixed.emplace_back(address_of(fixed), range_of(fixed).size());
    return std::make_shared<Definition>(cache_, std::move(content));
  }

  std::unique_ptr<Executable> instantiate(std::shared_ptr<const Plan> plan) override {
    auto executable = std::make_unique<RemoteExecutable>();
    executable->recording = std::static_pointer_cast<Definition>(plan->described);
    return executable;
  }

  std::string source(const ir::Kernel& kernel) override {
    const std::vector<std::byte> bytes = encode_kernel(kernel);
    const std::lock_guard lock(source_mutex_);
    outbox_.add([&](Builder& builder) { return protocol::CreateSource(builder, static_cast<u32>(bytes.size())); },
                bytes);
    outbox_.send();
    round_trips_.note_question();
    return inbox_.wait_for_text();
  }

  Point reached(QueueIndex queue) override { return inbox_.reached(queue); }

  bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) override {
    if (timeout.count() > 0) round_trips_.note_wait(queue, point);
    return inbox_.wait(queue, point, timeout);
  }

  [[nodiscard]] std::chrono::nanoseconds time_between(u64 from, u64 to) const override {
    return std::chrono::nanoseconds(static_cast<i64>(to - from));
  }

  [[nodiscard]] DeviceStats stats() const override {
    const Traffic traffic = connection_->traffic();
    return {.bytes_sent = traffic.bytes_sent,
            .bytes_received = traffic.bytes_received,
            .messages_sent = traffic.messages_sent,
            .messages_received = traffic.messages_received,
            .round_trips = round_trips_.count(),
            .bytes_saved = cache_.bytes_saved()};
  }

  void launch(QueueIndex queue, const Launch& launch) override {
    const LaunchGrid& grid = launch.grid;
    launch_words_ = {static_cast<u64>(grid.unit), grid.counts[0], grid.counts[1], grid.counts[2], grid.count_address};
    launch_words_.insert(launch_words_.end(), launch.arguments.begin(), launch.arguments.end());
    run(queue, static_cast<Definition&>(*launch.program), launch_words_);
  }

  void replay(QueueIndex queue, Executable& executable, std::span<const u64> words) override {
    run(queue, *static_cast<RemoteExecutable&>(executable).recording, words);
  }

  void copy(QueueIndex queue, Place from, Place to, u64 size_bytes) override {
    if (from.memory->host == nullptr && to.memory->host == nullptr) {
      const protocol::Range range(place_at(from), size_bytes);
      return command(queue,
                     [&](Builder& builder) { return protocol::CreateCopy(builder, queue, &range, place_at(to)); });
    }
    if (from.memory->host != nullptr && to.memory->host != nullptr) {
      throw Error(ErrorCode::unsupported, "a remote device cannot copy within the client's memory");
    }
    for (u64 done = 0; done < size_bytes; done += kMaxChunkBytes) {
      const u64 chunk_bytes = std::min(kMaxChunkBytes, size_bytes - done);
      if (from.memory->host != nullptr) {
        write(queue, {from.memory, from.offset_bytes + done}, {place_at(to) + done, chunk_bytes});
      } else {
        const protocol::Range range(place_at(from) + done, chunk_bytes);
        expect(queue, {to.memory, to.offset_bytes + done}, chunk_bytes);
        command(queue, [&](Builder& builder) { return protocol::CreateRead(builder, queue, &range); });
      }
    }
  }

  void stamp(QueueIndex queue, Place to) override {
    expect(queue, to, sizeof(u64));
    command(queue, [&](Builder& builder) { return protocol::CreateStamp(builder, queue); });
  }

  void forget(QueueIndex queue, Address address, u64 size_bytes) override {
    const protocol::Range range(address, size_bytes);
    command(queue, [&](Builder& builder) { return protocol::CreateForget(builder, queue, &range); });
  }

  void find_unwritten(QueueIndex queue, Address address, ElementType type, u64 count,
                      std::optional<u64>& first) override {
    const auto found = std::make_shared<u64>(kNoElement);
    inbox_.expect(queue, commands_[queue] + 1, std::as_writable_bytes(std::span(found.get(), 1)), found);
    command(queue, [&](Builder& builder) {
      return protocol::CreateFindUnwritten(builder, queue, address, count, static_cast<u8>(type.scalar), type.lanes,
                                           type.alignment_bytes, type.size_bytes);
    });
    searches_[queue].push_back({commands_[queue], found, &first});
  }

  void signal(QueueIndex queue) override {
    const Points signalled = round_trips_.signalled();
    u64 unanswered = 0;
    for (QueueIndex each = 0; each < kQueueCount; ++each) {
      unanswered += signalled[each] - std::min(inbox_.reached(each), signalled[each]);
    }
    round_trips_.note_signal(queue);
    outbox_.signal(static_cast<u8>(queue), unanswered);
  }

  void follow(QueueIndex queue, QueueIndex other, Point point) override {
    outbox_.add([&](Builder& builder) { return protocol::CreateFollow(builder, queue, other, point); });
  }

  [[nodiscard]] u64 commands_given(QueueIndex queue) const override { return commands_[queue]; }

  Outcome take_outcome(QueueIndex queue, u64 commands) override {
    for (auto& searches = searches_[queue]; !searches.empty() && searches.front().command <= commands;
         searches.pop_front()) {
      if (const Search& search = searches.front(); *search.found != kNoElement) *search.first = *search.found;
    }
    return inbox_.take_outcome(queue, commands);
  }

 private:
  /// A `find_unwritten`, whose caller's variable is set only when the runtime settles its command.
  struct Search {
    u64 command;
    std::shared_ptr<u64> found;
    std::optional<u64>* first;
  };

  template <class Make>
  void command(QueueIndex queue, const Make& make, Bytes payload = {}) {
    inbox_.require_connected();
    outbox_.add(make, payload);
    ++commands_[queue];
  }

  void run(QueueIndex queue, Definition& definition, std::span<const u64> words) {
    inbox_.require_connected();
    cache_.run(queue, definition, words);
    ++commands_[queue];
  }

  void write(QueueIndex queue, Place from, const protocol::Range& to) {
    const Bytes bytes(from.memory->host + from.offset_bytes, to.size_bytes());
    const auto make = [&](Builder& builder) { return protocol::CreateWrite(builder, queue, &to); };
    if (bytes.size() <= kLargestCopiedWriteBytes) return command(queue, make, bytes);
    inbox_.require_connected();
    outbox_.add_in_place(make, bytes, static_cast<const LocalMemory*>(from.memory)->owner());
    ++commands_[queue];
  }

  /// For the queue's next command.
  void expect(QueueIndex queue, Place to, u64 size_bytes) {
    inbox_.expect(queue, commands_[queue] + 1, {to.memory->host + to.offset_bytes, size_bytes},
                  static_cast<const LocalMemory*>(to.memory)->owner());
  }

  const std::unique_ptr<Connection> connection_;
  const Grant grant_;
  Outbox outbox_;
  Inbox inbox_;
  ServerCache cache_;
  ServerMemory memory_;
  RoundTrips round_trips_;
  std::mutex source_mutex_;

  // Only queue calls use these.
  std::array<u64, kQueueCount> commands_{};
  std::array<std::deque<Search>, kQueueCount> searches_;
  std::vector<u64> launch_words_;
};

Grant ask_for_device(Connection& connection, const DeviceOptions& options) {
  Builder builder;
  const std::vector types{protocol::Action::Open};
  const std::vector actions{protocol::CreateOpen(builder, options.checked, options.on_overflow == OnOverflow::warn,
                                                 options.find_nan, options.message_buffer_bytes)
                                .Union()};
  builder.Finish(protocol::CreateBatchDirect(builder, &types, &actions));
  connection.send(bytes_of(builder));
  try {
    const protocol::Reply& reply = verified_reply(connection.receive().message);
    if (const auto* refusal = reply.answer_as_Refusal()) throw read_error(*refusal);
    demand(reply.answer_as_Opened() != nullptr, "it did not answer the request for a device");
    return read_grant(*reply.answer_as_Opened());
  } catch (const Violation& violation) {
    throw Error(ErrorCode::device_lost,
                fmt::format("open: {} broke the protocol: {}", connection.options().peer, violation.what()));
  }
}

}  // namespace

std::unique_ptr<Backend> open(std::unique_ptr<Connection> connection, const std::string& server,
                              const DeviceOptions& options) {
  Grant grant = ask_for_device(*connection, options);
  grant.info.name = server + "/" + grant.info.name;
  return std::make_unique<RemoteBackend>(std::move(connection), std::move(grant));
}

std::unique_ptr<Backend> open(std::string_view name, const DeviceOptions& options) {
  const ServerAddress address = parse_server_address(name);
  return open(dial(address, {options.token, options.ca_file, options.server_timeout}), to_string(address), options);
}

}  // namespace reprise::detail::remote
