// A stream's calls that work on the device alone: each is checked once, and then run or recorded.

#include <reprise/stream.hpp>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/stream_state.hpp"

namespace reprise {
namespace detail {
namespace {

template <class Visit>
void for_each_touch(const LaunchCommand& command, const Visit& visit) {
  const auto& effects = Handles::state(command.kernel)->effects.parameters;
  for (std::size_t index = 0; index < effects.size(); ++index) {
    const AnyBuffer& buffer = command.arguments[index].buffer();
    if ((effects[index].reads || effects[index].writes) && count_of(buffer) > 0) {
      visit(index, Touch{address_of(buffer), range_of(buffer).size(), effects[index].writes});
    }
  }
  if (command.device_count) visit(effects.size(), Touch{address_of(command.device_count), sizeof(u32), false});
}

// Whether no buffer that the launch writes overlaps another of its buffers.
bool is_disjoint(const LaunchCommand& command) {
  bool overlaps = false;
  for_each_touch(command, [&](std::size_t index, const Touch& written) {
    if (!written.writes) return;
    const ByteRange range{written.address, written.address + written.size_bytes};
    for_each_touch(command, [&](std::size_t other_index, const Touch& other) {
      overlaps |= other_index != index && range.overlaps({other.address, other.address + other.size_bytes});
    });
  });
  return !overlaps;
}

void bind_arguments(const LaunchCommand& command, LaunchScratch& scratch) {
  scratch.words.clear();
  scratch.touches.clear();
  for (const Argument& argument : command.arguments) {
    if (argument.is_buffer()) {
      scratch.words.push_back(address_of(argument.buffer()));
      scratch.words.push_back(count_of(argument.buffer()));
    } else {
      append_words(argument.scalar(), scratch.words);
    }
  }
  for_each_touch(command, [&](std::size_t, const Touch& touch) { scratch.touches.push_back(touch); });
}

void run_launch(StreamState& stream, const LaunchCommand& command) {
  const LaunchGrid grid{command.unit,
                        {bits_of(command.counts[0]), bits_of(command.counts[1]), bits_of(command.counts[2])},
                        command.device_count ? address_of(command.device_count) : 0};
  if (grid.counts[0] == 0 || grid.counts[1] == 0 || grid.counts[2] == 0) return;

  std::shared_ptr<DeviceKernel> kernel;
  Program* program = nullptr;
  try {
    kernel = stream.device->kernels.find(command.kernel);
    program = kernel->program({Use::eager, is_disjoint(command)}).get();
  } catch (const Error& error) {
    stream.fail(command_name(Handles::state(command.kernel)->ir), accesses_of(command), error, false);
    return;
  }
  const bool is_forwarded = stream.device->forwarder != nullptr;
  const bool can_fault = kernel->can_fault() && !is_forwarded;
  const u64 record_words = kernel->can_print() ? most_record_words(kernel->lowered(), grid) : 0;
  const auto enqueue = [&](Backend& backend, const FaultSlot& slot, const MessageSlot& messages = {}) {
    LaunchScratch& scratch = stream.launch_scratch;
    bind_arguments(command, scratch);
    if (record_words > 0 && !is_forwarded) {
      scratch.words.insert(scratch.words.end(),
                           {messages.counters, ir::kMessageCounters, messages.records, messages.record_words, 0});
      scratch.touches.push_back(messages.touch());
    }
    if (can_fault) {
      for (const u64 word : {slot.claim, u64{1}, slot.report, u64{ir::kReportWords}, fault_ticket(0)}) {
        scratch.words.push_back(word);
      }
      scratch.touches.push_back(slot.claims);
    }
    backend.launch(stream.queue, {program, grid, scratch.words, scratch.touches});
  };
  Submission submission{.work = std::move(kernel), .accesses = accesses_of(command)};
  if (record_words > 0) return stream.device->printing.issue(stream, std::move(submission), record_words, enqueue);
  stream.issue(std::move(submission), enqueue);
}

void launch_checked(StreamState& stream, Recorder* recorder, LaunchCommand&& command) {
  if (recorder != nullptr) {
    recorder->add({std::move(command)});
  } else {
    run_launch(stream, command);
  }
}

void run_copy(StreamState& stream, const AnyBuffer& from, const AnyBuffer& to) {
  const Storage& source = storage_of(from);
  const Storage& target = storage_of(to);
  const ByteRange read = range_of(from);
  const ByteRange written = range_of(to);
  if (read.empty() || (&source == &target && read == written)) return;
  if (&source == &target && read.overlaps(written)) throw overlap_error(Separation::copy);
  stream.issue({.work = std::make_shared<Work>("copy"),
                .accesses = {{source.contents, read, AccessMode::read_only}, whole_write(target, written)}},
               [&](Backend& backend, const FaultSlot&) {
                 backend.copy(stream.queue, source.lease.place(read.begin), target.lease.place(written.begin),
                              read.size());
               });
}

}  // namespace
}  // namespace detail

using detail::CallSite;
using detail::Recorder;

Device Stream::device() const { return detail::Handles::make<Device>(state_->device); }

AnyBuffer Stream::alloc(ElementType type, const Count& count) const {
  AnyBuffer buffer;
  state_->command(
      "alloc",
      [&](const CallSite& site, Recorder* recorder) {
        const Scalar<u64> elements = detail::check_allocation(site, type, count);
        if (recorder != nullptr && recorder->plans_allocations()) {
          buffer = recorder->temporary(type, elements);
        } else {
          const u64 size_bytes = detail::bits_of(elements) * type.size_bytes;
          buffer = detail::make_buffer(state_->allocate(site.call, size_bytes, recorder), type, elements);
        }
      },
      [] { return std::vector<detail::Access>(); }, detail::PendingRule::leave);
  return buffer;
}

void Stream::launch(const AnyKernel& kernel, const Grid& grid, std::span<const Argument> arguments) const {
  state_->command(
      "launch",
      [&](const CallSite& site, Recorder* recorder) {
        detail::launch_checked(*state_, recorder, detail::check_launch(site, kernel, grid, arguments));
      },
      [&] { return detail::outputs_of_refused(*state_->device, kernel, grid, arguments); });
}

void Stream::fill_any(const AnyBuffer& buffer, const AnyScalar& value) const {
  state_->command(
      "fill",
      [&](const CallSite& site, Recorder* recorder) {
        detail::check_buffer(site, "buffer", buffer, true);
        const Argument arguments[] = {
            overwrite(buffer),
            detail::convert_argument(site.call, [] { return std::string("value"); }, value, buffer.type())};
        const AnyKernel kernel = state_->device->builtins.fill(buffer.type());
        detail::launch_checked(*state_, recorder,
                               detail::check_launch(site, kernel, threads(buffer.extent()), arguments));
      },
      [&] { return detail::whole_output(*state_->device, buffer); });
}

void Stream::copy_any(const AnyBuffer& from, const AnyBuffer& to) const {
  state_->command(
      "copy",
      [&](const CallSite& site, Recorder* recorder) {
        detail::check_buffer(site, "from", from, false);
        detail::check_buffer(site, "to", to, true);
        const Scalar<u64> count = detail::check_alike(site, "to", to, "from", from);
        if (recorder == nullptr) {
          detail::run_copy(*state_, from, to);
          return;
        }
        // A driver's copy cannot take its addresses from a table.
        const Argument arguments[] = {from, overwrite(to)};
        recorder->add({detail::SeparationCommand{detail::Separation::copy, from, to}});
        recorder->add(
            {detail::check_launch(site, state_->device->builtins.copy(to.type()), threads(count), arguments)});
      },
      [&] { return detail::whole_output(*state_->device, to); });
}

void Stream::flush() const {
  if (!state_->route("flush")) state_->device->scheduler.flush(state_->queue);
}

void Stream::sync() const { state_->sync(); }

void Stream::on_message(std::function<void(const Message&)> sink) const {
  detail::refuse_if_forked("on_message");
  state_->run_pending();
  state_->sinks->replace(std::move(sink));
}

}  // namespace reprise
