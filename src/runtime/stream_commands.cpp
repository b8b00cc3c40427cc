// A stream's calls that work on the device alone: each is checked once, and then run or recorded.

#include <reprise/stream.hpp>

#include "base/errors.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/stream_state.hpp"

namespace reprise {
namespace detail {
namespace {

// Whether no buffer that the launch writes overlaps another of its buffers.
bool is_disjoint(std::span<const Touch> touches) {
  for (const Touch& written : touches) {
    if (!written.writes) continue;
    const ByteRange range{written.address, written.address + written.size_bytes};
    for (const Touch& other : touches) {
      if (&other != &written && range.overlaps({other.address, other.address + other.size_bytes})) return false;
    }
  }
  return true;
}

void run_launch(StreamState& stream, const LaunchCommand& command) {
  LaunchGrid grid{command.unit, {bits_of(command.counts[0]), bits_of(command.counts[1]), bits_of(command.counts[2])}};
  if (grid.counts[0] == 0 || grid.counts[1] == 0 || grid.counts[2] == 0) return;

  std::vector<u64> words;
  std::vector<Touch> touches;
  words.reserve(2 * command.arguments.size() + 5);
  touches.reserve(command.arguments.size() + 2);
  const KernelState& traced = *Handles::state(command.kernel);
  for (std::size_t index = 0; index < command.arguments.size(); ++index) {
    const Argument& argument = command.arguments[index];
    if (!argument.is_buffer()) {
      append_words(argument.scalar(), words);
      continue;
    }
    const AnyBuffer& buffer = argument.buffer();
    words.insert(words.end(), {address_of(buffer), count_of(buffer)});
    const ir::ParameterEffects& effects = traced.effects.parameters[index];
    if ((effects.reads || effects.writes) && count_of(buffer) > 0) {
      touches.push_back({address_of(buffer), range_of(buffer).size(), effects.writes});
    }
  }
  if (command.device_count) {
    grid.count_address = address_of(command.device_count);
    touches.push_back({grid.count_address, sizeof(u32), false});
  }

  std::shared_ptr<DeviceKernel> kernel;
  Program* program = nullptr;
  try {
    kernel = stream.device->kernels.find(command.kernel);
    program = kernel->program({Use::eager, is_disjoint(touches)}).get();
  } catch (const Error& error) {
    stream.fail(command_name(traced.ir), accesses_of(command), error, false);
    return;
  }
  const bool can_fault = kernel->can_fault();
  stream.issue({.work = std::move(kernel), .accesses = accesses_of(command)},
               [&](Backend& backend, const FaultSlot& slot) {
                 if (can_fault) {
                   words.insert(words.end(), {slot.claim, 1, slot.report, ir::kReportWords, fault_ticket(0)});
                   touches.push_back(slot.claims);
                 }
                 backend.launch(stream.queue, {program, grid, words, touches});
               });
}

void launch_checked(StreamState& stream, Recorder* recorder, LaunchCommand command) {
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
      [] { return std::vector<detail::Access>(); });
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

}  // namespace reprise
