#include "runtime/recording/command.hpp"

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "runtime/memory/storage.hpp"

namespace reprise::detail {
namespace {

void rebind(AnyBuffer& buffer, const Rebinding& rebinding) {
  if (buffer) buffer = rebinding.buffer(buffer);
}

void rebind(Scalar<u64>& scalar, const Rebinding& rebinding) { scalar = Scalar<u64>(rebinding.scalar(scalar)); }

void rebind(Argument& argument, const Rebinding& rebinding) {
  const bool is_overwritten = Handles::is_overwritten(argument);
  argument = argument.is_buffer() ? Argument(rebinding.buffer(argument.buffer())) : rebinding.scalar(argument.scalar());
  Handles::is_overwritten(argument) = is_overwritten;
}

void rebind(LaunchCommand& launch, const Rebinding& rebinding) {
  for (Scalar<u64>& count : launch.counts) rebind(count, rebinding);
  rebind(launch.device_count, rebinding);
  for (Argument& argument : launch.arguments) rebind(argument, rebinding);
  for (Scalar<u64>& check : launch.checks) rebind(check, rebinding);
}

void rebind(AllocCommand& alloc, const Rebinding& rebinding) { rebind(alloc.buffer, rebinding); }

void rebind(SeparationCommand& separation, const Rebinding& rebinding) {
  rebind(separation.first, rebinding);
  rebind(separation.second, rebinding);
}

void rebind(LoopCommand& loop, const Rebinding& rebinding) {
  rebind(loop.max_turns, rebinding);
  for (AnyBuffer* buffer : {&loop.flag, &loop.turns, &loop.state}) rebind(*buffer, rebinding);
  for (AnyBuffer& buffer : loop.swapped) rebind(buffer, rebinding);
  for (Command& command : loop.body) detail::rebind(command, rebinding);
  for (Command& command : loop.copies_back) detail::rebind(command, rebinding);
}

}  // namespace

Error overlap_error(Separation rule) {
  if (rule == Separation::copy) {
    return bad_argument("copy", "to", "the same bytes as `from`, or apart from it", "a buffer that overlaps it");
  }
  if (rule == Separation::swapped) {
    return bad_argument("repeat", "each swapped buffer", "apart from the others and from the flag", "an overlap");
  }
  return bad_argument("repeat", "each buffer in the body", "within a swapped buffer or apart from it",
                      "one that lies across its edge");
}

void rebind(Command& command, const Rebinding& rebinding) {
  std::visit([&](auto& value) { rebind(value, rebinding); }, command.value);
}

void append_accesses(const Command& command, std::vector<Access>& accesses) {
  if (const auto* launch = std::get_if<LaunchCommand>(&command.value)) {
    const Scalar<u64> runs = is_active(*launch);
    if (runs.is_known() && bits_of(runs) == 0) return;
    const std::vector<Access> own = accesses_of(*launch);
    accesses.insert(accesses.end(), own.begin(), own.end());
  } else if (const auto* loop = std::get_if<LoopCommand>(&command.value)) {
    for (const Command& inner : loop->body) append_accesses(inner, accesses);
    std::vector<AnyBuffer> written = loop->swapped;
    written.push_back(loop->turns);
    for (const AnyBuffer& buffer : written) {
      if (is_concrete(buffer)) accesses.push_back(whole_write(storage_of(buffer), range_of(buffer)));
    }
  }
}

Signature signature_of(std::span<const Command> commands) {
  Signature signature = 0;
  for (const Command& command : commands) {
    if (const auto* launch = std::get_if<LaunchCommand>(&command.value)) signature = mix(signature, launch->signature);
    if (const auto* loop = std::get_if<LoopCommand>(&command.value)) {
      signature = mix(signature, signature_of(loop->body));
    }
  }
  return signature;
}

}  // namespace reprise::detail
