// A stream's calls that work on the device alone: each is checked once, and then run or recorded.

#include <reprise/stream.hpp>

#include <memory_resource>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/stream_state.hpp"
#include "runtime/transfers/device_to_device.hpp"

namespace reprise {
namespace detail {
namespace {

// A launch is short enough for allocations to show, so the lists of all but the largest stay on the stack.
struct Binding {
  explicit Binding(const LaunchCommand& command) {
    const auto& effects = Handles::state(command.kernel)->effects.parameters;
    const std::span<const Argument> arguments = command.given();
    words.reserve(2 * arguments.size() + kMostHiddenWords);
    touches.reserve(arguments.size() + kMostHiddenTouches);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (!arguments[index].is_buffer()) {
        append_words(arguments[index].scalar(), words);
        continue;
      }
      const AnyBuffer& buffer = arguments[index].buffer();
      const Touch touch{address_of(buffer), range_of(buffer).size(), effects[index].writes};
      add_words({touch.address, count_of(buffer)});
      if ((effects[index].reads || touch.writes) && touch.size_bytes > 0) add_touch(touch);
    }
    if (command.device_count) add_touch({address_of(command.device_count), sizeof(u32), false});
  }

  void add_words(std::initializer_list<u64> more) {
    for (const u64 word : more) words.push_back(word);
  }

  void add_touch(const Touch& touch) {
    for (const Touch& other : touches) {
      if (conflict(touch, other)) is_disjoint = false;
    }
    touches.push_back(touch);
  }

  static constexpr std::size_t kMostHiddenWords = 10;
  static constexpr std::size_t kMostHiddenTouches = 3;

  std::array<std::byte, 1024> room;
  std::pmr::monotonic_buffer_resource memory{room.data(), room.size()};
  std::pmr::vector<u64> words{&memory};
  std::pmr::vector<Touch> touches{&memory};
  /// Whether no buffer that the launch writes overlaps another of its buffers.
  bool is_disjoint = true;
};

void run_launch(StreamState& stream, const LaunchCommand& command) {
  const LaunchGrid grid{command.unit,
                        {bits_of(command.counts[0]), bits_of(command.counts[1]), bits_of(command.counts[2])},
                        command.device_count ? address_of(command.device_count) : 0};
  if (grid.counts[0] == 0 || grid.counts[1] == 0 || grid.counts[2] == 0) return;

  Binding binding(command);
  std::shared_ptr<DeviceKernel> kernel;
  Program* program = nullptr;
  try {
    kernel = stream.device->kernels.find(command.kernel);
    program = kernel->program({Use::eager, binding.is_disjoint}).get();
  } catch (const Error& error) {
    stream.fail(command_name(Handles::state(command.kernel)->ir), accesses_of(command), error, false);
    return;
  }
  const bool is_forwarded = stream.device->forwarder != nullptr;
  const bool can_fault = kernel->can_fault() && !is_forwarded;
  const u64 record_words = kernel->can_print() ? most_record_words(kernel->lowered(), grid) : 0;
  const auto enqueue = [&](Backend& backend, const FaultSlot& slot, const MessageSlot& messages = {}) {
    if (record_words > 0 && !is_forwarded) {
      binding.add_words({messages.counters, ir::kMessageCounters, messages.records, messages.record_words, 0});
      binding.touches.push_back(messages.touch());
    }
    if (can_fault) {
      binding.add_words({slot.claim, 1, slot.report, ir::kReportWords, fault_ticket(0)});
      binding.touches.push_back(slot.claims);
    }
    backend.launch(stream.queue, {program, grid, binding.words, binding.touches});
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
  if (detail::is_copy_between_devices(*state_, from, to)) return detail::copy_between_devices(*state_, from, to);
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
