// A worker runs its client's commands through the ordinary runtime, which checks them as it would a local program's.
// Order and marks are the client's affair: a client that gets them wrong spoils only its own results.

#include "remote/worker/worker.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "devices/unshared_device.hpp"
#include "remote/worker/definitions.hpp"
#include "remote/worker/reporter.hpp"
#include "runtime/transfers/upload.hpp"

namespace reprise::detail::remote {
namespace {

using protocol::Action;
using Issued = Reporter::Issued;

// The runtime keeps a few such buffers of pinned memory in flight.
constexpr u64 kMaxMessageBufferBytes = mebibytes(64);

Trust trust_of(const WorkerTerms& terms) { return terms.trusts_client ? Trust::its_bounds : Trust::none; }

/// Calls `visit(type, table)` on each action.
template <class Visit>
void for_each_action(const Frame& frame, const Visit& visit) {
  const protocol::Batch& batch = verified_batch(frame.message);
  for (u32 index = 0; index < batch.actions()->size(); ++index) {
    visit(batch.actions_type()->Get(index), batch.actions()->Get(index));
  }
}

class Session {
 public:
  Session(Connection& connection, const WorkerTerms& terms, OldestWork& work, Device device)
      : connection_(connection),
        work_(work),
        trust_(trust_of(terms)),
        handle_(device),
        device_(*Handles::state(device)),
        memory_(device_),
        definitions_(memory_, trust_, terms.cache_bytes, terms.warn),
        reporter_(connection, device_, work, terms.max_queued_commands) {
    device_.scheduler.leave_order_and_marks_to_caller();
    for (QueueIndex queue = 0; queue < kQueueCount; ++queue) streams_.push_back(device.new_stream());
  }

  [[noreturn]] void serve() {
    while (true) {
      for_each_action(connection_.receive(), [&](Action type, const void* table) {
        reporter_.wait_for_room();
        dispatch(type, table);
      });
      // The device has its work by now, whereas it would wait for these proofs at the next replay.
      if (const auto recording = definitions_.take_last_replayed()) {
        const OldestWork::Piece piece(work_);
        recording->prove_ahead();
      }
    }
  }

 private:
  template <class Table>
  void take_as(const void* table) {
    take(*static_cast<const Table*>(table));
  }

  void dispatch(Action type, const void* table) {
    switch (type) {
      case Action::Allocate: return take_as<protocol::Allocate>(table);
      case Action::Free: return take_as<protocol::Free>(table);
      case Action::DefineKernel: return take_as<protocol::DefineKernel>(table);
      case Action::DefineRecording: return take_as<protocol::DefineRecording>(table);
      case Action::Evict: return take_as<protocol::Evict>(table);
      case Action::Source: return take_as<protocol::Source>(table);
      case Action::Run: return take_as<protocol::Run>(table);
      case Action::Write: return take_as<protocol::Write>(table);
      case Action::Read: return take_as<protocol::Read>(table);
      case Action::Copy: return take_as<protocol::Copy>(table);
      case Action::Stamp: return take_as<protocol::Stamp>(table);
      case Action::Forget: return take_as<protocol::Forget>(table);
      case Action::FindUnwritten: return take_as<protocol::FindUnwritten>(table);
      case Action::Signal: return take_as<protocol::Signal>(table);
      case Action::Follow: return take_as<protocol::Follow>(table);
      default: throw Violation("an action is of an unknown kind, or out of place");
    }
  }

  void take(const protocol::Allocate& action) { memory_.allocate(action.handle(), action.size_bytes()); }
  void take(const protocol::Free& action) { memory_.free(action.handle()); }
  void take(const protocol::DefineKernel& action) { definitions_.define(action, connection_); }
  void take(const protocol::DefineRecording& action) { definitions_.define(action, connection_); }
  void take(const protocol::Evict& action) { definitions_.evict(action.id()); }

  void take(const protocol::Source& action) {
    demand(action.size_bytes() <= kMaxKernelBytes, "a kernel is too long");
    std::vector<std::byte> bytes(action.size_bytes());
    connection_.read_payload(bytes);
    try {
      const std::string text = [&] {
        const OldestWork::Piece piece(work_);
        return decode_kernel(bytes, trust_).source(handle_);
      }();
      reply(connection_, true, protocol::CreateText, std::as_bytes(std::span(text)));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_lost) throw;
      reply(connection_, true, [&](Builder& builder) { return write_error(builder, error); });
    }
  }

  void take(const protocol::Run& action) {
    const QueueIndex queue = action.queue();
    command(queue, [&](StreamState& stream, Issued& issued) {
      const OldestWork::Piece piece(work_);
      stream.sinks->replace([this, queue, number = issued.number](const Message& message) {
        const bool is_warning = message.kind == MessageKind::warning;
        reply(
            connection_, false,
            [&](Builder& builder) { return protocol::CreatePrinted(builder, queue, number, is_warning); },
            std::as_bytes(std::span(message.text)).first(std::min<u64>(message.text.size(), kMaxPayloadBytes)));
      });
      definitions_.run(action, streams_[queue]);
      // With a point of its own, it has a deadline of its own.
      device_.scheduler.flush(stream.queue);
    });
  }

  void take(const protocol::Write& action) {
    const LentMemory::Part to = chunk(*action.to());
    const auto staged = stage("write", to.range.size());
    connection_.read_payload({staged->host(), to.range.size()});
    command(action.queue(), [&](StreamState& stream, Issued& issued) {
      issued.staged = staged;
      issue_upload(stream, *memory_.ready(*to.allocation, stream), to.range, staged, 0);
    });
  }

  void take(const protocol::Read& action) {
    const LentMemory::Part from = chunk(*action.from());
    command(action.queue(), [&](StreamState& stream, Issued& issued) {
      const Storage& source = *memory_.ready(*from.allocation, stream);
      issued.staged = stage("read", from.range.size());
      issued.result_bytes = from.range.size();
      stream.issue({.work = std::make_shared<Work>("read"),
                    .accesses = {{source.contents, from.range, AccessMode::host_read}},
                    .held = issued.staged},
                   [&](Backend& backend, const FaultSlot&) {
                     backend.copy(stream.queue, source.lease.place(from.range.begin), issued.staged->place(),
                                  from.range.size());
                   });
    });
  }

  void take(const protocol::Copy& action) {
    const LentMemory::Part from = memory_.find(action.from()->place(), action.from()->size_bytes());
    const LentMemory::Part to = memory_.find(action.to(), from.range.size());
    command(action.queue(), [&](StreamState& stream, Issued&) {
      constexpr ElementType kByte = element_type_of<u8>();
      streams_[action.queue()].copy(memory_.buffer(from, kByte, stream), memory_.buffer(to, kByte, stream));
    });
  }

  void take(const protocol::Stamp& action) {
    command(action.queue(), [&](StreamState& stream, Issued& issued) {
      issued.staged = stage("time", sizeof(u64));
      issued.is_stamp = true;
      stream.issue({.work = std::make_shared<Work>("time"), .held = issued.staged},
                   [&](Backend& backend, const FaultSlot&) { backend.stamp(stream.queue, issued.staged->place()); });
    });
  }

  void take(const protocol::Forget& action) {
    const LentMemory::Part part = memory_.find(action.range()->place(), action.range()->size_bytes());
    check_memory(action.queue(), part, [&](QueueIndex queue, Address address, Verdict&) {
      device_.memory_checker->forget(queue, address, part.range.size());
    });
  }

  void take(const protocol::FindUnwritten& action) {
    const ElementType type{static_cast<ScalarType>(action.scalar()), action.lanes(), action.alignment_bytes(),
                           action.element_bytes()};
    check_allocation({"read", device_}, type, u64{0});
    check_memory(action.queue(), memory_.find(action.place(), action.count(), type),
                 [&](QueueIndex queue, Address address, Verdict& verdict) {
                   device_.memory_checker->find_unwritten(queue, address, type, action.count(),
                                                          verdict.skipped_element);
                 });
  }

  void take(const protocol::Signal& action) {
    const StreamState& stream = stream_of(action.queue());
    device_.scheduler.flush(stream.queue);
    reporter_.signal(action.queue(), stream.last_moment());
  }

  void take(const protocol::Follow& action) {
    const StreamState& stream = stream_of(action.queue());
    stream_of(action.other());
    device_.scheduler.follow(stream.queue, reporter_.follow(action.queue(), action.other(), action.point()));
  }

  StreamState& stream_of(QueueIndex queue) {
    demand(queue < kQueueCount, "it names a queue that there is not");
    return *Handles::state(streams_[queue]);
  }

  LentMemory::Part chunk(const protocol::Range& range) const {
    demand(range.size_bytes() > 0 && range.size_bytes() <= kMaxChunkBytes, "a read or write is empty or too long");
    return memory_.find(range.place(), range.size_bytes());
  }

  std::shared_ptr<const MemoryPool::Lease> stage(const char* call, u64 size_bytes) {
    return std::make_shared<const MemoryPool::Lease>(device_.host_pool.allocate(call, size_bytes, 0));
  }

  /// An `Error` that `issue` throws is the command's failure, and no more.
  void command(QueueIndex queue, FunctionRef<void(StreamState&, Issued&)> issue) {
    StreamState& stream = stream_of(queue);
    Issued issued{.number = ++commands_[queue]};
    stream.verdict = issued.verdict;
    try {
      issue(stream, issued);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_lost) throw;
      issued.refusal = error;
    }
    issued.moment = stream.last_moment();
    reporter_.add(queue, std::move(issued));
  }

  void check_memory(QueueIndex queue, const LentMemory::Part& part,
                    FunctionRef<void(QueueIndex, Address, Verdict&)> enqueue) {
    demand(device_.memory_checker != nullptr && !part.range.empty(), "it asks for a check of memory that there is not");
    command(queue, [&](StreamState& stream, Issued& issued) {
      const Storage& storage = *memory_.ready(*part.allocation, stream);
      stream.issue({.work = std::make_shared<Work>("check"), .accesses = {{storage.contents, part.range}}},
                   [&](Backend&, const FaultSlot&) {
                     enqueue(stream.queue, storage.lease.address() + part.range.begin, *issued.verdict);
                   });
    });
  }

  Connection& connection_;
  OldestWork& work_;
  const Trust trust_;
  const Device handle_;
  DeviceState& device_;
  std::vector<Stream> streams_;
  std::array<u64, kQueueCount> commands_{};
  LentMemory memory_;
  Definitions definitions_;
  Reporter reporter_;
};

DeviceOptions receive_options(Connection& connection, const WorkerTerms& terms) {
  std::optional<DeviceOptions> options;
  for_each_action(connection.receive(), [&](Action type, const void* table) {
    demand(type == Action::Open && !options, "its first message is not just a request for a device");
    const auto& open = *static_cast<const protocol::Open*>(table);
    options = {.memory_limit_bytes = terms.memory_limit_bytes,
               .checked = open.checked(),
               .on_overflow = open.warns() ? OnOverflow::warn : OnOverflow::fail,
               .find_nan = open.finds_nan(),
               .message_buffer_bytes = open.message_buffer_bytes()};
  });
  demand(options.has_value(), "its first message is empty");
  return *options;
}

std::optional<Device> lend_device(Connection& connection, const WorkerTerms& terms, OldestWork& work) {
  const DeviceOptions options = receive_options(connection, terms);
  std::optional<Device> device;
  try {
    if (options.message_buffer_bytes > kMaxMessageBufferBytes) {
      throw bad_argument("open", "message_buffer_bytes",
                         fmt::format("at most {} on a remote device", kMaxMessageBufferBytes),
                         std::to_string(options.message_buffer_bytes));
    }
    const OldestWork::Piece piece(work);
    device = open_unshared_device(terms.device, options);
  } catch (const Error& error) {
    reply(connection, true, [&](Builder& builder) { return write_error(builder, error); });
    return std::nullopt;
  }
  Grant grant{device->info(), Handles::state(*device)->memory_checker != nullptr, terms.cache_bytes};
  grant.info.max_buffer_bytes = std::min(grant.info.max_buffer_bytes, kMaxAllocationBytes);
  if (terms.memory_limit_bytes != 0)
    grant.info.memory_bytes = std::min(grant.info.memory_bytes, terms.memory_limit_bytes);
  reply(connection, true, [&](Builder& builder) { return write_grant(builder, grant); });
  return device;
}

}  // namespace

void run_worker(Connection& connection, const WorkerTerms& terms, WorkClock& clock) {
  OldestWork work(clock);
  std::optional<Error> reason;
  // It outlives the session, whose end waits for a device that may never finish.
  std::optional<OldestWork::Piece> leaving;
  std::optional<Session> session;
  try {
    const std::optional<Device> device = lend_device(connection, terms, work);
    if (!device) return;
    session.emplace(connection, terms, work, *device).serve();
  } catch (const Violation& violation) {
    reason.emplace(ErrorCode::invalid_argument, std::string("the client broke the protocol: ") + violation.what());
  } catch (...) {
    reason = current_error("the worker");
  }
  connection.close(reason->what());
  leaving.emplace(work);
  throw Error(*reason);
}

}  // namespace reprise::detail::remote
